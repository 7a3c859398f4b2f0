// Finding a file's kernels, and the values of their arguments.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { CompileOptions } from "../../js/src/types.ts";
import { build, file, outputOf, refused, reindent, succeeded, tilec } from "./support.ts";

const list = (source: string, options: CompileOptions = {}) =>
  succeeded(tilec.kernels(source, options)).kernels;
const compiled = (source: string, options: CompileOptions = {}) => succeeded(tilec.compile(source, options));

function params(source: string, options: CompileOptions = {}): string[] {
  const [kernel] = compiled(source, options).kernels;
  return kernel?.params.map(({ name, shape }) => (shape ? `${name}[${shape.join()}]` : name)) ?? [];
}

/** Sets `out[i]` to `value`, a block at a time. */
const eager = file(`
  import torch
  @tilelang.jit
  def fill(x, block, value=1):
      n = T.const("n")
      x: T.Tensor((n,), T.int32)
      out = T.empty((n,), T.int32)
      with T.Kernel(T.ceildiv(n, block), threads=32) as bx:
          tile = T.alloc_fragment((block,), T.int32)
          T.fill(tile, value)
          T.copy(tile, out[bx * block])
      return out`);

/** A factory that sets `out` to twice `value`, which it computes before the kernel exists. */
const factory = (name: string, decorator = "") =>
  reindent(`
  ${decorator}
  def ${name}(n, value=1):
      value = value * 2
      @T.prim_func
      def main(out: T.Tensor((n,), T.int32)):
          with T.Kernel(1, threads=32):
              T.fill(out, value)
      return main`);

const imports = file("import torch");

describe("recorded calls", () => {
  const calls = `${eager}fill(torch.empty(3), 2, value=5)\nfill.compile(n=2, block=4)\nfill(torch.empty(3), value=5, block=2)\n`;

  test("each distinct call is a variant", () => {
    assert.deepEqual(list(calls)[0]?.variants, [
      { block: "2", value: "5", n: "3" },
      { block: "4", n: "2" },
    ]);
    assert.deepEqual(outputOf(calls), [5, 5, 5]);
    assert.deepEqual(outputOf(calls, { variant: 1 }), [1, 1]);
    assert.equal(build(calls, { variant: 2 }).diagnostics[0]?.code, "unknown-variant");
  });

  test("an argument beats a recorded value, and is Python in the file's scope", () => {
    assert.deepEqual(outputOf(`${calls}SEVEN = 7\n`, { args: { n: 2, value: "SEVEN + 1" } }), [8, 8]);
  });

  test("the tensors to be run on beat recorded sizes", () => {
    assert.deepEqual(outputOf(calls, { inputs: { x: { data: [0, 0, 0, 0], shape: [4] } } }), [5, 5, 5, 5]);
  });

  test("a file's tests count as calls", () => {
    const tests =
      "@tilelang.testing.requires_cuda\ndef test_it():\n    make(2, 3)\ntilelang.testing.main()\n";
    assert.deepEqual(outputOf(imports + factory("make") + tests), [6, 6]);
  });

  test("a factory runs again from the values that it was called with", () => {
    for (const source of [
      imports + factory("make") + "make(2, 3)\n",
      imports + factory("make", "@tilelang.jit") + "make(2, 3)\n",
    ]) {
      assert.deepEqual(outputOf(source), [6, 6]);
      assert.deepEqual(outputOf(source, { args: { n: 3 } }), [6, 6, 6]);
      assert.deepEqual(compiled(source).args, { n: "2", value: "3" });
    }
  });

  test("what a kernel returns gives the next one its sizes", () => {
    const source = eager + factory("make", "@tilelang.jit(out_idx=[-1])") + "fill(fill(make(5)(), 2), 4)\n";
    assert.deepEqual(list(source)[0]?.variants, [
      { block: "2", n: "5" },
      { block: "4", n: "5" },
    ]);
  });

  test("a recorded value beats the first configuration, which beats a default", () => {
    for (const configs of ['[{"n": 2, "value": 4}, {"n": 9, "value": 9}]', "lambda: [dict(n=2, value=4)]"]) {
      const tuned = imports + factory("make", `@tilelang.autotune(configs=${configs})\n  @tilelang.jit`);
      assert.deepEqual(outputOf(tuned), [8, 8]);
      assert.deepEqual(outputOf(`${tuned}make(1)\n`), [8]);
    }
  });

  test("an AutoTuner's first configuration is a call", () => {
    const tuner =
      "from tilelang.autotuner import AutoTuner\nAutoTuner.from_kernel(make, [dict(n=2)]).set_compile_args(out_idx=[0]).run()\n";
    assert.deepEqual(outputOf(imports + factory("make") + tuner), [2, 2]);
  });

  test("globals are those at the call, and an argument replaces one throughout", () => {
    const source = file(`
      @tilelang.jit
      def fill():
          out = T.empty((N,), T.int32)
          with T.Kernel(1):
              T.fill(out, TWICE)
          return out
      N = 2
      TWICE = 2 * N
      fill()
      TWICE = 0`);
    assert.deepEqual(outputOf(source), [4, 4]);
    assert.deepEqual(outputOf(source, { args: { N: 3 } }), [6, 6, 6]);
  });
});

describe("arguments without a value", () => {
  test("a size becomes a run-time parameter", () => {
    assert.deepEqual(params(eager, { args: { block: 4 } }), ["x[n]", "out[n]", "n"]);
    assert.deepEqual(params(imports + factory("make")), ["out[n]", "n"]);
    assert.deepEqual(
      outputOf(eager, { args: { block: 4 }, inputs: { x: [0, 0, 0, 0, 0] } }),
      [1, 1, 1, 1, 1],
    );
  });

  const needy = file(`
    def make(rows, columns, checked, dtype, is_on):
        assert checked % 2 == 0
        @T.prim_func
        def main(out: T.Tensor((rows, columns, checked), dtype)):  # here
            with T.Kernel(rows):
                T.clear(T.alloc_shared((columns,), dtype))
                out[0, 0, 0] = is_on
        return main`);

  test("all that must be constant are asked for at once", () => {
    assert.deepEqual(list(needy)[0]?.missing, ["columns", "checked", "dtype", "is_on"]);
    const { hint } = refused(needy, "missing-argument", /`columns`, `checked`, `dtype` and `is_on`/);
    assert.match(hint ?? "", /--arg columns=/);
  });

  test("or assumed, each with a warning and a line in the code", () => {
    const { assumed, diagnostics, code } = compiled(needy, { assume: true, args: { columns: 8 } });
    assert.deepEqual(assumed, { checked: "256", dtype: "T.float16", is_on: "False" });
    assert.equal(diagnostics.filter(({ code }) => code === "assumed-argument").length, 3);
    assert.match(code, /dtype=T\.float16/);
  });

  test("an opaque value matters only if the kernel needs it, and then its import is named", () => {
    const source = eager.replace("value=1):", "value=1, device=None):  # here") + "import mystery\n";
    assert.deepEqual(outputOf(`${source}fill.compile(n=1, block=2, device=mystery.gpu)\n`), [1]);
    refused(`${source}fill.compile(n=1, block=mystery.size())\n`, "missing-argument", /`block`.*mystery/);
  });

  test("an argument can supply an opaque name", () => {
    const source =
      imports +
      "import mystery\n" +
      factory("make").replace("value * 2", "mystery.twice(1)").replace("value)", "value)  # here");
    const named = source.replaceAll("value =", "twice =").replace("out, value", "out, twice") + "make(1)\n";
    assert.match(refused(named, "unknown-value", /mystery/).hint ?? "", /--arg twice=/);
    assert.deepEqual(outputOf(named, { args: { twice: 4 } }), [4]);
  });

  test("an assumption is the file's own value for the name, if it has one", () => {
    assert.deepEqual(compiled(`${eager}def main(block=48):\n    pass\n`, { assume: true }).assumed, {
      block: "48",
    });
  });

  const checking = (params: string, checks: string, before = "pass") =>
    file(before) +
    `def make(${params}):\n` +
    reindent(checks, "    ") +
    reindent(
      `@T.prim_func
      def main(out: T.Tensor((4,), T.int32)):
          with T.Kernel(1):
              out[0] = n  # here
      return main`.replace(/^/, "      "),
      "    ",
    );
  const assumedFor = (source: string) => compiled(source, { assume: true }).assumed;

  test("assumptions change until the file's own checks accept them", () => {
    const checks = `
      if width != 384 or mode not in ("sum", "max"):
          raise ValueError("no")
      assert flag and 0 < heads // groups_of <= 2
      n = len(extents)
      assert n == 3`;
    assert.deepEqual(assumedFor(checking("width, mode, flag, heads, groups_of, extents", checks)), {
      width: "384",
      mode: "'sum'",
      flag: "True",
      heads: "2",
      groups_of: "1",
      extents: "(64, 64, 64)",
    });
  });

  test("a check that no assumption passes is reported as it first failed", () => {
    const source = checking("n", "assert n == n + 1, n  # here").replace(
      "n  # here\n    return",
      "n\n    return",
    );
    refused(source, "assertion-failed", /256/, { assume: true });
  });

  test("a default gives way only where the error points to it", () => {
    assert.deepEqual(assumedFor(checking("block=None, other=None", "n = block + 1")), { block: "64" });
    const source = checking("n=1, strict=True", "assert not strict").replace("  # here", "");
    refused(source.replace("not strict", "not strict  # here"), "assertion-failed", /./, { assume: true });
    const hidden = file(`
      def make(wide=False):
          if wide:
              @T.prim_func
              def main(out: T.Tensor((4,), T.int32)):
                  out[0] = 1`);
    assert.deepEqual(assumedFor(hidden), { wide: "True" });
    const both = file(`
      def other(step=0):
          return step
      def make(step, wide=False):
          turns = 8 // step
          if wide:
              @T.prim_func
              def main(out: T.Tensor((4,), T.int32)):
                  out[0] = turns`);
    assert.deepEqual(assumedFor(both), { step: "128", wide: "True" });
  });

  test("a record comes from its class's defaults, and a function is never made up", () => {
    const record = `
      import dataclasses
      @dataclasses.dataclass(frozen=True)
      class Tiling:
          rows: int = 1
          columns: int = 3`;
    const source = checking("tiling: Tiling", "n = tiling.columns\nassert tiling.rows == 32", record);
    assert.deepEqual(assumedFor(source), { tiling: "Tiling(rows=32, columns=3)" });
    const error = refused(checking("op", "n = op(1)"), "unknown-value", /`op` is a function/, {
      assume: true,
    });
    assert.match(error.hint ?? "", /--arg op=/);
  });

  test("assumed tiles shrink until they fit the device", () => {
    const source = checking("p, q, n=1", "pass").replace(
      "out[0] = n",
      "T.clear(T.alloc_shared((p, q), T.float32))",
    );
    assert.deepEqual(assumedFor(source), { p: "128", q: "256" });
  });

  test("earlier releases' spellings, and a parameter's name that serves for a size first", () => {
    const source = file(`
      import tvm
      from tilelang.autotuner import jit
      @jit
      def inner(n):
          @T.prim_func
          def main(x: T.Tensor((tvm.te.var("m"),), "e4m3_float8"), out: T.Tensor((1,), T.int32)):
              between = T.alloc_buffer((1,), T.int32)
              with T.Kernel(1):
                  between[0] = n
              with T.Kernel(1):
                  out[0] = between[0] + 1
          return main
      @tilelang.jit
      def outer():
          return inner(4).prim_func
      @tilelang.jit
      def eager(out):
          out = 2
          size = out
          out: T.Tensor((size,), T.int32)
          with T.Kernel(1):
              T.fill(out, 3)`);
    assert.deepEqual(outputOf(source, { kernel: "outer", args: { m: 1 } }), [5]);
    assert.deepEqual(outputOf(source, { kernel: "eager" }), [3, 3]);
  });

  test("questions about TileLang's target are answered for ours", () => {
    const before = `
      from tilelang.utils.target import determine_target, target_is_hip, target_is_hopper
      found = determine_target(return_object=True)`;
    const source = checking("", "n = 1 + target_is_hopper(found) + 10 * target_is_hip(found)", before);
    assert.deepEqual(
      ["c", "cuda -arch=sm_90"].map((target) => outputOf(source, { target })[0]),
      [1, 2],
    );
  });

  test("a wrong argument is an error", () => {
    refused(eager.replace("value=1):", "value=1):  # here"), "unknown-argument", /`blok`/, {
      args: { blok: 4 },
    });
    assert.equal(build(eager, { args: { block: "4 +" } }).diagnostics[0]?.code, "bad-argument");
  });
});

describe("discovery", () => {
  const library =
    imports +
    "@T.macro\ndef helper():\n    pass\n" +
    factory("first") +
    "class Ops:\n" +
    reindent(factory("first", "@staticmethod"), "    ") +
    "def outer(scale):\n" +
    reindent(factory("inner", "@tilelang.jit").replace("* 2", "* scale") + "return inner", "    ") +
    factory("last", "@tilelang.jit");

  test("kernels are found at any depth, and repeated names are qualified", () => {
    assert.deepEqual(
      list(library).map(({ name }) => name),
      ["first.main", "Ops.first.main", "inner", "last"],
    );
    assert.deepEqual(outputOf(library, { kernel: "outer", args: { scale: 5, n: 1 } }), [5]);
    assert.deepEqual(outputOf(`${library}outer(3)(2, 2)\n`, { args: { scale: 4 } }), [8, 8]);
    assert.equal(build(library, { kernel: "main" }).diagnostics[0]?.code, "ambiguous-kernel");
    assert.match(build(library, { kernel: "helper" }).diagnostics[0]?.hint ?? "", /`inner` and `last`/);
  });

  test("a kernel can always be asked for by its path and line", () => {
    const line = library.split("\n").findIndex((text) => text.includes("def last(")) + 1;
    assert.equal(compiled(library, { kernel: `last:${line}`, args: { n: 1 } }).kernel, "last");
    assert.equal(build(library, { kernel: `last:${line + 100}` }).ok, false);
  });

  test("a factory that its parent never calls is reached all the same", () => {
    const source =
      imports + "def tune(scale):\n" + reindent(factory("make").replace("* 2", "* scale"), "    ");
    assert.deepEqual(outputOf(source, { args: { scale: 3, n: 1 } }), [3]);
  });

  test("the default is the first called, else the first", () => {
    assert.equal(compiled(library).kernel, "first.main");
    assert.equal(compiled(`${library}last(1)\nfirst(1)\n`).kernel, "last");
  });

  test("all are compiled under distinct symbols", () => {
    assert.deepEqual(
      compiled(library, { all: true, args: { scale: 2 } }).kernels.map(({ name }) => name),
      ["main_kernel", "main_kernel_1", "main_kernel_2", "main_kernel_3"],
    );
  });

  test("a kernel of another file counts once it is called", () => {
    const files = {
      "other.py": imports + factory("make", "@tilelang.jit") + factory("unused", "@tilelang.jit"),
    };
    const source = "from other import make\nmake(2, 4)\n";
    assert.deepEqual(
      list(source, { files }).map(({ name }) => name),
      ["make"],
    );
    assert.deepEqual(outputOf(source, { files }), [8, 8]);
  });
});

describe("signatures", () => {
  test("declared parameters come first, then outputs, then run-time sizes", () => {
    const source = file(`
      n, m = T.dynamic("n, m")
      @tilelang.jit
      def scale(z, alpha: T.float32, a, shift):
          a: T.Tensor((n, m), T.float32)
          z: T.Tensor[[m], T.float32]
          shift: T.int32
          out = T.empty((n,), T.float32)
          with T.Kernel(n) as i:
              out[i] = a[i, shift] * alpha + z[0]
          return out`);
    assert.deepEqual(params(source), ["z[m]", "alpha", "a[n,m]", "shift", "out[n]", "m", "n"]);
  });

  test("a pointer takes its shape in the body, and a function needs no T.Kernel", () => {
    const source = file(`
      @T.prim_func
      def main(out: T.ptr, n: T.int32):
          out = T.make_tensor(out, (n,), T.int32)
          for i in T.serial(n):
              out[i] = i`);
    assert.deepEqual(outputOf(source, { inputs: { n: 3 } }), [0, 1, 2]);
  });

  test("a workspace is a parameter that all the function's kernels share", () => {
    const source = file(`
      @T.prim_func
      def main(out: T.Tensor((2,), T.int32)):
          partial = T.alloc_global((2,), T.int32)
          with T.Kernel(2, threads=32) as i:
              partial[i] = i + 5
          with T.Kernel(2, threads=32) as i:
              out[i] = partial[1 - i]`);
    assert.deepEqual(params(source), ["out[2]", "partial[2]"]);
    assert.equal(compiled(source).diagnostics[0]?.code, "workspace-parameter");
    assert.deepEqual(outputOf(source), [6, 5]);
  });

  test("settings reach the kernel", () => {
    const ir = (decorator: string, call = "make(1)") =>
      succeeded(build(imports + factory("make", decorator) + call)).code;
    const configs = "pass_configs={tilelang.PassConfigKey.TL_ENABLE_FAST_MATH: True}";
    assert.doesNotMatch(ir("@tilelang.jit"), /fast_math/);
    assert.match(ir(`@tilelang.jit(${configs})`), /fast_math/);
    assert.match(ir("", `tilelang.compile(make(1), ${configs})`), /fast_math/);
    assert.doesNotMatch(ir("@tilelang.jit"), /may_alias/);
    assert.match(ir("@tilelang.jit(pass_configs={tilelang.PassConfigKey.TIR_NOALIAS: False})"), /may_alias/);
  });
});

describe("a file without its package", () => {
  const source = reindent(`
    from project.compat import T, tilelang
    from project.utils import align, is_hip, is_ready
    @tilelang.jit
    def fill(early=False):
        @T.prim_func
        def main(out: T.Tensor((2,), T.int32)):
            with T.Kernel(1, threads=32):
                out[0] = align(33, 16)
                out[1] = 7 if is_hip() or (early and is_ready()) else 9
        return main`);

  test("has stand-ins for its plain imports, each with a warning", () => {
    assert.deepEqual(outputOf(source, { assume: true }), [48, 9]);
    const warnings = compiled(source, { assume: true }).diagnostics.filter(
      ({ code }) => code === "assumed-import",
    );
    assert.deepEqual(warnings.map(({ line }) => line).sort(), [1, 1, 2, 2]);
  });

  test("has none unless they are asked for, nor for other names", () => {
    for (const options of [{}, { assume: true, args: { early: "True" } }]) {
      const error = build(source, options).diagnostics.find(({ severity }) => severity === "error");
      assert.equal(error?.code, "unknown-value");
    }
  });
});
