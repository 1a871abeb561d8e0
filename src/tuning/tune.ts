// Measures a GPU: how best to upload, the best workgroup sizes, and the size of job at which it overtakes SIMD.
import type { Gpu } from "../backends/webgpu/device.ts";
import { defaultTuning, GROUP_SIZES, type Tuning } from "../backends/webgpu/profile.ts";
import { subSlice } from "../backends/webgpu/task.ts";
import { runJob } from "../core/job.ts";
import { encode } from "../index.ts";
import type { EncodeOptions } from "../options/schema.ts";
import { decodeImage } from "../pipeline/decode.ts";
import { encodePicture } from "../pipeline/encode.ts";
import { openPicture } from "../pipeline/picture.ts";
import type { Backend, Image, Progress } from "../types.ts";
import { testPicture, timed as timedFor } from "./timing.ts";

const TRANSFER_BYTES = 16 * 2 ** 20;
const SMALLEST_SIDE = 64;
/** Pictures stop growing once SIMD takes this long, or this many times as long as the GPU. */
const LONGEST_MS = 150;
const CLEAR_WIN = 2;
/** How long each thing is timed. */
const PATIENCE_MS = 80;
/** Stands for "never", in a form that JSON can hold. */
const NEVER_MS = 1e12;

const timed = (work: () => Promise<unknown>): Promise<number> => timedFor(work, PATIENCE_MS);

/** It encodes pixels, unless it `decodes` the file that that gives, or `recodes` it. */
type Workload = { options: EncodeOptions; decodes?: boolean; recodes?: boolean };
const WORKLOADS: Workload[] = [
  { options: { format: "jpeg" } },
  { options: { format: "jpeg" }, decodes: true },
  { options: { format: "jpeg" }, recodes: true },
  { options: { format: "jpeg", progressive: true } },
  { options: { format: "jpeg2000" } },
  { options: { format: "jpeg2000" }, decodes: true },
  { options: { format: "htj2k", lossless: true } },
  { options: { format: "htj2k", lossless: true }, decodes: true },
  { options: { format: "vq" } },
  { options: { format: "fractal" } },
  { options: { format: "contourlet" } },
  { options: { format: "contourlet" }, decodes: true },
];

/** Returns a function that runs the workload and gives the estimated SIMD time of each kernel that it used. */
async function prepare(
  { options, decodes, recodes }: Workload,
  image: Image,
): Promise<(backend: Backend) => Promise<[string, number][]>> {
  const picture = decodes || recodes ? (await encode(image, { ...options, backend: "simd" })).bytes : image;
  return (backend) =>
    runJob({ backend }, async (job) => {
      const reader = await openPicture(picture, job);
      await (decodes ? decodeImage(reader, {}, job) : encodePicture(reader, options, job));
      return [...job.costs].map(([kernel, { simdMs }]) => [kernel, simdMs]);
    });
}

/** Leaves the fastest of `choices` applied, and returns its time. */
async function pickFastest<T>(
  choices: readonly T[],
  apply: (choice: T) => void,
  work: () => Promise<unknown>,
): Promise<number> {
  const times: number[] = [];
  for (const choice of choices) {
    apply(choice);
    times.push(await timed(work));
  }
  apply(choices[times.indexOf(Math.min(...times))]);
  return Math.min(...times);
}

async function tuneTransfers({ tuning }: Gpu): Promise<void> {
  const transfer = (bytes: Uint8Array) => () =>
    runJob({}, (job) =>
      job.onGpu(async (task) => task.read(subSlice(await task.upload(bytes), 0, 4), () => undefined)),
    );
  tuning.roundTripMs = await timed(transfer(new Uint8Array(4)));
  const ms = await pickFastest(
    ["queue", "mapped"] as const,
    (upload) => Object.assign(tuning, { upload }),
    transfer(new Uint8Array(TRANSFER_BYTES).fill(1)),
  );
  tuning.transferBytesPerMs = Math.round(TRANSFER_BYTES / ms);
}

async function tuneWorkload(gpu: Gpu, workload: Workload, maxSide: number): Promise<void> {
  const { groupSizes, crossoverMs } = gpu.tuning;
  const crossovers = new Map<string, number>();
  const lastLoss = new Map<string, number>();
  let run: Awaited<ReturnType<typeof prepare>> | undefined;
  for (let side = Math.min(SMALLEST_SIDE, maxSide), isSettled = false; side <= maxSide && !isSettled; side *= 2) {
    const current = await prepare(workload, testPicture(side, side));
    run = current;
    gpu.tunable.clear();
    const simdMs = await timed(() => current("simd"));
    const gpuMs = await timed(() => current("webgpu"));
    const gpuWins = gpuMs < simdMs;
    isSettled = simdMs > LONGEST_MS || simdMs > CLEAR_WIN * gpuMs;
    for (const [kernel, estimate] of await current("webgpu")) {
      // The crossover lies between the last size that lost and the next that won.
      if (gpuWins && lastLoss.has(kernel))
        crossovers.set(kernel, Math.sqrt(estimate * (lastLoss.get(kernel) as number)));
      else if (!gpuWins || !crossovers.has(kernel)) crossovers.set(kernel, gpuWins ? 0 : NEVER_MS);
      if (gpuWins) lastLoss.delete(kernel);
      else lastLoss.set(kernel, estimate);
    }
  }
  for (const [kernel, ms] of crossovers) crossoverMs[kernel] ??= ms;
  for (const kernel of [...gpu.tunable].filter((name) => !(name in groupSizes))) {
    await pickFastest(
      GROUP_SIZES,
      (size) => Object.assign(groupSizes, { [kernel]: size }),
      async () => run?.("webgpu"),
    );
  }
}

/** Sets and returns the GPU's tuning. Test pictures go up to `maxSide` pixels a side. */
export async function tune(gpu: Gpu, maxSide: number, onProgress?: (progress: Progress) => void): Promise<Tuning> {
  gpu.tuning = defaultTuning(gpu.info);
  await tuneTransfers(gpu);
  for (const [index, workload] of WORKLOADS.entries()) {
    onProgress?.({ stage: `tune ${workload.options.format}`, fraction: index / WORKLOADS.length });
    await tuneWorkload(gpu, workload, maxSide);
  }
  return gpu.tuning;
}
