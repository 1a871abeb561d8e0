import { warmGpu } from "../../backends/webgpu/device.ts";
import { decode } from "../../index.ts";
import { METHODS, type Timing, testPicture, timeEngines } from "../../tuning/timing.ts";
import type { OutputFormat } from "../../types.ts";
import type { Call } from "../call.ts";
import { openSource } from "../files.ts";
import { aligned, printResult, progressFor } from "../terminal.ts";

const DEFAULT_SIDE = 512;
const ENGINES = ["reference", "simd", "webgpu"] as const;
const JOBS_PER_FORMAT = 3;

export async function run(call: Call): Promise<void> {
  if (call.options.paper) return (await import("./paper.ts")).runPaper(call);
  const [input] = call.operands;
  const { format, threads } = call.options as { format?: OutputFormat; threads?: number };
  const image = input ? await decode(openSource(input)) : testPicture(DEFAULT_SIDE, DEFAULT_SIDE);
  const formats = format ? [format] : METHODS;
  const showProgress = progressFor(call);
  const timings: Timing[] = [];
  for await (const timing of timeEngines(image, formats, { threads })) {
    timings.push(timing);
    showProgress({ stage: "bench", fraction: timings.length / (JOBS_PER_FORMAT * formats.length) });
  }
  const { width, height } = image;
  const adapter = warmGpu()?.info;
  const title = `${width} x ${height}, warm, in ms. GPU: ${adapter && !adapter.software ? adapter.name : "none"}.`;
  const rows = timings.map(({ format, job, ms }) => [
    format,
    job,
    ...ENGINES.map((engine) => ms[engine]?.toFixed(2) ?? "-"),
  ]);
  printResult(call, { width, height, adapter, timings }, [title, ...aligned([["format", "job", ...ENGINES], ...rows])]);
}
