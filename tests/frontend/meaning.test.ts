// What TileLang programs compute. Each expected value follows from Python's rules or from TileLang's types.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { type Shell, kernel, outputOf, succeeded, tilec } from "./support.ts";

const x = [3, -7, 2, 0, 5, 1, -1, 4];

/** `expected` is the start of `out`; the rest must keep its zeros. */
function gives(name: string, body: string, expected: number[], shell: Shell = {}): void {
  test(name, () => {
    const out = outputOf(kernel(body, shell), { inputs: { x } });
    assert.deepEqual(out, [...expected, ...Array<number>(out.length - expected.length).fill(0)]);
  });
}

/** Each expression goes to its own element of `out`. */
function evaluates(name: string, type: string, cases: [string, number][]): void {
  const body = cases.map(([expression], i) => `out[${i}] = ${expression}`).join("\n");
  gives(
    name,
    body,
    cases.map(([, value]) => value),
    { out: `(${cases.length},), T.${type}` },
  );
}

describe("scalars", () => {
  evaluates("division rounds as in Python", "int32", [
    ["x[1] // x[2]", -4],
    ["x[1] % x[2]", 1],
    ["x[0] // -x[2]", -2],
    ["x[0] % -x[2]", -1],
    ["T.ceildiv(x[1], x[2])", -3],
    ["T.ceildiv(x[0], -x[2])", -1],
    ["T.ceildiv(x[4], 2)", 3],
    ["T.ceildiv(-7, 2)", -3],
    ["T.truncdiv(x[1], 2)", -3],
    ["T.truncmod(x[1], 2)", -1],
    ["divmod(x[1], 3)[0]", -3],
    ["T.align_up(x[4], 4)", 8],
  ]);

  evaluates("mixed types promote as in TileLang", "float64", [
    ["T.uint8(x[4] * 50) + 10", 260], // a Python int is an int32
    ["(v := T.uint8(x[4] * 50) << 1)", 244], // but not as a shift
    ["T.int8(x[4] * 20) + T.int8(x[4] * 20)", -56],
    ["T.uint32(x[3]) + x[6]", 2 ** 32 - 1],
    ["T.float16(x[0] * 683) + 0", 2048],
    ["T.float16(x[2] * 1024) + 1", 2048], // it stays float16
    ["T.float16(x[2] * 1024) + 1.0", 2049], // a Python float is a float32
    ["T.float16(x[2]) / 131072", 2 ** -16], // more than float16 holds
    ["T.float64(x[5]) * 0.1", 0.1],
    ["x[5] * 0.1", Math.fround(0.1)],
    ["x[5] + 2**40", 2 ** 40 + 1],
    ["(x[0] > 0) + (x[2] > 0)", 2],
    ["x[6] & 0xFFFFFFFF", 2 ** 32 - 1],
  ]);

  evaluates("a narrow left shift that is widened at once keeps its bits", "int64", [
    ["T.cast(T.uint16(x[4] * 800) << 20, T.uint32)", 4000 * 2 ** 20],
    ["T.cast(T.uint16(x[4] * 800) << 8 | T.uint16(x[0]), T.uint32)", 4000 * 2 ** 8 + 3],
    ["1 << T.uint8(x[4] + 5)", 1024],
    ["T.int8(x[4]) << 8", 1280],
    ["T.int8(x[4] + 8) << 4", -48], // this one reaches the sign
    ["T.uint8(x[0]) - T.uint8(x[4])", 254],
  ]);

  test("a narrow result that may wrap gets a warning where the next operation could tell", () => {
    const warns = (line: string) =>
      succeeded(tilec.compile(kernel(`a, b = T.uint8(x[0]), T.uint8(x[1])\n${line}`))).diagnostics.some(
        ({ code, severity }) => code === "narrow-overflow" && severity === "warning",
      );
    for (const value of ["a - b", "T.float32(a * b)", "(a + b) >> 1", "a << 4 > b"])
      assert.ok(warns(`out[0] = ${value}`), value);
    for (const value of ["a - 8", "(a & 15) << 4 | b >> 4", "(a + b) & 127", "a << 8", "(c := a + b)"])
      assert.ok(!warns(`out[0] = ${value}`), value);
  });

  evaluates("Python's operators and built-ins work on run-time values", "int32", [
    ["x[3] or x[4]", 5],
    ["x[0] and x[4]", 5],
    ["not x[3]", 1],
    ["0 < x[2] < x[0]", 1],
    ["0 < x[0] < x[2]", 0],
    ["x[0] in (1, 3)", 1],
    ["x[0] not in [1, 3]", 0],
    ["min(x[0], x[1], 9)", -7],
    ["max(x[i] for i in range(8))", 5],
    ["sum(x[i] for i in range(8))", 7],
    ["abs(x[1]) ** 2", 49],
    ["any([x[3] > 0, x[5] > 0])", 1],
    ["int(x[1] / 2.0)", -3],
    ["~(bx < 1)", 0], // a comparison that folds is still no Python bool
  ]);

  evaluates("functions", "float32", [
    ["T.round(x[4] * 0.5)", 2],
    ['T.round(x[4] * 0.5, "ties-away-from-zero")', 3],
    ["T.floor(x[1] * 0.5)", -4],
    ["T.sigmoid(x[3])", 0.5],
    ["T.exp10(x[2])", 100],
    ["T.pow(x[2] * 1.0, -2)", 0.25],
    ["T.fmod(x[1] * 1.0, 4)", -3],
    ["T.fma(x[0], x[2], 0.5)", 6.5],
    ["T.clamp(x[1], -2, 2)", -2],
    ["T.reinterpret(x[5] * 0x40400000, T.float32)", 3],
    ["T.max_value(T.float16)", 65504],
    ["T.min_value(T.int8)", -128],
    ["T.isfinite(x[5] / (x[3] * 1.0))", 0],
    ["T.clz(x[5]) + T.popcount(x[4])", 33],
    ["T.index_to_coordinates(x[4], (2, 3))[1]", 2],
  ]);

  gives(
    "a type is also its name",
    `
    out[0] = T.float16 == "float16" and "float" in T.float16 and T.half is T.float16
    out[1] = {"int8": 1, "int16": 2}[T.int16]
    out[2] = T.dtype("float").bits + x.dtype.bytes`,
    [1, 2, 36],
  );
});

describe("names", () => {
  gives("a bound element is a value", "v = x[0]\nx[0] = 9\nout[0] = v\nout[1] = x[0]", [3, 9]);
  gives("so is one kept in a list", "kept = []\nkept.append(x[0] + 1)\nx[0] = 9\nout[0] = kept[0]", [4]);
  gives(
    "and one kept from before a loop that changes it",
    `
    kept = [x[0]]
    for i in T.serial(3):
        out[i] = kept[0]
        x[0] = 9`,
    [3, 3, 3],
  );
  gives("elements swap", "x[0], x[1] = x[1], x[0]\nout[0], out[1] = x[0], x[1]", [-7, 3]);
  gives(
    "variables swap, start at 0, and are copied by value",
    `
    a = T.alloc_var(T.int32, init=x[0])
    b = T.alloc_var(T.int32)
    c = a
    a, b = b, a
    a += 1
    out[0], out[1], out[2] = a, b, c`,
    [1, 3, 3],
  );
  gives(
    "a variable's zero is seen before its first assignment",
    "v = T.alloc_var(T.int32)\nkept = [v]\nv = 5\nout[0] = kept[0] + 1\nout[1] = v",
    [1, 5],
  );
  gives(
    "a slice stays where it was made",
    "part = x[x[2] : x[2] + 1]\nx[2] = 4\nT.copy(part, out[0:1])",
    [4],
  );
  gives(
    "a name that both branches agree on survives",
    `
    if x[0] > 0:
        n = 2
    else:
        n = 2
    out[0] = n`,
    [2],
  );
  gives(
    "a vector's lanes wrap once they turn out negative",
    "out[T.Ramp(0, 1, 4)] = x[T.Ramp(x[6] - 1, 1, 4)]",
    [-1, 4, 3, -7],
  );
  gives(
    "an atomic on a tile happens once, even from a local array",
    "own = T.alloc_local((1,), T.int32)\nown[0] = x[4]\nT.atomic_add(out[0:1], own)\nT.atomic_add(out[1], own)\nT.atomic_add(out[2], own[0])",
    [5, 5, 160],
  );
  gives(
    "a tile of one element takes the start of a run-time slice",
    "one = T.alloc_fragment((1,), T.int32)\nT.copy(x[1 : x[0]], one)\nT.copy(one, out[0:1])",
    [-7],
  );
  gives("negative indices wrap", "out[0] = x[-1]\nout[-7] = x[-8]\nT.copy(x[-2:], out[2:-4])", [4, 3, -1, 4]);
});

describe("what is kept for later", () => {
  gives(
    "a slice or a corner keeps the index that it was made with",
    `
    at = T.alloc_var(T.int32, 0)
    kept = [x[at:at + 2], x[at + 4]]
    at = 2
    T.copy(kept[0], out[0:2])
    T.copy(kept[1], out[2:4])`,
    [3, -7, 5, 1],
  );
  gives("copying a named element does not read it again", "v = x[0]\nx[0] = 9\nT.copy(v, out[0])", [3]);
  gives(
    "a finalized reducer is a buffer like any other",
    `
    best = T.alloc_reducer((2,), T.int32, op="max")
    T.fill(best, -99)
    for i, j in T.Parallel(2, 4):
        best[i] = T.max(best[i], x[i * 4 + j])
    T.finalize_reducer(best)
    for i in T.Parallel(2):
        best[i] = best[i] * 2
    T.copy(best, out[0:2])`,
    [6, 10],
  );
});

describe("control flow", () => {
  gives(
    "steps may be negative or come at run time",
    `
    n = T.alloc_var(T.int32)
    for i in range(7, 0, -3):
        out[n] = i
        n += 1
    for i in T.serial(x[4], 0, -x[2]):
        out[n] = i
        n += 1`,
    [7, 4, 1, 5, 3, 1],
  );
  gives(
    "a loop's bounds are read once",
    `
    for i in T.serial(x[5], x[4], x[2]):
        x[2] = x[4] = x[5] = 100
        out[i] = i`,
    [0, 1, 0, 3],
  );
  gives(
    "while, break and continue",
    `
    i = T.alloc_var(T.int32, -1)
    while i < 7:
        i += 1
        if x[i] < 0:
            continue
        if x[i] == 5:
            break
        out[i] = 10 + i`,
    [10, 0, 12, 13],
  );
  gives(
    "continue in a parallel loop",
    `
    for i in T.Parallel(8):
        if x[i] <= 2:
            continue
        out[i] = 1`,
    [1, 0, 0, 0, 1, 0, 0, 1],
  );
  gives(
    "parallel loops nest, perfectly or not",
    `
    for i in T.Parallel(2):
        row = i * 2
        for j in T.Parallel(2):
            out[row + j] = x[row + j]
    for i in T.Parallel(2):
        for j in T.Parallel(i + 1):
            out[4 + i * 2 + j] = 1`,
    [3, -7, 2, 0, 1, 0, 1, 1],
  );
  gives("a loop over a Python sequence unrolls", "for i, v in enumerate((5, x[0])):\n    out[i] = v", [5, 3]);
  gives(
    "a persistent loop visits each tile once",
    "for i, j in T.Persistent([2, 3], 4, bx, 2):\n    out[i * 4 + j] += 1",
    [1, 1, 1, 0, 1, 1, 1],
    {
      launch: "4, threads=32",
    },
  );

  const bump = `
    @T.macro
    def bump(counter: T.Ref):
        counter += 1
        return counter`;
  gives(
    "only the chosen side of an expression has effects",
    `
    out[1] = bump(out[0]) if x[3] > 0 else 7
    out[2] = x[0] > 0 and bump(out[0]) > 0
    out[3] = x[0] > 0 or bump(out[0]) > 0`,
    [1, 7, 1, 1],
    { before: bump },
  );
  gives("a while test with effects runs every turn", "while bump(out[0]) < 4:\n    out[1] += 1", [4, 3], {
    before: bump,
  });
  gives("an operand is read before a later one changes it", "out[1] = out[0] * 10 + bump(out[0])", [1, 1], {
    before: bump,
  });
  gives("a macro's argument is a value", "late(x[0], x, out)", [3], {
    before: `
      @T.macro
      def late(value, x, out):
          x[0] = 9
          out[0] = value`,
  });
});

describe("tiles", () => {
  const tile = "t = T.alloc_shared((4,), T.int32)\n";
  gives(
    "a tile that starts before the tensor hangs over its edge",
    tile + "T.copy(x[bx - 1], t)\nT.copy(t, out[0])",
    [0, 3, -7, 2],
  );
  gives(
    "nothing is written past a slice of run-time length",
    tile + "T.fill(t, 6)\nT.copy(t, out[1 : x[0]])",
    [0, 6, 6],
  );
  gives(
    "a slice's length shows through names",
    tile + "a = x[2]\nb = a + 4\nT.copy(x[a:b], t)\nT.copy(t, out[0:4])",
    [2, 0, 5, 1],
  );
  gives(
    "a safe value replaces 0",
    tile + "T.annotate_safe_value({x: 9})\nT.copy(x[6], t)\nT.copy(t, out[0])\nout[4] = x[x[1]]",
    [-1, 4, 9, 9, 9],
  );
  gives(
    "views index, copy and reduce",
    `
    f = T.alloc_fragment((8,), T.int32)
    sums = T.alloc_fragment((2,), T.int32)
    T.copy(x, f)
    T.reduce_sum(T.reshape(f, (2, 4)), sums)
    T.copy(sums, T.view(out, (4, 2))[1, 0])
    out[0] = T.view(x, (2, 4))[1, 0]
    out[1] = T.view(x, (2, 4))[0, x[4]]`,
    [5, 0, -2, 9],
  );
  gives(
    "a global tensor's layout is its order in memory",
    `
    grid = T.Tensor((8,), T.int32, x.data)
    T.annotate_layout({out: T.Layout((8,), lambda i: [i % 2, i // 2])})
    T.copy(grid[0:6], out[0:6])
    T.atomic_add(out[x[4] + 2], 1)
    out[x[4] + 3] = 9`,
    [3, 2, 5, 0, -7, 0, 1, 32],
  );
  gives(
    "the T.ieee_ functions",
    `
    v = T.ieee_fmaf(T.ieee_fsqrt(T.float32(x[0] * 3)), T.ieee_frcp(0.5), T.ieee_sub(x[1], 1.0))
    out[0] = T.ieee_add(v, T.ieee_fdiv(T.ieee_mul(x[2], 3.0), 2.0, "rn"))`,
    [1],
  );
  gives(
    "a buffer's name may go to a scalar in a loop",
    "for i in range(3):\n    x = x[i] + 1\n    out[i] = x",
    [4, -6, 3],
  );
  gives(
    "a fragment's layout does not change the result",
    `
    f = T.alloc_fragment((8,), T.int32)
    T.annotate_layout({f: T.Fragment((4,), forward_thread_fn=lambda i: i).repeat([2]).replicate(8)})
    T.copy(x, f)
    T.copy(f, out)`,
    x,
  );
  gives("transpose", "T.transpose(T.view(x, (2, 4)), T.view(out, (4, 2)))", [3, 5, -7, 1, 2, -1, 0, 4]);
  gives(
    "scans run either way",
    tile +
      "f = T.alloc_fragment((4,), T.int32)\nT.copy(x[0], t)\nT.cumsum(t, f, reverse=True)\nT.cummax(t)\nT.copy(f, out[0])\nT.copy(t, out[4])",
    [-2, -5, 2, 0, 3, 3, 3, 3],
  );
  gives(
    "any and all",
    "out[0] = T.any_of(x[3:5])\nout[1] = T.all_of(x[3:5])\nout[2] = T.all_of(x[4:])",
    [1, 0, 1],
  );
  gives(
    "gemm clears on a run-time condition",
    `
    a = T.alloc_shared((2, 2), T.int32)
    c = T.alloc_fragment((2, 2), T.int32)
    T.copy(T.view(x, (4, 2))[0, 0], a)
    T.fill(c, 100)
    for k in T.serial(2):
        T.gemm(a, a, c, transpose_B=True, clear_accum=k == 0)
    T.copy(c, T.view(out, (4, 2))[0, 0])`,
    [116, 12, 12, 8],
  );
  gives(
    "reducers take updates from many turns",
    `
    total = T.alloc_reducer(2, T.int32, replication="all")
    most = T.alloc_reducer(2, T.int32, op="max")
    T.clear(total)
    T.reducer_init(most)
    for i, j in T.Parallel(2, 4):
        total[i] += x[i * 4 + j]
        T.reducer_update(most[i], x[i * 4 + j] - 4)
    T.finalize_reducer(total)
    T.copy(total, out[0])
    T.finalize_reducer(most, out[2:4])`,
    [-2, 9, -1, 1],
  );
  gives(
    "atomics take tiles and scalars",
    tile + "T.fill(t, 2)\nT.atomic_add(out[1], t)\nT.atomic_max(out[5:7], 3)",
    [0, 4, 4, 4, 4, 3, 3],
    {
      launch: "2, threads=32",
    },
  );

  test("im2col unfolds a padded image", () => {
    const source = kernel(
      "t = T.alloc_shared((4, 4), T.int32)\nT.im2col(x, t, 1, 0, 2, 1, 1, 1)\nT.copy(t, out)",
      {
        params: "x: T.Tensor((1, 2, 2, 1), T.int32)",
        out: "(4, 4), T.int32",
      },
    );
    // Windows 4 to 7 of the nine that fit the padded image.
    assert.deepEqual(
      outputOf(source, { inputs: { x: [1, 2, 3, 4] } }),
      [1, 2, 3, 4, 2, 0, 4, 0, 0, 3, 0, 0, 3, 4, 0, 0],
    );
  });

  test("an index past 2^31 is computed in 64 bits", () => {
    const source = kernel("at = bx * 65536 + 7\nout[at] = 1", {
      out: "(2**32,), T.int8",
      launch: "65536, threads=32",
    });
    assert.match(succeeded(tilec.compile(source, { emit: "ir" })).code, /let at\b.*(i64|int64)/);
  });

  test("so is any index, where a setting asks for it", () => {
    const ir = (bits: number) => {
      const source = kernel("at = bx * 65536 + 7\nout[at] = 1", {
        out: "(T.dynamic('n'),), T.int8",
        launch: "65536",
      });
      const call = `tilelang.compile(main, pass_configs={"tl.config_index_bitwidth": ${bits}})`;
      return succeeded(tilec.compile(source + call, { emit: "ir" })).code;
    };
    assert.match(ir(64), /let at\b.*(i64|int64)/);
    assert.doesNotMatch(ir(32), /let at\b.*(i64|int64)/);
  });
});

describe("threads", () => {
  gives(
    "thread axes count from x",
    `
    tx, ty, tz = T.get_thread_bindings()
    out[tz * 4 + ty * 2 + tx] = tx + 10 * ty + 100 * tz + T.get_thread_extent(1) - 2`,
    [0, 1, 10, 11, 100, 101, 110, 111],
    { launch: "1, threads=(2, 2, 2)" },
  );
  gives(
    "a fragment that no tile operation touches is each thread's own",
    `
    own = T.alloc_fragment((1,), T.int32)
    for tx in T.thread_binding(8, thread="threadIdx.x"):
        own[0] = x[tx]
        out[tx] = own[0]`,
    x,
    { launch: "1, threads=8" },
  );
  gives(
    "shuffles and votes",
    `
    tx = T.get_thread_binding()
    got = [T.shfl_xor(tx, 1), T.shfl_down(tx, 2), T.shfl_down(tx, 2, width=4), T.shfl_up(tx, 3), T.shfl_sync(tx, 9, 8)]
    got += [T.warp_reduce_sum(tx), T.any_sync(tx == 0), T.syncthreads_count(tx % 2)]
    if tx == 34:
        for i, value in enumerate(got):
            out[i] = value`,
    [35, 36, 34, 34, 33, 1520, 0, 32],
    { launch: "1, threads=64" },
  );
  gives(
    "TVM's reduction over one thread axis",
    `
    tx, ty = T.get_thread_binding(0), T.get_thread_binding(1)
    total = T.alloc_local((1,), T.int32)
    with T.attr(T.comm_reducer(lambda a, b: a + b, [0]), "reduce_scope", T.reinterpret(T.uint64(0), dtype="handle")):
        T.evaluate(T.tvm_thread_allreduce(T.uint32(1), x[ty * 2 + tx], True, total[0], ty, dtype="handle"))
    out[ty * 2 + tx] = total[0]`,
    [9, -2, 9, -2, 9, -2, 9, -2],
    { launch: "1, threads=(2, 4)" },
  );

  test("T.print writes a line for each element", () => {
    const result = succeeded(
      tilec.run(kernel('T.print(x[0:2], msg="two")\nT.print(x[4] * 0.5)'), { inputs: { x } }),
    );
    assert.equal(result.printed, "two block (0): x[0] = 3\ntwo block (0): x[1] = -7\nblock (0): 2.5\n");
  });
});
