// PSNR, the largest error, and SSIM with an 11 x 11 Gaussian window, each over all channels; and on request SSIMULACRA 2.
// Where either picture is fully transparent, both count as black, since no one sees that colour.

import { SSIM_SCRATCH_BYTES, WINDOW, WINDOWS_ACROSS, WINDOWS_DOWN } from "#kernels/pixels";
import { footprints, move, view } from "../../backends/wasm/heap.ts";
import type { GpuTask } from "../../backends/webgpu/task.ts";
import type { Job } from "../../core/job.ts";
import type { Node } from "../../core/node.ts";
import { hasAlpha, RowCursor, type Rows, rasterBytes, rowBytes } from "../../core/rows.ts";
import { fitsGpu } from "../../core/surface.ts";
import { withSurface } from "../../core/transfer.ts";
import type { Scope } from "../../memory/arena.ts";
import { type Pace, sumNeeds, timeFor } from "../../memory/need.ts";
import type { Shape } from "../../types.ts";
import { Scorer } from "./perceptual.ts";
import { comparisonOf, type Metrics, type Totals, windowsAlong, windowWeights } from "./window.ts";

const PACE: Pace = { sample: 20, row: 1000 };
const USUAL_PACE = { plain: { sample: 8 }, perceptual: { sample: 18 } };
/** A wider picture's tiles would have no room for the rows round a band that its score needs. */
const MAX_SCORED_GPU_WIDTH = 32768;
/** Of each picture, for its windows' first rows. Very wide pictures get fewer rows at a time. */
const BATCH_BYTES = 2 ** 20;
/** The squared error, the largest error and the sum of SSIM. */
const TOTALS = 3;

const batchRows = (shape: Shape): number =>
  Math.min(WINDOWS_DOWN, windowsAlong(shape.height), Math.ceil(BATCH_BYTES / rowBytes(shape)));

function blocksFor(shape: Shape): number[] {
  const batch = Math.min(shape.height, batchRows(shape) + WINDOW - 1) * rowBytes(shape);
  return [batch, batch, SSIM_SCRATCH_BYTES, TOTALS * 8, WINDOW * 4, WINDOW * 4];
}

async function measureOnCpu(
  pictures: Rows[],
  shape: Shape,
  backdrops: number[] | undefined,
  job: Job,
  scope: Scope,
): Promise<Totals> {
  const scorer = backdrops && (await Scorer.open([shape, shape], backdrops, job, scope));
  const kernels = await job.kernels("pixels");
  const { width, height, channels, depth } = shape;
  const [a, b, scratch, totals, weightsAcross, weightsDown] = blocksFor(shape).map((bytes) => scope.alloc(bytes));
  const [across, down] = [Math.min(WINDOW, width), Math.min(WINDOW, height)];
  view.f32(weightsAcross, across).set(windowWeights(width));
  view.f32(weightsDown, down).set(windowWeights(height));
  const stride = rowBytes(shape);
  const windows = { count: 0, rows: 0, stride, channels, depth, across, down, weightsAcross, weightsDown };
  const cursors = pictures.map((rows) => new RowCursor(rows));

  // A batch starts with the rows that the last one's windows did not start on.
  for (let y = 0, kept = 0; y < windowsAlong(height); y += windows.rows, kept = down - 1) {
    for (const batch of [a, b]) move(batch, batch + windows.rows * stride, kept * stride);
    windows.rows = Math.min(batchRows(shape), windowsAlong(height) - y);
    const fresh = windows.rows + down - 1 - kept;
    await cursors[0].copyTo(a + kept * stride, stride, fresh);
    await cursors[1].copyTo(b + kept * stride, stride, fresh);
    for (let row = kept; row < kept + fresh; row++) scorer?.addRows(a + row * stride, b + row * stride);
    if (hasAlpha(shape)) kernels.clearHidden(a + kept * stride, b + kept * stride, fresh * width, shape);
    kernels.addErrors(totals, a + kept * stride, b + kept * stride, fresh * width * channels, depth);
    for (let first = 0; first < windowsAlong(width) * channels; first += WINDOWS_ACROSS) {
      const offset = first * (depth > 8 ? 2 : 1);
      windows.count = Math.min(WINDOWS_ACROSS, windowsAlong(width) * channels - first);
      kernels.addSsim(totals + 16, a + offset, b + offset, scratch, windows);
    }
    await job.checkpoint("compare", y / height);
  }
  const [squaredError, maxError, ssim] = view.f64(totals, TOTALS);
  return { squaredError, maxError, ssim, ssimulacra2: scorer?.score };
}

/** Compares two inputs of `shape`. With `backdrops`, it scores them too. */
export function measureNode(inputs: Node[], shape: Shape, backdrops?: number[]): Node<Metrics> {
  const cost = {
    kernel: backdrops ? "perceptual.compare" : "pixels.compare",
    simdMs: timeFor(shape, USUAL_PACE[backdrops ? "perceptual" : "plain"]),
    transferBytes: 0,
    takesBytes: rasterBytes(shape),
  };
  return {
    inputs,
    gpuCost: () => (fitsGpu(shape) && (!backdrops || shape.width <= MAX_SCORED_GPU_WIDTH) ? cost : undefined),
    need: () =>
      sumNeeds([
        { heap: footprints(blocksFor(shape)), cpuMs: timeFor(shape, PACE) },
        backdrops ? Scorer.need(shape, backdrops) : {},
      ]),
    async open(job, scope) {
      const pictures = [await inputs[0].open(job, scope), await inputs[1].open(job, scope)];
      if (!this.onGpu) return comparisonOf(await measureOnCpu(pictures, shape, backdrops, job, scope), shape);
      const [a, b] = [await withSurface(pictures[0], scope), await withSurface(pictures[1], scope)];
      const { measureOnGpu } = await import("./measure.gpu.ts");
      const onGpu = async (task: GpuTask): Promise<Totals> =>
        measureOnGpu(task, [await a.surface(task), await b.surface(task)], backdrops, job);
      return comparisonOf(
        await job.tryGpu(
          () => job.onGpu(onGpu),
          () => measureOnCpu([a, b], shape, backdrops, job, scope),
        ),
        shape,
      );
    },
  };
}
