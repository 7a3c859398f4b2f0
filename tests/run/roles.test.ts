// Makes one mistake at a time in kernels that are synchronised by hand. tests/kernels runs them as they are.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Diagnostic, RunOptions } from "../../js/src/types.ts";
import { root } from "../support/index.ts";
import { fails, lineOf, succeeds, tilec } from "./support.ts";

const target = "cuda -arch=sm_90";
const source = readFileSync(join(root, "tests/kernels/programs/roles.py"), "utf8");
const ring = { target, kernel: "ring", args: { depth: 80 }, seed: 1 };
const eachWarp = { target, kernel: "each_warp", seed: 1 };
const relay = { target, kernel: "relay", seed: 1 };

function changed(from: string, to: string): string {
  lineOf(source, from);
  return source.replace(from, to);
}

const MISTAKES: [string, RunOptions, string, string][] = [
  ["data-race", eachWarp, "T.barrier_wait(loaded[warp], 0)", "pass"],
  ["data-race", relay, "T.sync_threads(1, 256)", "T.sync_threads(3, 128)"],
  ["data-race", ring, "T.barrier_wait(full[k % 2], k // 2 % 2)", "T.barrier_wait(full[0], 0)"],
  ["deadlock", relay, "T.named_barrier_arrive(2, 256)", "pass"],
  ["deadlock", ring, "[first] * 2", "[first + 1] * 2"],
  ["product-in-flight", ring, "T.wait_wgmma(0)\n            T.copy(c, out)", "T.copy(c, out)"],
  [
    "extra-arrival",
    ring,
    "T.barrier_arrive(full[k % 2])",
    "T.mbarrier_arrive_expect_tx(full[k % 2], 16); T.barrier_arrive(full[k % 2])",
  ],
];

test("without a mistake, nothing is reported", () => {
  for (const options of [ring, relay, eachWarp]) succeeds(source, options);
});

for (const [code, options, from, to] of MISTAKES)
  test(`${code} is reported for ${to} in place of ${from.split("\n")[0]}`, () => {
    assert.ok(source.includes(from));
    fails(code, source.replace(from, to), options);
  });

test("a bare barrier is for its own branch's threads, unless TileLang's pass for barriers is off", () => {
  const options = { target, kernel: "as_written", args: { threads: 256 }, seed: 1 };
  const text = source.replace("rows = T.alloc_shared((2, 128), T.int32)", "$&; T.alloc_barrier(1)");
  succeeds(text, options);
  fails("data-race", text.replace("STORAGE_SYNC: True", "STORAGE_SYNC: False"), options);
});

test("a deadlock shows where each role waits", () => {
  const error = fails("deadlock", changed("T.named_barrier_arrive(2, 256)", "pass"), relay);
  assert.deepEqual(
    new Set([error, ...error.notes].map(({ line }) => line)),
    new Set([lineOf(source, "T.sync_threads(1, 256)"), lineOf(source, "T.sync_threads(2, 256)")]),
  );
});

function refusal(text: string, options: RunOptions): Diagnostic | undefined {
  return tilec.compile(text, options).diagnostics.find(({ severity }) => severity === "error");
}

test("only Hopper's threads can run such a kernel, and the refusal points at its first barrier", () => {
  const line = lineOf(source, "T.alloc_barrier([loaders] * 2)");
  const errors = ["c", "cuda -arch=sm_80"].map((other) => refusal(source, { ...ring, target: other }));
  for (const error of [...errors, fails("needs-hopper", source, { ...ring, target: undefined })])
    assert.deepEqual([error?.code, error?.line], ["needs-hopper", line]);
});

test("a fragment cannot pass from one role to another", () => {
  const text = changed("T.gemm(handed, b, c)", "T.gemm(handed, b, c); T.copy(most, C[:, 0])");
  assert.match(refusal(text, relay)?.message ?? "", /'most', which the threads of its role never write/);
});

test("work for several roles is refused where they may not all reach it", () => {
  for (const line of ["for _ in T.serial(T.get_warp_group_idx() + 1)", "if T.get_thread_binding() < 200"]) {
    const text = changed("T.copy(out, C)", `${line}: T.copy(out, C)`);
    const error = refusal(text, { target, kernel: "alternating", args: { numbered: false } });
    assert.deepEqual([error?.code, error?.line], ["divergent-collective", lineOf(text, line)]);
  }
});

test("registers change hands only if there are enough", () => {
  const options = { ...ring, args: { depth: 80, consumers: 2 } };
  assert.match(tilec.compile(source, options).code, /lower_registers<40>\(\)/);
  const greedy = tilec.compile(changed("T.inc_max_nreg(232)", "T.inc_max_nreg(240)"), options);
  assert.doesNotMatch(greedy.code, /setmaxnreg/);
  assert.ok(greedy.diagnostics.some(({ message }) => message.includes("numbers of registers are ignored")));
});
