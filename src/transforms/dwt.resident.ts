// The wavelet on arrays that start or end on the caller's GPU.
import { type Slice, subSlice } from "../backends/webgpu/task.ts";
import { type Box, heightOf, resolutionBoxes, widthOf } from "../codecs/jpeg2000/box.ts";
import { analyzeOnGpu, MAX_SIDE, type Placed, placeWindows, synthesizeOnGpu } from "../codecs/jpeg2000/gpu/wavelet.ts";
import { SAMPLE_BYTES } from "../codecs/jpeg2000/work.ts";
import type { Job } from "../core/job.ts";
import { invalidOption } from "../errors.ts";
import type { Grid } from "./grid.ts";
import { type AnyGrid, type Extent, Residence } from "./resident.ts";

interface Wavelet {
  box: Box;
  reversible: boolean;
  /** For an array that is not on the GPU. */
  wordsOf(grid: Grid): Int32Array;
}

function sizeOf(box: Box): Extent {
  if (Math.max(widthOf(box), heightOf(box)) <= MAX_SIDE) return { width: widthOf(box), height: heightOf(box) };
  throw invalidOption(`An array that stays on the GPU has sides of at most ${MAX_SIDE}. Cut it into parts.`);
}

const sliceOf = (all: Slice, { offset }: Placed): Slice => subSlice(all, offset * SAMPLE_BYTES);

/** The subbands by resolution: LL alone, then HL, LH and HH of each level. */
export function analyzeInResidence(
  grid: AnyGrid,
  levels: number,
  { box, reversible, wordsOf }: Wavelet,
  job: Job,
): Promise<AnyGrid[][]> {
  return Residence.run(job, async (residence) => {
    const [source, target] = [await residence.bring(grid, undefined, wordsOf), residence.room(sizeOf(box))];
    const resolutions: AnyGrid[][] = [];
    for (const bands of analyzeOnGpu(residence.task, { source, box, levels, reversible, target, offset: 0 })) {
      const grids: AnyGrid[] = [];
      for (const band of bands)
        grids.push(
          await residence.give(sliceOf(target, band), sizeOf(band.box), reversible ? Int32Array : Float32Array),
        );
      resolutions.push(grids);
    }
    return resolutions;
  });
}

export function synthesizeInResidence(
  grids: AnyGrid[][],
  { box, reversible, wordsOf }: Wavelet,
  job: Job,
): Promise<AnyGrid> {
  return Residence.run(job, async (residence) => {
    const windows = resolutionBoxes(box, grids.length - 1);
    const { resolutions } = placeWindows(windows);
    const coefficients = residence.room(sizeOf(box));
    for (const [resolution, bands] of resolutions.entries()) {
      for (const [band, place] of bands.entries())
        await residence.bring(grids[resolution][band], sliceOf(coefficients, place), wordsOf);
    }
    const { slice } = synthesizeOnGpu(residence.task, coefficients, resolutions, windows, reversible);
    return residence.give(slice, sizeOf(box), reversible ? Int32Array : Float32Array);
  });
}
