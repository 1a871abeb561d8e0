// How backend "auto" chooses between the GPU and SIMD.
import { findGpu, type Gpu, warmGpu } from "./device.ts";

/** An estimate of all the work that one job gives to one kernel. */
export interface Cost {
  /** Such as "vq.nearest". */
  kernel: string;
  /** The time that SIMD takes on one core of a current desktop. */
  simdMs: number;
  /** Bytes up and down. */
  transferBytes: number;
  /** For a step that takes a surface, or gives one: those pixels, which cross the bus only at the ends of a run of such steps. */
  takesBytes?: number;
  givesBytes?: number;
  /** Read-backs, if more than one. */
  roundTrips?: number;
  /** For a step whose transfers always outweigh it, so that "auto" never picks the GPU. */
  isOnlyOnRequest?: boolean;
}

/** Opening a device and compiling a job's shaders. */
const START_UP_MS = 500;
const ASSUMED_BYTES_PER_MS = 2e6;

/** What jobs would have saved so far. A batch of small jobs opens the GPU once that would have paid for itself. */
let foregoneMs = 0;

function isFaster(gpu: Gpu, cost: Cost): boolean {
  const { crossoverMs, roundTripMs, transferBytesPerMs } = gpu.tuning;
  const overheadMs = roundTripMs * (cost.roundTrips ?? 1) + cost.transferBytes / transferBytesPerMs;
  return cost.simdMs > (crossoverMs[cost.kernel] ?? overheadMs);
}

/** The GPU, if a real one does this work sooner than SIMD, start-up included. */
export async function chooseGpu(cost: Cost): Promise<Gpu | undefined> {
  if (!warmGpu()) {
    foregoneMs += Math.max(0, cost.simdMs - cost.transferBytes / ASSUMED_BYTES_PER_MS);
    if (foregoneMs < START_UP_MS) return undefined;
    foregoneMs = 0;
  }
  const gpu = await findGpu();
  return gpu && !gpu.info.software && isFaster(gpu, cost) ? gpu : undefined;
}
