// The totals of measure.ts, from two surfaces. Only a few numbers for each workgroup come back.
import { WINDOW } from "#kernels/pixels";
import { measureTiles } from "#shaders/pixels/metrics";
import { type GpuTask, type Slice, subSlice } from "../../backends/webgpu/task.ts";
import { roundUp } from "../../core/bytes.ts";
import type { Job } from "../../core/job.ts";
import { bandsOf, newTile, partOf, type Surface, type Tile, tileBindings, wholeOf } from "../../core/surface.ts";
import type { Rect, Shape } from "../../types.ts";
import { BAND_MARGIN, BAND_STEP, GpuScorer } from "./perceptual.gpu.ts";
import { lightCurve, MAX_SCALES, scoreOf, TERMS } from "./score.ts";
import { type Totals, windowWeights } from "./window.ts";

/** SIDE of metrics.wgsl, and the size of its `Sums`. */
const SIDE = 16;
const SUMS_BYTES = 16;

/** With a score, rows go up in strips of about this many pixels, and the GPU measures one while the next is copied. */
const STRIP_PIXELS = 2_500_000;
/** Rows of a tile that are a multiple of this start on a boundary that can be bound. */
const ROW_STEP = 2 * BAND_STEP;
const BINDING_ALIGNMENT = 256;

function addSums(totals: Totals, bytes: Uint8Array): void {
  const words = new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  const floats = new Float32Array(bytes.buffer, bytes.byteOffset, words.length);
  let { ssim, squaredError, maxError } = totals;
  for (let at = 0; at < words.length; at += SUMS_BYTES / 4) {
    ssim += floats[at];
    squaredError += words[at + 1] + 65536 * words[at + 2];
    maxError = Math.max(maxError, words[at + 3]);
  }
  Object.assign(totals, { ssim, squaredError, maxError });
}

/** Measures the pixels and the windows that start in `part` of the tiles of `rect`. */
function measurePart(task: GpuTask, shape: Shape, tiles: Tile[], rect: Rect, part: Rect, sums: Slice): void {
  const [across, down] = [windowWeights(shape.width), windowWeights(shape.height)];
  const weights = Array.from({ length: WINDOW }, (_, tap) => [across[tap] ?? 0, down[tap] ?? 0]);
  const windows = { counted: [part.width, part.height], taps: [across.length, down.length], weights };
  const above = part.y - rect.y;
  const [first, second] = tiles.map((tile) => ({
    ...tile,
    pixels: subSlice(tile.pixels, (above * tile.pixels.size) / rect.height),
  }));
  const bindings = tileBindings(first, shape, first, shape, { ...rect, height: rect.height - above });
  task.dispatch(measureTiles, { ...bindings, windows, others: second.pixels, sums }, [
    Math.ceil(part.width / SIDE),
    Math.ceil(part.height / SIDE),
  ]);
}

/** With `backdrops`, it scores them too. */
export async function measureOnGpu(
  task: GpuTask,
  pictures: Surface[],
  backdrops: number[] | undefined,
  job: Job,
): Promise<Totals> {
  const [shape] = pictures;
  const { width, height } = shape;
  const totals = { squaredError: 0, maxError: 0, ssim: 0 };
  const curve = backdrops && (await task.upload(lightCurve()));
  const passes = (backdrops ?? []).map((backdrop) => ({ backdrop, sums: new Float64Array(MAX_SCALES * TERMS) }));
  const [above, below] = backdrops ? [BAND_MARGIN, BAND_MARGIN] : [0, WINDOW - 1];
  const room = Math.max(1, task.gpu.tilePixels / width - above - below);
  const bandRows = backdrops ? roundUp(Math.max(1, room - ROW_STEP), ROW_STEP) : Math.floor(room);
  const partRows = backdrops
    ? roundUp(Math.min(STRIP_PIXELS, task.gpu.tilePixels / 4) / width, ROW_STEP)
    : Math.min(height, bandRows);
  const partBytes = roundUp(
    Math.ceil(width / SIDE) * Math.ceil(Math.min(height, partRows) / SIDE) * SUMS_BYTES,
    BINDING_ALIGNMENT,
  );
  for (const band of bandsOf(wholeOf(shape), bandRows)) {
    const [top, bottom] = [Math.max(0, band.y - above), Math.min(height, band.y + band.height + below)];
    const rect = { ...band, y: top, height: bottom - top };
    const tiles = pictures.map(() => newTile(task, shape, rect));
    const pixels = tiles.map((tile) => tile.pixels);
    const scorers = passes.map(
      ({ backdrop }) => new GpuScorer(task, { ...shape, backdrop, curve: curve as Slice }, pixels, rect, band),
    );
    const parts = [...bandsOf(band, partRows)];
    const sums = task.zeroed(parts.length * partBytes);
    let painted = top;
    for (const [index, part] of parts.entries()) {
      const end = index === parts.length - 1 ? bottom : Math.min(bottom, part.y + part.height + WINDOW - 1);
      const strip = { ...band, y: painted, height: end - painted };
      if (end > painted) {
        for (const [which, picture] of pictures.entries())
          await picture.paint(strip, partOf(tiles[which], rect, strip));
        for (const scorer of scorers) scorer.advance(end - top);
      }
      painted = end;
      measurePart(task, shape, tiles, rect, part, subSlice(sums, index * partBytes, partBytes));
      if (index < parts.length - 1) task.send();
    }
    for (const [index, scorer] of scorers.entries()) await scorer.addTo(passes[index].sums);
    for (const slice of [...pixels, sums]) task.free(slice);
    await task.read(sums, (bytes) => addSums(totals, bytes));
    await job.checkpoint("compare", (band.y + band.height) / height);
  }
  return { ...totals, ssimulacra2: backdrops && Math.min(...passes.map(({ sums }) => scoreOf(sums, shape))) };
}
