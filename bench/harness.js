// Timing and tables for the benchmarks. It runs under Node and Deno.
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { findGpu } from "../dist/backends/webgpu/device.js";
import { SHARED } from "../test/support/files.js";

/** A suite that lacks its data or a peer's tool ends with a line that says so. */
process.on("uncaughtException", (error) => {
  const isData = [SHARED, process.env.BLOCKWAVE_DATA].some((folder) => folder && `${error.message}`.includes(folder));
  const tool = /spawn(?:Sync)? (\S+) ENOENT/.exec(`${error.message}`)?.[1];
  if (!(isData && !existsSync(join(SHARED, "corpus"))) && !tool) {
    console.error(error);
    process.exit(1);
  }
  const lack = tool ? `the program ${tool}` : `the corpus, in ${SHARED} or BLOCKWAVE_SHARED`;
  console.log(`Skipping the rest of ${basename(process.argv[1], ".js")}, which needs ${lack}.`);
  process.exit(0);
});

/** A corpus file, or its copy in the folder BLOCKWAVE_DATA on a host that lacks the corpus. */
export function corpusPath(path) {
  const copies = process.env.BLOCKWAVE_DATA;
  return copies ? join(copies, basename(path)) : join(SHARED, "corpus", path);
}

export const corpus = (path) => new Uint8Array(readFileSync(corpusPath(path)));

export const CLOCKS = {
  /** All threads of this process, so that other programs on the machine matter little. */
  cpu: () => (process.cpuUsage().user + process.cpuUsage().system) / 1000,
  wall: () => performance.now(),
};

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Warms each of `jobs` (name to function), then runs them in turn. Returns name to median milliseconds. */
export async function race(jobs, { rounds = 11, warmUps = 3, clock = "cpu" } = {}) {
  const times = Object.fromEntries(Object.keys(jobs).map((name) => [name, []]));
  for (let round = -warmUps; round < rounds; round++) {
    for (const [name, job] of Object.entries(jobs)) {
      const start = CLOCKS[clock]();
      await job();
      if (round >= 0) times[name].push(CLOCKS[clock]() - start);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

/** The GPU, unless there is none or only a software adapter, whose times mean nothing. */
export async function realGpu() {
  const gpu = await findGpu();
  if (gpu && (!gpu.info.software || process.env.BLOCKWAVE_BENCH_SOFTWARE)) return gpu;
  console.log("No hardware GPU: skipping the GPU benchmark.");
  return undefined;
}

/** Median milliseconds of `job`: `host` from call to result, `kernel` in all shaders, `kernels` by entry point. */
export async function gpuTimes(gpu, job, { rounds = 11, warmUps = 3 } = {}) {
  const { host } = await race({ host: job }, { rounds, warmUps, clock: "wall" });
  const runs = [];
  for (let round = 0; round < rounds; round++) {
    gpu.timings = new Map();
    await job();
    runs.push(gpu.timings);
  }
  gpu.timings = undefined;
  const kernels = Object.fromEntries(
    [...runs[0].keys()].map((name) => [name, median(runs.map((run) => run.get(name)))]),
  );
  return { host, kernel: Object.values(kernels).reduce((sum, ms) => sum + ms, 0), kernels };
}

/** Prints `rows`, objects with the same keys, as a Markdown table. */
export function table(title, rows) {
  const cell = (value) =>
    typeof value === "number" && !Number.isInteger(value)
      ? Number(value.toPrecision(value < 100 ? 3 : 4))
      : (value ?? "");
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const lines = [columns, columns.map(() => "---"), ...rows.map((row) => columns.map((name) => cell(row[name])))];
  console.log(`\n### ${title}\n\n${lines.map((line) => `| ${line.join(" | ")} |`).join("\n")}`);
}
