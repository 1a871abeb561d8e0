// The wavelet transforms of JPEG 2000 (T.800 annex F) on plain arrays.
import * as v from "valibot";
import { areaOf, type Box, DETAILS, heightOf, resolutionBoxes, subband, widthOf } from "../codecs/jpeg2000/box.ts";
import { analyzePlane, type SampleArray, synthesizePlane } from "../codecs/jpeg2000/plane.ts";
import { runJob } from "../core/job.ts";
import { invalidOption } from "../errors.ts";
import { checkOptions } from "../options/check.ts";
import { choice, codeOnly, field, integer, type Values } from "../options/fields.ts";
import { COMMON_OPTIONS } from "../options/schema.ts";
import type { Report } from "../types.ts";
import { analyzeInResidence, synthesizeInResidence } from "./dwt.resident.ts";
import type { Grid, Pyramid } from "./grid.ts";
import {
  type AnyGrid,
  type AnyPyramid,
  checkAnyGrid,
  checkResidence,
  type GpuGrid,
  type GpuPyramid,
  type OnGpu,
  RESIDENCE,
  staysOnGpu,
} from "./resident.ts";

const coordinate = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(2 ** 31));
const origin = codeOnly<{ x: number; y: number }>(
  v.strictObject({ x: coordinate, y: coordinate }),
  "{ x, y }, whole numbers from 0",
);

export const DWT_OPTIONS = {
  wavelet: field(choice(["5-3", "9-7"]), { help: "The reversible or the irreversible filters.", default: "9-7" }),
  levels: field(integer(0, 32), { help: "Wavelet levels.", default: 5 }),
  origin: field(origin, { help: "The coordinates of the first sample. Even coordinates are lowpass." }),
  ...RESIDENCE,
  ...COMMON_OPTIONS,
};
export type DwtOptions = Values<typeof DWT_OPTIONS>;

/** Integers for 5/3, floats for 9/7. */
export type Samples = Int32Array | Float32Array;
export type DwtSettings = Required<Pick<DwtOptions, "wavelet" | "levels" | "origin">>;

/** Within these, no sum of the 5/3 lifting leaves 32 bits: one for a picture, one for the subbands that it gives. */
const MAX_SAMPLE = 2 ** 24;
const MAX_COEFFICIENT = 2 ** 28;

function wordsOf({ data }: Grid, reversible: boolean, limit: number, name: string): Int32Array {
  if (!reversible) {
    const floats = data instanceof Float32Array ? data : Float32Array.from(data);
    return new Int32Array(floats.buffer, floats.byteOffset, floats.length);
  }
  const words = data instanceof Int32Array ? data : new Int32Array(data);
  for (let index = 0; index < words.length; index++) {
    const word = words[index];
    if (word > limit || word < -limit || (words !== data && word !== data[index]))
      throw invalidOption(
        `${name} must hold whole numbers within ±${limit} for 5-3, but value ${index} is ${data[index]}.`,
      );
  }
  return words;
}

function gridOf({ box, words }: SampleArray, reversible: boolean): Grid<Samples> {
  return { width: widthOf(box), height: heightOf(box), data: reversible ? words : new Float32Array(words.buffer) };
}

const boxAt = ({ x, y }: DwtSettings["origin"], width: number, height: number): Box => ({
  x0: x,
  y0: y,
  x1: x + width,
  y1: y + height,
});

/**
 * Each scale has HL, LH and HH. A subband can be empty, as the highpass of a single row is.
 * @example const { lowpass, scales } = await dwt(grid, { wavelet: "5-3", levels: 3 });
 */
export function dwt(grid: AnyGrid, options: DwtOptions & OnGpu): Promise<GpuPyramid & DwtSettings & Report>;
export function dwt(grid: AnyGrid, options?: DwtOptions): Promise<Pyramid<Samples> & DwtSettings & Report>;
export async function dwt(grid: AnyGrid, options?: DwtOptions): Promise<AnyPyramid & DwtSettings & Report> {
  const checked = checkResidence(DWT_OPTIONS, options);
  const { wavelet = "9-7", levels = 5, origin = { x: 0, y: 0 } } = checked;
  const reversible = wavelet === "5-3";
  checkAnyGrid(grid, checked);
  return runJob(checked, async (job) => {
    job.requirePixels("array", grid.width, grid.height);
    const box = boxAt(origin, grid.width, grid.height);
    const words = (own: Grid): Int32Array => wordsOf(own, reversible, MAX_SAMPLE, "The array");
    const [[lowpass], ...scales] = staysOnGpu(checked, [grid])
      ? await analyzeInResidence(grid, levels, { box, reversible, wordsOf: words }, job)
      : (await analyzePlane({ box, words: words(grid as Grid) }, levels, reversible, job)).map((bands) =>
          bands.map((band) => gridOf(band, reversible)),
        );
    return { lowpass, scales, wavelet, levels, origin, ...job.report() };
  });
}

/**
 * The inverse of `dwt`. The wavelet and the origin are the pyramid's, unless the options give them.
 * Where neither names a wavelet, it is 5-3 for an Int32Array, as `dwt` gives, and otherwise 9-7.
 * @example const { data } = await idwt(await dwt(grid, { wavelet: "5-3" }));
 */
export function idwt(
  pyramid: AnyPyramid & Partial<DwtSettings>,
  options: DwtOptions & OnGpu,
): Promise<GpuGrid & DwtSettings & Report>;
export function idwt(
  pyramid: AnyPyramid & Partial<DwtSettings>,
  options?: DwtOptions,
): Promise<Grid<Samples> & DwtSettings & Report>;
export async function idwt(
  pyramid: AnyPyramid & Partial<DwtSettings>,
  options?: DwtOptions,
): Promise<AnyGrid & DwtSettings & Report> {
  const { lowpass, scales } = pyramid ?? {};
  if (!Array.isArray(scales) || !scales.every((bands) => Array.isArray(bands) && bands.length === DETAILS.length))
    throw invalidOption("The pyramid must be { lowpass, scales }, with the subbands HL, LH and HH in each scale.");
  const own = checkOptions(DWT_OPTIONS, { wavelet: pyramid.wavelet, origin: pyramid.origin, levels: scales.length });
  const checked = { ...own, ...checkResidence(DWT_OPTIONS, options) };
  const {
    wavelet = (lowpass as Grid)?.data instanceof Int32Array ? "5-3" : "9-7",
    levels = scales.length,
    origin = { x: 0, y: 0 },
  } = checked;
  if (levels !== scales.length)
    throw invalidOption(`levels is ${levels}, but the pyramid has ${scales.length} scales.`);
  const reversible = wavelet === "5-3";
  const grids = [[lowpass], ...scales];
  const nameOf = (resolution: number, band: number): string =>
    resolution === 0 ? "lowpass" : `scales[${resolution - 1}][${band}]`;
  for (const [resolution, bands] of grids.entries()) {
    for (const [band, grid] of bands.entries()) checkAnyGrid(grid, checked, nameOf(resolution, band), 0);
  }
  const [across, down] = scales[levels - 1] ?? [];
  const box =
    levels > 0
      ? boxAt(origin, across.width + down.width, across.height + down.height)
      : boxAt(origin, lowpass.width, lowpass.height);
  if (areaOf(box) === 0) throw invalidOption("The pyramid is empty.");

  return runJob(checked, async (job) => {
    job.requirePixels("array", widthOf(box), heightOf(box));
    const resolutions = resolutionBoxes(box, levels).map((whole, resolution) =>
      grids[resolution].map((grid, band) => {
        const [own, name] = [resolution === 0 ? whole : subband(whole, DETAILS[band]), nameOf(resolution, band)];
        if (grid.width !== widthOf(own) || grid.height !== heightOf(own))
          throw invalidOption(
            `${name} must be ${widthOf(own)} x ${heightOf(own)} to fit the finest scale, not ${grid.width} x ${grid.height}.`,
          );
        return { own, grid, name };
      }),
    );
    const words = (own: Grid, name = "A subband"): Int32Array => wordsOf(own, reversible, MAX_COEFFICIENT, name);
    const planes = (): SampleArray[][] =>
      resolutions.map((bands) => bands.map(({ own, grid, name }) => ({ box: own, words: words(grid as Grid, name) })));
    const picture = staysOnGpu(checked, grids.flat())
      ? await synthesizeInResidence(grids, { box, reversible, wordsOf: words }, job)
      : gridOf(await synthesizePlane(planes(), box, reversible, job), reversible);
    return { ...picture, wavelet, levels, origin, ...job.report() };
  });
}
