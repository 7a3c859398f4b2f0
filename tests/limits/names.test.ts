// Any name that Python allows must give code that the compilers accept, and that means the same.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { nvccMissing } from "../kernels/harness/nvcc.ts";
import { chunks } from "../kernels/harness/tools.ts";
import { loadCompiler, scratchFolder } from "../support/index.ts";
import { IMPORTS, examples } from "../support/samples.ts";

const tilec = await loadCompiler();
const folder = scratchFolder();

const AWKWARD =
  `int half half8 float4 int32_t bool true main threadIdx blockIdx warpSize stream status dim3 this
  template new delete asm restrict typeof max min exp expf printf memcpy errno linux _Bool _Float16 __half
  __global__ __attribute__ __func__ __restrict__ _Pragma defined größe α u03b1 变量 𐐀 int_ v_half8`.split(
    /\s+/,
  );

// Python's keywords, and the names that the test's own kernel needs.
const TAKEN = new Set(
  `False None True and as assert async await break class continue def del elif else except finally for from global
  if import in is lambda nonlocal not or pass raise return try while with yield __debug__ T OUT_`.split(
    /\s+/,
  ),
);

const FILENAME = 'a "b" \\ */ /* %s\n\r\té.py\\';

function tool(command: string, args: string[], file: string, text: string): string {
  writeFileSync(join(folder, file), text);
  return execFileSync(command, [...args, file], { cwd: folder, encoding: "utf8", maxBuffer: 1 << 28 });
}

function codeOf(source: string, target: string): string {
  const { ok, code, diagnostics } = tilec.compile(source, {
    target,
    launcher: true,
    all: true,
    filename: FILENAME,
  });
  assert.ok(ok, JSON.stringify(diagnostics));
  return code;
}

/** Kernels whose scalar parameters have these names. Each stores them all, after much that needs helpers. */
function kernelsOver(groups: string[][]): string {
  const kernels = groups.map(
    (names, k) => `
@T.prim_func
def group${k}(OUT_: T.Tensor((${names.length + 256},), T.int32), ${names.map((name) => `${name}: T.int32`).join(", ")}):
    with T.Kernel(1, threads=32):
        S_, F_, M_ = T.alloc_shared((16, 16), T.float16), T.alloc_fragment((16, 16), T.float32), T.alloc_fragment(16, T.float32)
        T.fill(S_, T.bfloat16(T.min(OUT_[0] // 3, T.clz(T.max(T.min(OUT_[1], 9), 0)))))
        T.gemm(S_, S_, F_, clear_accum=True)
        T.reduce_max(F_, M_)
        for I_ in T.Parallel(16):
            T.atomic_max(OUT_[${names.length} + I_], T.reinterpret(T.exp(M_[I_]) - T.infinity(T.float32), T.int32))
        if OUT_[0] == 12345:
            T.print(OUT_[0])
${names.map((name, i) => `        OUT_[${i}] = ${name}`).join("\n")}
`,
  );
  return IMPORTS + kernels.join("");
}

/** Every word of generated code, and every macro of its headers that needs no arguments. */
function hazards(target: string, command: string, flags: string[], file: string): string[][] {
  const samples = [kernelsOver([["x"]]), ...examples().map(([, source]) => source)];
  const code = samples.map((source) => tilec.compile(source, { target, launcher: true }).code).join("");
  const includes = [...new Set(code.match(/^#include .*\n/gm))].join("");
  const macros: string[] = tool(command, flags, file, includes).match(/(?<=^#define )\w+(?= |$)/gm) ?? [];
  assert.ok(macros.includes("INT32_MAX"));
  const words = code.match(/\b[A-Za-z_]\w*/g) ?? [];
  const names = [...new Set([...AWKWARD, ...words, ...macros])];
  return chunks(
    names.filter((name) => !TAKEN.has(name) && !/^[SFMI]_$/.test(name)),
    400,
  );
}

test("in C, every name keeps its own value", () => {
  const groups = hazards("c", "gcc", ["-D_GNU_SOURCE", "-E", "-dM"], "headers.c");
  const calls = groups.map(
    (names, k) => `group${k}_kernel(out, ${names.map((_, i) => i + 1).join(", ")});
      for (int i = 0; i < ${names.length}; i++) printf("%d ", out[i]);`,
  );
  const program = `${codeOf(kernelsOver(groups), "c")}\nint main(void) { int out[1000] = {0}; ${calls.join("\n")} }`;
  tool(
    "gcc",
    ["-D_GNU_SOURCE", "-Wall", "-Werror", "-o", "names", "-Wl,--no-as-needed", "-lm"],
    "names.c",
    program,
  );
  const printed = execFileSync(join(folder, "names"), { encoding: "utf8" });
  assert.equal(printed, groups.flatMap((names) => names.map((_, i) => `${i + 1} `)).join(""));
});

test("in CUDA, every name is accepted", { skip: nvccMissing }, () => {
  const groups = hazards("cuda", "nvcc", ["-E", "-Xcompiler", "-dM"], "headers.cu");
  const code = codeOf(kernelsOver(groups), "cuda");
  tool("nvcc", ["-arch=sm_80", "-Werror=all-warnings", "-c"], "names.cu", code);
});
