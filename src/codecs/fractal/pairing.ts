// Tests ranges against domains on the job's back end. Each run of ranges meets one window of the domains.
import { BEST_BYTES, type Gathered, type Runs, TERM_BYTES } from "#kernels/fractal";
import { merge, pair } from "#shaders/fractal/pair";
import type { Cost } from "../../backends/webgpu/choice.ts";
import type { GpuTask, Slice } from "../../backends/webgpu/task.ts";
import { inWorkspace } from "../../bwv/workspace.ts";
import { clamp } from "../../core/bytes.ts";
import type { Job } from "../../core/job.ts";
import { type Argument, type Span, spread } from "../../core/spread.ts";
import { pairingMs } from "./settings.ts";

/** As in shaders/fractal/pair.wgsl. */
export const RUN = 64;
const CALL_MS = 4;
/** Windows are sliced until a dispatch has about this many groups, but no slice gets fewer domains than the minimum. */
const WANTED_GROUPS = 8192;
const MIN_SLICE = 256;

export function blockBytes(side: number): number {
  return Math.max(16, side ** 2);
}

export interface Pairings {
  ranges: Gathered;
  /** For each run, its first domain and the one after its last. */
  windows: Int32Array;
  /** Where each range's best gain and domain go. */
  best: number;
  progress: { stage: string; from: number; to: number };
}

export type Test = (pairings: Pairings) => Promise<void>;

const read = (address: number, bytes: number): Span => ({ address, bytes, access: "read" });

function cpuTest(job: Job, domains: Gathered): Test {
  const { side } = domains;
  const pitch = blockBytes(side);
  const pool = [read(domains.samples, domains.count * pitch), read(domains.terms, domains.count * TERM_BYTES)];
  return ({ ranges, windows, best, progress }) =>
    inWorkspace(job, async (space) => {
      const table = space.put(windows);
      const runs = windows.length / 2;
      const calls: Argument[][] = [];
      let simdMs = 0;
      for (let run = 0, end = 0; run < runs; run = end) {
        let callMs = 0;
        for (; end < runs && callMs < CALL_MS; end++)
          callMs += pairingMs(RUN * (windows[2 * end + 1] - windows[2 * end]), side);
        simdMs += callMs;
        const first = run * RUN;
        const count = Math.min(end * RUN, ranges.count) - first;
        calls.push([
          { address: best + first * BEST_BYTES, bytes: count * BEST_BYTES, access: "write" },
          read(ranges.samples + first * pitch, count * pitch),
          read(ranges.terms + first * TERM_BYTES, count * TERM_BYTES),
          ...pool,
          read(table + 8 * run, 8 * (end - run)),
          { count, runLength: RUN, size: side ** 2 } satisfies Runs,
        ]);
      }
      await spread(job, { module: "fractal", kernel: "pairRuns", calls, simdMs, progress });
    });
}

async function upload(task: GpuTask, { samples, terms, count, side }: Gathered): Promise<Slice[]> {
  return [
    await task.upload({ address: samples, bytes: count * blockBytes(side) }),
    await task.upload({ address: terms, bytes: count * TERM_BYTES }),
  ];
}

async function gpuTest(job: Job, task: GpuTask, domains: Gathered): Promise<Test> {
  const constants = { SIZE: domains.side ** 2 };
  const pool = await upload(task, domains);
  return async ({ ranges, windows, best, progress }) => {
    const runs = windows.length / 2;
    let widest = 0;
    for (let run = 0; run < runs; run++) widest = Math.max(widest, windows[2 * run + 1] - windows[2 * run]);
    const slices = clamp(Math.ceil(widest / MIN_SLICE), 1, Math.ceil(WANTED_GROUPS / runs));
    const pairing = { ranges: ranges.count, slices };
    const found = task.buffer(slices * ranges.count * BEST_BYTES);
    const [blocks, table] = [await upload(task, ranges), await task.upload(windows)];
    const samples = { ranges: blocks[0], rangeTerms: blocks[1], domains: pool[0], domainTerms: pool[1] };
    task.dispatch(pair, { pairing, best: found, ...samples, windows: table }, [runs, slices], constants);
    if (slices > 1) task.dispatch(merge, { pairing, best: found }, [runs], constants);
    for (const slice of [...blocks, table]) task.free(slice);
    await task.readInto(best, found, ranges.count * BEST_BYTES);
    task.free(found);
    await job.checkpoint(progress.stage, progress.to);
  };
}

/** Lends `work` a test against `domains`, which go to the GPU only once. If the GPU fails, `work` starts again. */
export function withDomains(
  job: Job,
  cost: Cost,
  domains: Gathered,
  work: (test: Test) => Promise<void>,
): Promise<void> {
  return job.accelerate(
    cost,
    async (task) => work(await gpuTest(job, task, domains)),
    () => work(cpuTest(job, domains)),
  );
}
