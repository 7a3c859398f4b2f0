// The sections that every target has, and the choice among sections.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ADD, IMPORTS } from "../support/samples.ts";
import { example, explained, kernel, lineOf, tilec } from "./support.ts";

test("the vocabulary has both languages' words, with signatures that Python could read", () => {
  const words = tilec.vocabulary();
  const word = (path: string) => words.find(({ prefix, name }) => `${prefix}.${name}` === path);
  assert.match(word("T.cumsum")?.signature ?? "", /^src, dst=None, dim=0/);
  assert.equal(word("tl.sum")?.group, "Reductions and scans");
  assert.ok(word("T.float16") && word("T.float16")?.signature === undefined);
  assert.ok(word("libdevice.asin"));
  assert.deepEqual(
    words.filter(({ prefix, help }) => prefix !== "libdevice" && !help),
    [],
  );
  assert.deepEqual(
    words.filter(({ signature = "" }) => /=(,|$)/.test(signature)),
    [],
  );
});

function textsOf(source: string): Record<string, string> {
  const { symbols = [] } = tilec.explain(source, { sections: ["symbols"] });
  const lines = source.split("\n");
  for (const { name, line, column, endColumn, scope } of symbols) {
    assert.equal(lines[line - 1].slice(column - 1, endColumn - 1), name);
    assert.ok(scope.line <= line && line <= scope.endLine, name);
  }
  return Object.fromEntries(symbols.map(({ name, text }) => [name, text]));
}

test("TileLang's names have their types, at spans in UTF-16 units", () => {
  const body = `
größe = SIZE // 2; tile = T.alloc_shared((größe, 8), T.float16)
count = T.alloc_var(T.int32)
for width in (4, 8):
    part = T.alloc_fragment((width,), T.float32)`;
  const above = 'SIZE = 32\nn = T.dynamic("n")';
  assert.deepEqual(textsOf(kernel(["A: (n, 8), float16"], body, { blocks: "3", above })), {
    A: "global float16[n, 8]",
    bx: "int32 in [0, 2]",
    tx: "int32 in [0, 63]",
    SIZE: "= 32",
    größe: "= 16",
    tile: "shared float16[16, 8]",
    count: "local int32",
    width: "= 4 at first, = 8 at last",
    part: "fragment float32[4] at first, fragment float32[8] at last",
  });
});

test("Triton's names have theirs, in the functions that it calls too", () => {
  const { x, at, mean, centred, WIDTH } = textsOf(example("triton_calls.py"));
  assert.deepEqual(
    [x, at, mean, centred, WIDTH],
    ["pointer to float32", "int32[512]", "float32", "float32[512]", "= 512"],
  );
});

test("a kernel that fails keeps the names before its error", () => {
  const source = kernel([], "tile = T.alloc_shared((4,), T.int8)\nT.cop(tile)");
  assert.equal(tilec.explain(source, { sections: ["symbols"] }).ok, false);
  assert.equal(textsOf(source).tile, "shared int8[4]");
});

test("the stages are those of the trace, each with a summary and with its lines mapped", () => {
  for (const [file, target, statement, irText] of [
    ["gemm.py", "cuda", "T.gemm(", /^ *(gemm|mma) /],
    ["gemm.py", "cuda -arch=sm_90a", "T.gemm(", /^ *(gemm|mma|wgmma) /],
    ["triton_matmul.py", "cuda", "tl.dot(", /tt\.dot|^ *(gemm|mma) /],
    ["add.py", "c", " + ", /^ *\w+\[.*\] = .* \+ .*\[/],
  ] as const) {
    const source = example(file);
    const { stages = [] } = explained(source, { target, sections: ["passes"] });
    assert.deepEqual(
      stages.map(({ name, ir }) => ({ name, ir })),
      tilec.compile(source, { target, trace: true }).passes,
    );
    for (const [i, { name, summary, ir, mappings, before, language }] of stages.entries()) {
      assert.ok(summary, `${name} has no summary in core/explain/stages.c`);
      assert.equal(before, stages[i - 1]?.language === language ? i - 1 : undefined);
      const at = ir.split("\n").findIndex((line) => irText.test(line)) + 1;
      const mapping = mappings.find(({ line, endLine }) => line <= at && at <= endLine);
      assert.ok(
        source.split("\n")[(mapping?.source.line ?? 0) - 1]?.includes(statement),
        `${file} after ${name}`,
      );
    }
  }
});

test("a remark belongs to the pass that gave it", () => {
  const body =
    "a = T.alloc_shared((5, 5), T.float16)\nc = T.alloc_fragment((5, 5), T.float32)\nT.gemm(a, a, c, clear_accum=True)";
  const { stages = [] } = explained(kernel([], body), { target: "cuda", sections: ["passes"] });
  const remarks = stages.flatMap(({ name, remarks }) => remarks.map(({ code }) => `${name}: ${code}`));
  assert.deepEqual(remarks, ["plan-mma: no-tensor-cores"]);
});

test("combine and fusion show before and after, with the saving or the refusal", () => {
  const stageOf = (source: string, name: string, fuse: boolean) => {
    const { stages = [] } = explained(source, { fuse, sections: ["passes"] });
    const after = stages.find((stage) => stage.name === name);
    assert.ok(after?.before !== undefined && after.rewrites);
    const functions = [stages[after.before], after].map(({ ir }) => ir.match(/^kernel |tt\.func /gm)?.length);
    return { functions, rewrites: after.rewrites, mappings: after.mappings };
  };
  const calls = example("triton_calls.py");
  const combined = stageOf(calls, "triton-combine", false);
  assert.deepEqual(combined.functions, [4, 1]);
  assert.equal(
    combined.rewrites.filter(({ applied, code }) => applied && code === "combine-merged").length,
    3,
  );
  const load = combined.mappings.find(({ source }) => source.line === lineOf(calls, "tl.load"));
  assert.deepEqual(
    load?.callSites.map(({ line }) => line),
    [lineOf(calls, "= fetch(")],
  );

  const fused = stageOf(example("fusion.py"), "fuse", true);
  assert.deepEqual([fused.functions, fused.rewrites.map(({ applied }) => applied)], [[2, 1], [true]]);
  assert.match(fused.rewrites[0].message, /saves 8388608 bytes/);
  const apart = stageOf(example("fusion.py").replace("silu[grid](total", "silu[grid](x"), "fuse", true);
  assert.deepEqual([apart.functions, apart.rewrites.map(({ applied }) => applied)], [[2, 2], [false]]);
});

test("only the sections that are asked for are there, and they do not depend on each other", () => {
  const source = example("softmax.py");
  const sections = ["symbols", "passes", "fit", "layouts", "memory", "cost", "roofline"] as const;
  const all = explained(source, { sections: [...sections] });
  assert.deepEqual(
    all.stages?.map(({ name }) => name),
    ["input", ...tilec.passNames("c")],
  );
  assert.equal(all.arch, "sm_80");
  const partsOf = ({ symbols, stages, kernels }: typeof all) => ({ ...kernels[0], symbols, passes: stages });
  for (const name of sections) {
    const alone = partsOf(explained(source, { sections: [name] }));
    assert.deepEqual(
      sections.filter((other) => alone[other]),
      [name],
    );
    assert.deepEqual(alone[name], partsOf(all)[name]);
  }
});

test("a failure has no kernels", () => {
  const codes = (source: string, options?: object) => {
    const { ok, kernels, diagnostics } = tilec.explain(source, options);
    assert.deepEqual([ok, kernels], [false, []]);
    return diagnostics.map(({ code }) => code);
  };
  assert.deepEqual(codes(ADD, { sections: ["speed"] }), ["bad-request"]);
  assert.deepEqual(codes(IMPORTS), ["no-kernel"]);
  assert.deepEqual(codes(kernel([], "f = T.alloc_fragment((1 << 24,), T.float32)\nT.clear(f)")), [
    "fragment-too-large",
  ]);
});
