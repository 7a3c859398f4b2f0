// What is refused, where, and in which words.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { type Shell, build, file, kernel, refused, succeeded } from "./support.ts";

/** The error is on the body's last line, unless another is marked. */
function refuses(body: string, code: string, message: RegExp, shell: Shell = {}): void {
  test(message.source, () => {
    refused(kernel(body.includes("# here") ? body : `${body}  # here`, shell), code, message);
  });
}

describe("names", () => {
  refuses("v = 1\nif x[0] > 0:\n    v = 2\nout[0] = v", "rebound-name", /`v` is bound in a run-time branch/);
  refuses(
    "for i in T.serial(4):\n    v = x[i]\nout[0] = v",
    "rebound-name",
    /`v` is bound in a run-time loop/,
  );
  refuses("for i in T.serial(4):\n    pass\nout[0] = i", "rebound-name", /`i` is bound in a run-time loop/);
  refuses(
    "total = 0\nfor i in range(4):\n    total += x[i]",
    "rebound-name",
    /`total` would carry a new value/,
  );
  refuses(
    "for i in range(4):\n    if i == 0:\n        acc = 0\n    acc = acc + x[i]",
    "rebound-name",
    /`acc` is bound in a run-time branch/,
  );
  refuses(
    "for i in range(4):\n    try:\n        if x[i]:\n            continue  # here\n    finally:\n        out[i] = 1",
    "unsupported-python",
    /of a `try` that has a `finally`/,
  );
  refuses(
    "for i in range(4):\n    with Guard():\n        if x[i]:\n            break",
    "unsupported-python",
    /jump out of a `with`/,
    { before: "class Guard:\n    def __enter__(self): pass\n    def __exit__(self, *error): pass" },
  );
  refuses(
    "hit = 0\nfor i in range(4):\n    hit = 1\n    if x[i]:\n        break\n    hit = 0\nout[0] = hit",
    "rebound-name",
    /`hit` is bound in a run-time loop/,
  );
  refuses("go = x[0]\nwhile go > 0:\n    go = x[1]", "rebound-name", /`go` would carry a new value/);
  refuses(
    "if x[0] > 0:\n    pair = (x[1], 2)\nout[0] = pair[0]",
    "out-of-scope",
    /computed in a block that has ended/,
  );
  refuses("if x[0] > 0:\n    v = T.alloc_var(T.int32)\nout[0] = v", "out-of-scope", /`v` belongs to a block/);

  test("a rebound name's error suggests a variable, and points at the binding", () => {
    const source = kernel("v = 1\nif x[0] > 0:\n    v = 2\nout[0] = v  # here");
    const { hint, notes, line } = refused(source, "rebound-name", /`v`/);
    assert.match(hint ?? "", /T\.alloc_var/);
    assert.equal(notes[0]?.line, (line ?? 0) - 1);
  });
});

describe("control flow", () => {
  refuses("if x[0] > 0:\n    return 1", "unsupported", /`return` can only leave/);
  refuses("for i in T.Parallel(8):\n    break", "unsupported", /cannot `break`/);
  refuses("for i, j in T.grid(2, 2):\n    break", "unsupported", /cannot `break`/);
  refuses('T.call_extern("handle", "tl::fence")', "unsupported", /`tl::`, from the headers/);
  refuses('T.call_extern("handle", "f(); g")', "value-error", /not the name of a function/);
  refuses("assert 1 > 2, 'sizes'", "assertion-failed", /sizes/);
  refuses("items = [i for i in range(x[0])]", "not-constant", /run-time loop cannot be unrolled/);
  refuses("out[0] = [1, 2][x[0]]", "not-constant", /known at compile time/);
  refuses("for i in T.serial(0, 4, 0):  # here\n    pass", "python-error", /step must not be zero/);
  refuses("with T.Kernel(1):  # here\n    pass", "unsupported", /T.Kernel cannot be inside another/);
  refuses("for i in T.Parallel(8):\n    T.sync_threads()", "unsupported", /cannot be inside T.Parallel/);
  refuses("deeper(x)", "limit-nesting", /nest more than/, {
    before: "@T.macro\ndef deeper(x):\n    if x[0] > 0:  # here\n        deeper(x)",
  });
});

describe("types", () => {
  refuses("out[0] = x[0] / 2", "type-error", /no `\/` between run-time integers/);
  refuses("out[0] = x[0] * 0.5 // 2", "type-error", /takes integers, not float32/);
  refuses("out[0] = x[0] // 0", "python-error", /ZeroDivisionError/);
  refuses("out[0.5] = 1", "type-error", /must be an integer/);
  refuses("out[0] = x + 1", "type-error", /does not work on a whole buffer/);
  refuses("out[0] = x[0:2]", "shape-mismatch", /a vector of 2 lanes/);
  refuses("out[0] = T.uint32(x[0]) > -1", "type-error", /cannot hold a negative/);
  refuses("out[0] = T.reinterpret(x[0], T.float16)", "type-error", /differ in size/);
  refuses("T.alloc_shared((4,), T.float6_e2m3fn)", "unsupported-type", /float6_e2m3fn/);
  refuses("T.alloc_shared((4,), 'float33')", "unsupported-type", /float33/);
  refuses(
    "out[0] = T.if_then_else(x[0] > 0, T.atomic_add(x[1], 1, return_prev=True), 0)",
    "unsupported",
    /an atomic cannot/,
  );
});

describe("shapes", () => {
  const tiles = "a = T.alloc_shared((16, 32), T.float16)\nc = T.alloc_fragment((16, 16), T.float32)\n";
  refuses("out[0, 1] = 1", "shape-mismatch", /`out` has shape \(8,\), so it takes 1 index, not 2/);
  refuses("T.alloc_shared((x[0],), T.int32)", "not-constant", /axis 0 of the shape of T.alloc_shared/);
  refuses("T.alloc_shared((0,), T.int32)", "bad-shape", /is empty/);
  refuses("T.alloc_shared((2**20, 2**20), T.int32)", "limit-size", /too large/);
  refuses("T.alloc_shared((1,) * 9, T.int32)", "limit-rank", /at most 8 axes/);
  refuses("T.fill(out[4:2], 1)", "bad-shape", /ends before it starts/);
  refuses("T.fill(out[::2], 1)", "unsupported", /cannot have a step/);
  refuses(tiles + "T.copy(a, c)", "shape-mismatch", /T.copy pairs \(16, 32\) of `a` with \(16, 16\) of `c`/);
  refuses(tiles + "T.copy(c[0, 0:4], out[0:2])", "shape-mismatch", /T.copy pairs \(1, 4\)/);
  refuses(tiles + "T.copy(x[0], a)", "shape-mismatch", /cannot find a tile of shape \(16, 32\) in `x`/);
  refuses(
    tiles + "T.gemm(a, a, c)",
    "shape-mismatch",
    /cannot add \(16, 32\) times \(16, 32\) to \(16, 16\)/,
  );
  refuses(tiles + "T.gemm(a[:, 24:40], a[:, 0:16], c)", "shape-mismatch", /reaches outside `a`/);
  refuses(
    tiles + "b = T.alloc_shared((32, 16), T.float32)\nT.gemm(a, b, c)",
    "type-error",
    /float16 by float32/,
  );
  refuses(tiles + "T.gemm(x, a, c)", "unsupported", /cannot be the global tensor `x`/);
  refuses(
    tiles + "T.reduce_sum(a, c, dim=1)",
    "shape-mismatch",
    /gives \(16, 1\), but `c` has shape \(16, 16\)/,
  );
  refuses(tiles + "T.reduce_max(a, c, dim=2)", "shape-mismatch", /has no axis 2/);
  refuses(tiles + "T.reshape(a, (7,))", "shape-mismatch", /cannot be viewed as \(7,\)/);
});

describe("what tilec lacks is named", () => {
  refuses("T.tma_load(x, out)", "unsupported", /single TMA instructions, to which `T.tma_load` belongs/);
  refuses("T.alloc_tmem((8, 8), T.float32)", "unsupported", /Blackwell's tensor memory/);
  refuses("T.barrier_arrive(x[0])", "type-error", /`x` is not a barrier/);
  refuses("T.ws(1)", "value-error", /no such warpgroup/);
  refuses('T.sblock("root")', "unsupported", /TVM's own/);
  refuses("MatrixCoreIntrinEmitter()", "unsupported", /AMD's instructions/, {
    before: "from tilelang.rocm.intrinsics import MatrixCoreIntrinEmitter",
  });
  refuses("T.named_barrier_arrive(16, 32)", "unsupported", /a constant number below 16/);
  refuses("for i in range(x[0]):\n    T.sync_grid()", "unsupported", /inside a run-time loop/);
  refuses("T.view(out, (32,), T.int8)[0] = 1", "unsupported", /int8 into a part of an element of `out`/);
  refuses(
    "for i in range(4):\n    with T.If(x[i] > 0), T.Then():\n        break",
    "unsupported",
    /leave T.If/,
  );
  refuses("T.copy(x, out, barrier=1)", "unsupported", /the argument `barrier` of T.copy/);
  refuses("out[0] = x[0] * T.nothing", "unsupported", /`T.nothing`/);
  refuses("x[0] = 1\nT.annotate_layout({x: lambda i: 7 - i})", "unsupported", /before the first use of `x`/);
  refuses(
    "T.annotate_layout({x: lambda i: [i % 3, i // 3]})",
    "shape-mismatch",
    /does not fit in the memory of `x`/,
  );
  refuses("emitter.load(x)", "unknown-value", /somewhere/, { before: "from somewhere import emitter" });

  test("a parallel loop is not guessed at under a condition that selects no range of threads", () => {
    for (const condition of ["tx % 2 == 0", "tx % 16 < 8", "tx < x[0]"]) {
      const source = kernel(`tx = T.get_thread_binding()\nif ${condition}:\n    T.copy(x, out)  # here`);
      refused(source, "divergent-collective", /depends on the thread/, { emit: "code" });
    }
  });

  test("a barrier is refused where some threads are sure to miss it, or could meet it out of step", () => {
    const tx = "tx = T.get_thread_binding()\n";
    const wait = "    T.sync_threads()";
    for (const body of [`if tx % 2:\n${wait}  # here`, `if x[tx % 8]:\n${wait}  # here\nelse:\n${wait}`])
      refused(kernel(tx + body), "divergent-collective", /barrier/, { emit: "code" });
  });

  test("a run-time `return` leaves neither a macro nor the kernels after its own", () => {
    const before = "@T.macro\ndef leave(x):\n    if x[0] > 0:\n        return  # here";
    refused(kernel("leave(x)", { before }), "unsupported", /`return` can only leave/);
    const twice = kernel("if x[0] > 0:\n    return  # here") + "    with T.Kernel(1):\n        out[0] = 1\n";
    refused(twice, "unsupported", /skip the next T.Kernel/);
  });

  test("a misspelt word gets the right one", () => {
    assert.equal(
      refused(kernel("T.aloc_shared((4,), T.int32)  # here"), "unsupported", /aloc_shared/).hint,
      "did you mean T.alloc_shared?",
    );
  });

  test("a tuning hint gets a remark", () => {
    const source = kernel("T.copy(x, out, coalesced_width=4)\nT.no_set_max_nreg()");
    const { diagnostics } = succeeded(build(source));
    assert.deepEqual(
      diagnostics.map(({ severity, code, line }) => [severity, code, line]),
      [7, 8].map((line) => ["remark", "ignored-hint", line]),
    );
  });
});

describe("functions", () => {
  const refusesFile = (text: string, code: string, message: RegExp) =>
    test(message.source, () => void refused(file(text), code, message));

  refusesFile(
    "@T.prim_func\ndef main(a):  # here\n    with T.Kernel(1):\n        pass",
    "untyped-parameter",
    /`a` never gets a type/,
  );
  refusesFile(
    "@T.prim_func\ndef main():\n    with T.Kernel(1, threads=2048):  # here\n        pass",
    "value-error",
    /not 2048/,
  );
  refusesFile(
    "@T.prim_func\ndef main():\n    with T.Kernel(1, 1, 1, 1):  # here\n        pass",
    "value-error",
    /at most 3 axes/,
  );
  refusesFile(
    "@tilelang.jit\ndef main():  # here\n    return 3",
    "no-kernel",
    /has no T.Kernel, and returns int/,
  );
  refusesFile(
    "@T.prim_func\ndef main(a: T.Tensor((1,), T.int32)):\n    with T.Kernel(a[0]):  # here\n        pass",
    "unsupported",
    /the grid depends on a value that only a kernel can compute/,
  );
  refusesFile(
    "@T.prim_func\ndef main(a: T.Tensor((1,), T.int32)):\n    a[0] = 1  # here\n    with T.Kernel(1):\n        pass",
    "outside-kernel",
    /would run on the host/,
  );
  refusesFile(
    "@tilelang.jit(out_idx=nothing)  # here\n@nothing\ndef main():\n    pass",
    "python-error",
    /nothing/,
  );
});

describe("atomics", () => {
  refuses(
    "own = T.alloc_local((8,), T.int32)\nT.fill(own, 1)\nT.atomic_add(out, own)",
    "unsupported",
    /each thread has its own `own`/,
  );
});

describe("an accumulator with no first value", () => {
  const warnings = (first: string, update: string) => {
    const source = kernel(`sums = T.alloc_fragment((8,), T.int32)\n${first}\n${update}\nT.copy(sums, out)`);
    const found = succeeded(build(source)).diagnostics.filter(({ code }) => code === "uninitialized-read");
    return found.map(({ line }) => source.split("\n")[(line ?? 0) - 1]?.trim());
  };
  const adding = "for i in T.Parallel(8): sums[i] += x[i]";

  test("gets a warning where it is first built on", () => {
    assert.deepEqual(warnings("pass", `${adding}\nfor j in T.Parallel(8): sums[j] *= 2`), [adding]);
  });

  test("gets none once it is cleared, or if the update chooses a first value", () => {
    assert.deepEqual(warnings("T.clear(sums)", adding), []);
    const choosing =
      "for k in T.serial(2):\n    for i in T.Parallel(8): sums[i] = T.if_then_else(k > 0, sums[i], 0) + x[i]";
    assert.deepEqual(warnings("pass", choosing), []);
  });
});
