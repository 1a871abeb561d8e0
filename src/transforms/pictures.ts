// The transforms that can be drawn, for `blockwave transform` and the app.
import { toReportFields } from "../diagnostics.ts";
import type { Fields } from "../options/fields.ts";
import type { Image, Report } from "../types.ts";
import { CONTOURLET_OPTIONS, contourlet } from "./contourlet.ts";
import { DCT_OPTIONS, dct } from "./dct.ts";
import { drawBlocks, drawShelves, drawWavelets } from "./draw.ts";
import { DWT_OPTIONS, dwt } from "./dwt.ts";
import type { Grid } from "./grid.ts";

export interface Drawable {
  options: Fields;
  transform(grid: Grid, options: object): Promise<Report>;
  draw(image: Image, options: object): Promise<Image & Report>;
}

/** Rec. 601. */
const LUMA = [0.299, 0.587, 0.114];

/** Half the range of the samples. */
export const middleOf = ({ depth }: Pick<Image, "depth">): number => 2 ** (depth - 1);

/** Centred on zero. */
export function lumaOf({ width, height, channels, depth, data }: Image): Grid<Int16Array> {
  const luma = new Int16Array(width * height);
  const middle = middleOf({ depth });
  for (let index = 0, at = 0; index < luma.length; index++, at += channels) {
    const sample = channels > 2 ? LUMA[0] * data[at] + LUMA[1] * data[at + 1] + LUMA[2] * data[at + 2] : data[at];
    luma[index] = Math.round(sample) - middle;
  }
  return { width, height, data: luma };
}

function drawable<T extends Report>(
  options: Fields,
  transform: (grid: Grid, options: object) => Promise<T>,
  draw: (result: T) => Image,
): Drawable {
  return {
    options,
    transform,
    async draw(image, given) {
      const result = await transform(lumaOf(image), given);
      return { ...draw(result), backend: result.backend, ...toReportFields(result.diagnostics) };
    },
  };
}

export const DRAWABLES: Record<string, Drawable> = {
  dct: drawable(DCT_OPTIONS, dct, drawBlocks),
  dwt: drawable(DWT_OPTIONS, dwt, drawWavelets),
  contourlet: drawable(CONTOURLET_OPTIONS, contourlet, drawShelves),
};
