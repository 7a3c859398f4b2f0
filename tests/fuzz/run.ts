// Builds and runs one fuzzer, after `npm run build`. It needs clang with libFuzzer, named by CC if not `clang`.
// It stops at the first finding, or after 20 minutes. The corpus and the findings stay in build/fuzz.
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cjson } from "../../js/scripts/tools.ts";
import { root } from "../support/index.ts";
import { wrongCall } from "../support/script.ts";
import { SEEDS } from "./seeds.ts";

function run(command: string, ...args: string[]): void {
  const { status, error } = spawnSync(command, args, {
    stdio: "inherit",
    env: { CC: "clang", ...process.env },
  });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

const [name, ...options] = process.argv.slice(2);
if (!Object.hasOwn(SEEDS, name))
  wrongCall(`usage: tsx tests/fuzz/run.ts ${Object.keys(SEEDS).join("|")} [LIBFUZZER_OPTION]...`);

const build = join(root, "build/fuzz");
run("cmake", "-S", import.meta.dirname, "-B", build, `-DCJSON_SOURCE_DIR=${await cjson()}`);
run("cmake", "--build", build, "--target", `fuzz-${name}`);

const corpus = join(build, `corpus-${name}`);
mkdirSync(corpus, { recursive: true });
(await SEEDS[name]()).forEach((seed, i) => writeFileSync(join(corpus, `seed-${i}`), seed));

// The instrumented build is many times slower than the one that ships, hence the long time-out.
const limits = ["-max_total_time=1200", "-timeout=30", "-max_len=8192"];
run(join(build, `fuzz-${name}`), ...limits, `-artifact_prefix=${build}/${name}-`, ...options, corpus);
