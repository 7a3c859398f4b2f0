// Each limit of docs/limits.md on kernels, from both sides. The parser's are in tests/syntax, the evaluator's in
// tests/python and the interpreter's in tests/run.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { type Shell, file, kernel } from "../frontend/support.ts";
import { root } from "../support/index.ts";
import { ADD } from "../support/samples.ts";
import { watchedCompiler } from "../support/memory.ts";

interface Limit {
  code: string;
  source: (size: number) => string;
  allowed: number;
  refused: number[];
  /** If it does not hold for both. */
  target?: string;
}

const nest = (depth: number, head: (level: number) => string) =>
  Array.from({ length: depth }, (_, i) => `${" ".repeat(i)}${head(i)}\n`).join("") +
  `${" ".repeat(depth)}out[0] += 1`;

const inKernel =
  (body: (size: number) => string, shell?: Shell): Limit["source"] =>
  (size) =>
    kernel(body(size), shell);

const buffer = (word: string) =>
  inKernel((n) => `tile = T.${word}((${n},), T.int32)\nT.fill(tile, x[0])\nT.copy(tile[0:8], out)`);

const LIMITS: Record<string, Limit> = {
  "unrolling at compile time": {
    code: "limit-steps",
    source: inKernel((n) => `for i, _ in enumerate(range(${n})):\n  out[i % 8] += i`),
    allowed: 5000,
    refused: [1e9],
  },
  "unrolled matrix products": {
    code: "limit-steps",
    source: inKernel(
      (n) => `
      a, c = T.alloc_shared((16, 16), T.float16), T.alloc_fragment((16, 16), T.float32)
      for _ in enumerate(range(${n})):
          T.gemm(a, a, c)`,
    ),
    allowed: 200,
    refused: [3000],
  },
  "launches in one function": {
    code: "limit-steps",
    source: (n) =>
      file(`
        @T.prim_func
        def main(out: T.Tensor((1,), T.int32)):
            for i, _ in enumerate(range(${n})):
                with T.Kernel(1):
                    out[0] = i`),
    allowed: 200,
    refused: [10_000, 1e9],
  },
  "calls inside calls": {
    code: "limit-depth",
    source: inKernel((n) => `out[0] = depth(${n})`, {
      before: "def depth(n): return n and 1 + depth(n - 1)",
    }),
    allowed: 100,
    refused: [1e9],
  },
  "a kernel that calls itself": {
    code: "limit-steps",
    source: (n) =>
      file(`
        import torch
        @tilelang.jit
        def again(X):
            X: T.Tensor((8,), T.float16)
            for length in [8] * ${n}:
                again(torch.empty(length, dtype=torch.float16))
            with T.Kernel(1):
                X[0] = 1
        again(torch.empty(8, dtype=torch.float16))`),
    allowed: 0,
    refused: [2],
  },
  "T.unroll": {
    code: "limit-unroll",
    source: inKernel((n) => nest(1, () => `for i in T.unroll(${n}):`)),
    allowed: 2 ** 20,
    refused: [2 ** 20 + 1, 1e9],
  },
  "T.unroll inside T.unroll": {
    code: "limit-unroll",
    source: inKernel((n) => nest(n, () => "for i in T.unroll(0, 2048, 2):")),
    allowed: 2,
    refused: [3, 50],
  },
  "run-time blocks inside one another": {
    code: "limit-nesting",
    source: inKernel((n) => `descend(x, out, ${n})`, {
      before: "def descend(x, out, n):\n  out[0] += 1\n  if n and x[n % 8] > n:\n    descend(x, out, n - 1)",
    }),
    allowed: 90,
    refused: [100, 1e9],
  },
  "a deep expression": {
    code: "limit-expression",
    source: inKernel((n) => `out[0] = sum(x[i % 8] * 0.5 for i in range(${n}))`),
    allowed: 350,
    refused: [400, 1e9],
  },
  "an expression that doubles": {
    code: "limit-expression",
    source: inKernel((n) => `out[0] = square(x[0] * 0.5, ${n})`, {
      before: "def square(v, n): return square(v * v, n - 1) if n else v",
    }),
    allowed: 10,
    refused: [60],
  },
  axes: {
    code: "limit-rank",
    source: inKernel((n) => `for at in T.Parallel(*[2] * ${n}):\n  T.atomic_add(out[at[0]], 1)`),
    allowed: 8,
    refused: [9, 1000],
  },
  "a tensor": {
    code: "limit-size",
    source: (n) => kernel("out[5, 5] = 1", { out: `(2**${n}, 2**${n}), T.int8` }),
    allowed: 28,
    refused: [29, 62],
  },
  "a tile": {
    code: "limit-size",
    source: buffer("alloc_shared"),
    allowed: 2 ** 26,
    refused: [2 ** 26 + 1, 1e18],
    target: "c",
  },
  "a thread's own buffer": {
    code: "limit-size",
    source: buffer("alloc_local"),
    allowed: 2 ** 17,
    refused: [2 ** 17 + 1],
    target: "cuda",
  },
  "a fragment": {
    code: "fragment-too-large",
    source: buffer("alloc_fragment"),
    allowed: 2 ** 15,
    refused: [2 ** 21],
    target: "cuda",
  },
  "the grid's second axis": {
    code: "grid-too-large",
    source: (n) => kernel("out[bx[1]] = 1", { launch: `65_536, ${n}` }),
    allowed: 65_535,
    refused: [65_536],
    target: "cuda",
  },
  threads: {
    code: "value-error",
    source: (n) => kernel("out[0] = 1", { launch: `1, threads=${n}` }),
    allowed: 1024,
    refused: [1025],
  },
  stages: {
    code: "value-error",
    source: inKernel((n) => nest(1, () => `for i in T.Pipelined(100, num_stages=${n}):`)),
    allowed: 64,
    refused: [65],
  },
};

const manual = readFileSync(join(root, "docs/limits.md"), "utf8");

for (const [what, { code, source, allowed, refused, target: only }] of Object.entries(LIMITS))
  test(`${what} may reach ${allowed}, and is refused at ${refused.join(" and ")}`, (t) => {
    assert.ok(manual.includes(`\`${code}\``));
    const { tilec, sizes } = watchedCompiler(t);
    for (const target of only ? [only] : ["c", "cuda"]) {
      for (const size of refused) {
        const result = tilec.compile(source(size), { target });
        const error = result.diagnostics.find(({ severity }) => severity === "error");
        assert.deepEqual([result.ok, result.code, error?.code], [false, "", code]);
        assert.ok(error?.line && error.hint);
      }
      const result = tilec.compile(source(allowed), { target });
      assert.ok(result.ok, JSON.stringify(result.diagnostics));
    }
    assert.ok(Math.max(...sizes()) <= 512 << 20);
  });

test("more shared memory than the architecture has is a warning", (t) => {
  const { tilec } = watchedCompiler(t);
  const codes = (kilobytes: number, arch: string) =>
    tilec
      .compile(buffer("alloc_shared")(kilobytes * 256), { target: `cuda -arch=${arch}` })
      .diagnostics.map(({ severity, code }) => `${severity} ${code}`);
  for (const [arch, limit] of Object.entries({ sm_80: 163, sm_89: 99, sm_90: 227 }))
    assert.deepEqual([codes(limit, arch), codes(limit + 1, arch)], [[], ["warning shared-memory-limit"]]);
});

test("running out of memory is a refusal with a place, within 512 MB", (t) => {
  const { tilec, sizes } = watchedCompiler(t);
  const names = ["first", "second", "third", "fourth"];
  const table = `WIDTH = 1\ndef unused(): return [${"1,".repeat(2_000_000)}]\n`;
  const source = kernel(`out[0] = ${names.map((name) => `${name}.WIDTH`).join(" + ")}`, {
    before: `import ${names.join(", ")}`,
  });
  const files = Object.fromEntries(names.map((name) => [`${name}.py`, table]));
  const [error] = tilec.compile(source, { files }).diagnostics;
  assert.equal(error.code, "limit-memory");
  assert.ok(error.file && error.line);
  assert.ok(Math.max(...sizes()) <= 512 << 20);
  assert.ok(tilec.compile(ADD).ok);
});

test("loops that stay loops may be of any length", (t) => {
  const { tilec } = watchedCompiler(t);
  for (const loop of ["range", "T.serial", "T.vectorized", "T.Parallel", "T.Pipelined"])
    for (const target of ["c", "cuda"]) {
      const source = kernel(`for i in ${loop}(10**9):\n  out[i] = 1`, { out: "(10**9,), T.int8" });
      const { ok, code } = tilec.compile(source, { target });
      assert.ok(ok && code.length < 4000, `${loop} for ${target}`);
    }
});

test("a run-time size of 64 bits gets indices of 64 bits", (t) => {
  const source = kernel("if bx * 2**20 == size - 1:\n  out[bx * 2**20] = 1", {
    before: 'size = T.dynamic("size", T.int64)',
    out: "(size,), T.int8",
    launch: "T.ceildiv(size, 2**20), threads=1",
  });
  const { code } = watchedCompiler(t).tilec.compile(source, { target: "cuda" });
  assert.match(code, /out\[.*\(int64_t\)bx \* 1048576\]/);
});

test("10,000 compiles, failures among them, do not grow an instance", (t) => {
  const { tilec, sizes } = watchedCompiler(t);
  const mistakes = [
    "def broken(:",
    ADD.replace("A[i] + B[i]", "T.no_such_thing(A[i])"),
    ADD.replace("64", "[0] * 10**12"),
  ];
  const compile = (count: number) => {
    for (let i = 0; i < count; i++) {
      // No two are alike, so that nothing remembered from one can serve the next.
      const source = `${mistakes[i % 5] ?? ADD}\nname_${i} = ${i}\n`;
      assert.equal(tilec.compile(source, { target: i % 2 ? "c" : "cuda" }).ok, i % 5 >= mistakes.length);
    }
  };
  compile(10);
  const settled = sizes();
  compile(10_000);
  assert.deepEqual(sizes(), settled);
});
