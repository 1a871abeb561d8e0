// The contourlet transform of Do and Vetterli on plain arrays, with the numbers of Do's Contourlet Toolbox.

import { subSlice } from "../backends/webgpu/task.ts";
import type { Size } from "../bwv/planes.ts";
import type { Settings } from "../codecs/contourlet/filters.ts";
import { floatsOf } from "../codecs/contourlet/gains.ts";
import { CONTOURLET } from "../codecs/contourlet/options.ts";
import { type Area, areaOf, OPERATION, Program, type Region, WORD } from "../codecs/contourlet/program.ts";
import { programBytes, recordOnGpu, run, type Work } from "../codecs/contourlet/run.ts";
import { bandCount, paddedFor, sideStep, startOf, Transform } from "../codecs/contourlet/transform.ts";
import { type Job, runJob } from "../core/job.ts";
import { invalidOption } from "../errors.ts";
import { checkOptions } from "../options/check.ts";
import type { Values } from "../options/fields.ts";
import { COMMON_OPTIONS } from "../options/schema.ts";
import type { Report } from "../types.ts";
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
  Residence,
  staysOnGpu,
} from "./resident.ts";

const DIRECTIONS = [2, 3, 4];
const DEPTHS = [0, 1, 2, 3, 4, 5];

export const CONTOURLET_OPTIONS = {
  ...CONTOURLET,
  directions: { ...CONTOURLET.directions, default: DIRECTIONS.join("-") },
  ...RESIDENCE,
  ...COMMON_OPTIONS,
};
export type ContourletOptions = Values<typeof CONTOURLET_OPTIONS>;
export type ContourletSettings = Settings;
type Coefficients = AnyPyramid & Partial<Size & Settings>;

export function settingsOf(options: Partial<Settings>, usualDirections: number[]): Settings {
  const { directions = usualDirections, pyramid = "9-7", ladder = "pkva" } = options;
  return { directions: [...directions], pyramid, ladder };
}

interface Analysis {
  key: string;
  program: Program;
  transform: Transform;
  input: Region;
}

/** Frames of one size tend to follow each other, and planning takes as long as a GPU's work on a small one. */
let lastAnalysis: Analysis | undefined;

/** Bytes go up as they are, a quarter of the size. */
function analysisOf({ width, height }: Size, settings: Settings, isBytes: boolean): Analysis {
  const key = [width, height, isBytes, settings.pyramid, settings.ladder, settings.directions].join();
  if (lastAnalysis?.key === key) return lastAnalysis;
  const program = new Program();
  const padded = paddedFor({ width, height }, settings.directions);
  const transform = new Transform(program, padded, settings, "toolbox");
  const source = areaOf(padded) === width * height ? transform.picture : program.area({ width, height });
  const input = isBytes ? program.area({ width: Math.ceil(areaOf(source) / WORD), height: 1 }) : source;
  if (isBytes) program.pointwise(OPERATION.unpack, source, input);
  if (source !== transform.picture) program.shift(transform.picture, source, 0, 0);
  transform.analyze();
  lastAnalysis = { key, program, transform, input: input.region };
  return lastAnalysis;
}

/** Runs the work, and returns a copy of its output. */
async function floatsFrom(job: Job, work: Omit<Work, "result" | "advance">): Promise<Float32Array> {
  const bytes = work.output.words * WORD;
  await job.reserve({ heap: programBytes(work.program), held: bytes });
  job.arena.hold(bytes);
  let floats = new Float32Array(0);
  await run(job, {
    ...work,
    result(lent) {
      floats = floatsOf(lent).slice();
    },
    advance: (fraction) => job.checkpoint("transform", fraction),
  });
  return floats;
}

/** The same for arrays that start or end on the caller's GPU. Returns one for each of `outputs`. */
function inResidence(
  job: Job,
  work: Pick<Work, "kernel" | "program">,
  inputs: [Area, AnyGrid][],
  outputs: Area[],
): Promise<AnyGrid[]> {
  return Residence.run(job, async (residence) => {
    const advance = (fraction: number): Promise<void> => job.checkpoint("transform", fraction);
    const sliceOf = await recordOnGpu(residence.task, { ...work, advance }, async (place) => {
      for (const [{ region, offset }, grid] of inputs)
        await residence.bring(grid, subSlice(place(region), offset * WORD));
    });
    const results: AnyGrid[] = [];
    for (const { region, offset, width, height } of outputs)
      results.push(await residence.give(subSlice(sliceOf(region), offset * WORD), { width, height }));
    return results;
  });
}

/**
 * A scale of depth n has 2^n subbands; one of depth 0 has the wavelet's LH, HL and HH. The array is first padded by
 * reflection to a size that the depths divide. `width` and `height` are those before padding.
 * @example const { lowpass, scales } = await contourlet(grid, { directions: [2, 3] });
 */
export function contourlet(
  grid: AnyGrid,
  options: ContourletOptions & OnGpu,
): Promise<GpuPyramid & Size & Settings & Report>;
export function contourlet(
  grid: AnyGrid,
  options?: ContourletOptions,
): Promise<Pyramid<Float32Array> & Size & Settings & Report>;
export async function contourlet(
  grid: AnyGrid,
  options?: ContourletOptions,
): Promise<AnyPyramid & Size & Settings & Report> {
  const checked = checkResidence(CONTOURLET_OPTIONS, options);
  const settings = settingsOf(checked, DIRECTIONS);
  checkAnyGrid(grid, checked);
  const { width, height, data } = grid as Grid;
  return runJob(checked, async (job) => {
    job.requirePixels("array", width, height);
    if (staysOnGpu(checked, [grid])) {
      const { program, transform, input } = analysisOf(grid, settings, false);
      const outputs = [transform.lowpass, ...transform.scales.flat()];
      const work = { kernel: "contourlet.forward", program } as const;
      const [lowpass, ...bands] = await inResidence(
        job,
        work,
        [[{ region: input, offset: 0, width, height }, grid]],
        outputs,
      );
      const scales = transform.scales.map(({ length }) => bands.splice(0, length));
      return { lowpass, scales, width, height, ...settings, ...job.report() };
    }
    const isBytes = data instanceof Uint8Array || data instanceof Uint8ClampedArray;
    const { program, transform, input } = analysisOf(grid, settings, isBytes);
    const inputs: Work["inputs"] = [[input, isBytes || data instanceof Float32Array ? data : new Float32Array(data)]];
    const all = await floatsFrom(job, {
      kernel: "contourlet.forward",
      program,
      inputs,
      output: transform.coefficients,
    });
    const gridOf = (area: Area): Grid<Float32Array> => ({
      width: area.width,
      height: area.height,
      data: all.subarray(startOf(area), startOf(area) + areaOf(area)),
    });
    const scales = transform.scales.map((bands) => bands.map(gridOf));
    return { lowpass: gridOf(transform.lowpass), scales, width, height, ...settings, ...job.report() };
  });
}

function depthsOf(scales: AnyPyramid["scales"]): number[] {
  if (!Array.isArray(scales) || !scales.every(Array.isArray))
    throw invalidOption("The pyramid must be { lowpass, scales }, with a list of subbands for each scale.");
  return scales.map(({ length }, scale) => {
    const depth = DEPTHS.find((one) => bandCount(one) === length);
    if (depth !== undefined) return depth;
    throw invalidOption(`scales[${scale}] has ${length} subbands; a scale has ${DEPTHS.map(bandCount).join(", ")}.`);
  });
}

/** Each array with its place in the transform, whose size it must have. */
function arraysOf(
  { lowpass, scales }: AnyPyramid,
  transform: Transform,
  options: ContourletOptions,
): [Area, AnyGrid][] {
  const details = transform.scales.flatMap((areas, scale) =>
    areas.map((area, band): [Area, AnyGrid] => {
      const [name, grid] = [`scales[${scale}][${band}]`, scales[scale][band]];
      checkAnyGrid(grid, options, name);
      if (grid.width === area.width && grid.height === area.height) return [area, grid];
      throw invalidOption(
        `${name} must be ${area.width} x ${area.height} to fit the lowpass, not ${grid.width} x ${grid.height}.`,
      );
    }),
  );
  return [[transform.lowpass, lowpass], ...details];
}

/**
 * The inverse of `contourlet`, by the dual frame. The depths follow from the numbers of subbands. The filters are the
 * pyramid's, unless the options give them. The result is cut to the pyramid's `width` and `height`, if it has them.
 * @example const { data } = await icontourlet(await contourlet(grid));
 */
export function icontourlet(
  coefficients: Coefficients,
  options: ContourletOptions & OnGpu,
): Promise<GpuGrid & Settings & Report>;
export function icontourlet(
  coefficients: Coefficients,
  options?: ContourletOptions,
): Promise<Grid<Float32Array> & Settings & Report>;
export async function icontourlet(
  coefficients: Coefficients,
  options?: ContourletOptions,
): Promise<AnyGrid & Settings & Report> {
  const { lowpass, scales, pyramid, ladder } = coefficients ?? {};
  const directions = depthsOf(scales);
  const own = checkOptions(CONTOURLET_OPTIONS, { directions, pyramid, ladder });
  const checked = { ...own, ...checkResidence(CONTOURLET_OPTIONS, options) };
  const settings = settingsOf(checked, directions);
  if (settings.directions.join() !== directions.join())
    throw invalidOption(`directions is [${settings.directions}], but the subbands are those of [${directions}].`);
  checkAnyGrid(lowpass, checked, "lowpass");
  const padded = { width: lowpass.width * 2 ** scales.length, height: lowpass.height * 2 ** scales.length };
  if (areaOf(paddedFor(padded, directions)) !== areaOf(padded)) {
    const step = sideStep(directions) / 2 ** scales.length;
    throw invalidOption(`For these depths, the sides of lowpass must be multiples of ${step}.`);
  }
  const { width = padded.width, height = padded.height } = coefficients;
  const fits = (side: number, most: number): boolean => Number.isInteger(side) && side >= 1 && side <= most;
  if (!fits(width, padded.width) || !fits(height, padded.height))
    throw invalidOption(`The pyramid holds ${padded.width} x ${padded.height} samples, not ${width} x ${height}.`);

  return runJob(checked, async (job) => {
    job.requirePixels("array", width, height);
    const program = new Program();
    const transform = new Transform(program, padded, settings, "toolbox");
    const arrays = arraysOf(coefficients, transform, checked);
    transform.synthesize();
    const target = areaOf(padded) === width * height ? transform.picture : program.area({ width, height });
    if (target !== transform.picture) program.shift(target, transform.picture, 0, 0);
    const work = { kernel: "contourlet.inverse", program } as const;
    if (staysOnGpu(checked, [lowpass, ...scales.flat()])) {
      const [picture] = await inResidence(job, work, arrays, [{ ...target, width, height }]);
      return { ...picture, ...settings, ...job.report() };
    }
    const all = new Float32Array(transform.coefficients.words);
    for (const [area, grid] of arrays) all.set((grid as Grid).data, startOf(area));
    const data = await floatsFrom(job, { ...work, inputs: [[transform.coefficients, all]], output: target.region });
    return { width, height, data, ...settings, ...job.report() };
  });
}
