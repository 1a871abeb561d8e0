// The orthonormal DCT of 8 x 8 x 8 cubes: the block DCT of each frame, and then the same 8-point DCT along time.
import { columnDct, macroblockDct } from "#shaders/dct/dct.macroblock";
import { bytesOf, view } from "../backends/wasm/heap.ts";
import type { GpuTask, Slice } from "../backends/webgpu/task.ts";
import { roundUp } from "../core/bytes.ts";
import { type Job, runJob } from "../core/job.ts";
import { invalidOption } from "../errors.ts";
import { checkOptions } from "../options/check.ts";
import { decimal, field, type Values } from "../options/fields.ts";
import { COMMON_OPTIONS } from "../options/schema.ts";
import type { Report } from "../types.ts";
import { checkGrid, type Grid } from "./grid.ts";
import { reframed } from "./reframe.ts";
import {
  checkAnyGrid,
  checkResidence,
  type GpuGrid,
  isOnGpu,
  type OnGpu,
  RESIDENCE,
  Residence,
  staysOnGpu,
} from "./resident.ts";

const SIDE = 8;
const FLOAT_BYTES = 4;
/** The GPU takes about this many values of each of eight frames at a time, which keeps its workgroups under 65535 a dimension. */
const BAND_VALUES = 2 ** 20;
const MAX_GPU_WIDTH = BAND_VALUES / SIDE;
const MACROBLOCK = 32;

export const DCT3_OPTIONS = {
  levelShift: field(decimal(-65536, 65536), { help: "dct3 subtracts it first, and idct3 adds it last.", default: 0 }),
  ...RESIDENCE,
  ...COMMON_OPTIONS,
};
export type Dct3Options = Values<typeof DCT3_OPTIONS>;

/** Frames in turn, each row by row. */
export interface Volume<Data extends ArrayLike<number> = ArrayLike<number>> extends Grid<Data> {
  frames: number;
}

type Extent = Omit<Volume, "data">;
export type GpuVolume = GpuGrid & Extent;
type AnyVolume = Volume | GpuVolume;

/** Each cube's coefficients lie where its samples lay, so frame t of each eight is the temporal band t. */
export interface Dct3Coefficients<Data extends ArrayLike<number> = Float32Array> extends Volume<Data>, Dct3Settings {}

export interface Dct3Settings {
  /** The size before the edges and the last frame were repeated to whole cubes. `idct3` crops to it. */
  source?: Extent;
  levelShift?: number;
}

/** Transforms a band in place: `rows` rows of each of eight frames in turn. */
type TransformBand = (band: Float32Array, rows: number) => Promise<void>;

const describe = ({ width, height, frames }: Extent): string => `${width} x ${height} x ${frames}`;
const padded = ({ width, height, frames }: Extent): Extent => ({
  width: roundUp(width, SIDE),
  height: roundUp(height, SIDE),
  frames: roundUp(frames, SIDE),
});

function checkVolume(volume: AnyVolume, options: Dct3Options): void {
  const { width, height, frames, data } = (volume ?? {}) as Volume;
  if (![width, height, frames].every((side) => Number.isInteger(side) && side > 0))
    throw invalidOption("The array must be { width, height, frames, data }, with whole sides of at least 1.");
  if (isOnGpu(volume)) {
    checkAnyGrid(volume, options);
    return;
  }
  if (data?.length !== width * height * frames)
    throw invalidOption(
      `The array is ${describe(volume)}, so data must have ${width * height * frames} values, not ${data?.length}.`,
    );
  checkGrid({ width, height: height * frames, data });
}

async function eachBand(
  { width, height, frames, data }: Volume<Float32Array>,
  most: number,
  transform: TransformBand,
  job: Job,
): Promise<void> {
  job.arena.hold(SIDE * most * width * FLOAT_BYTES);
  const room = new Float32Array(SIDE * most * width);
  for (let first = 0; first < frames; first += SIDE) {
    for (let top = 0; top < height; top += most) {
      const rows = Math.min(most, height - top);
      const parts = Array.from({ length: SIDE }, (_, frame) =>
        data.subarray(((first + frame) * height + top) * width).subarray(0, rows * width),
      );
      for (const [frame, part] of parts.entries()) room.set(part, frame * part.length);
      await transform(room.subarray(0, SIDE * rows * width), rows);
      for (const [frame, part] of parts.entries())
        part.set(room.subarray(frame * part.length, (frame + 1) * part.length));
      await job.checkpoint("transform", (first + (SIDE * (top + rows)) / height) / frames);
    }
  }
}

async function inWasm(volume: Volume<Float32Array>, inverse: boolean, job: Job): Promise<void> {
  const kernels = await job.kernels("dct");
  const stride = volume.width * FLOAT_BYTES;
  const cubes = job.arena.alloc(SIDE * SIDE * stride);
  const transform: TransformBand = async (band) => {
    view.f32(cubes, band.length).set(band);
    for (let frame = 0; frame < SIDE; frame++)
      kernels.factoredBlocks(cubes + frame * SIDE * stride, stride, volume.width / SIDE, inverse);
    kernels.factoredLines(cubes, SIDE * stride, SIDE * volume.width, inverse);
    band.set(view.f32(cubes, band.length));
  };
  await eachBand(volume, SIDE, transform, job);
}

/** Transforms `values`, which are `rows` rows of each of eight frames in turn, in place. */
function dispatch(task: GpuTask, values: Slice, width: number, rows: number, inverse: boolean): void {
  const constants = { INVERSE: Number(inverse), QUANTIZE: 0 };
  const quantTable = new Array(16).fill([1, 1, 1, 1]);
  // The frames are one tall plane for the block DCT, and then each is one long row for the DCT of the columns.
  const passes = [
    [macroblockDct, { width, height: SIDE * rows, quantTable }],
    [columnDct, { width: width * rows, height: SIDE, quantTable }],
  ] as const;
  for (const [shader, grid] of passes) {
    const groups: [number, number] = [Math.ceil(grid.width / MACROBLOCK), Math.ceil(grid.height / MACROBLOCK)];
    task.dispatch(shader, { grid, values }, groups, constants);
  }
}

function bandRows({ width, height }: Extent): number {
  if (width > MAX_GPU_WIDTH)
    throw invalidOption(`The GPU takes arrays up to ${MAX_GPU_WIDTH} wide. Use backend "simd".`);
  return Math.min(height, SIDE * Math.floor(BAND_VALUES / width / SIDE));
}

function onGpu(volume: Volume<Float32Array>, inverse: boolean, task: GpuTask, job: Job): Promise<void> {
  const transform: TransformBand = async (band, rows) => {
    const values = await task.upload(band);
    dispatch(task, values, volume.width, rows, inverse);
    task.free(values);
    await task.read(values, (bytes) => bytesOf(band).set(bytes));
  };
  return eachBand(volume, bandRows(volume), transform, job);
}

/** For a volume that starts or ends on the caller's GPU. `size` is the result's. */
function inResidence(volume: AnyVolume, size: Extent, inverse: boolean, shift: number, job: Job): Promise<AnyVolume> {
  const { width, height, frames } = inverse ? volume : size;
  job.requirePixels("array", width * frames, height);
  const most = bandRows({ width, height, frames });
  const rowBytes = width * FLOAT_BYTES;
  return Residence.run(job, async (residence) => {
    const { task } = residence;
    const given = await residence.bring(volume);
    const values = inverse ? given : residence.reframed(given, volume, size, shift);
    const band = residence.room({ width, height: most, frames: SIDE });
    for (let first = 0; first < frames; first += SIDE) {
      for (let top = 0; top < height; top += most) {
        const rows = Math.min(most, height - top);
        const partOf = ({ buffer, offset }: Slice, row: number): Slice => ({
          buffer,
          offset: offset + row * rowBytes,
          size: rows * rowBytes,
        });
        const parts = Array.from({ length: SIDE }, (_, frame) => [
          partOf(values, (first + frame) * height + top),
          partOf(band, frame * rows),
        ]);
        for (const [inVolume, inBand] of parts) task.copy(inBand, inVolume);
        dispatch(task, band, width, rows, inverse);
        for (const [inVolume, inBand] of parts) task.copy(inVolume, inBand);
      }
    }
    return residence.give(inverse ? residence.reframed(values, volume, size, shift) : values, size);
  });
}

/** Sending floats both ways takes longer than SIMD's transform, so "auto" stays in WebAssembly. */
function run(volume: Volume<Float32Array>, inverse: boolean, job: Job): Promise<void> {
  if (job.options.backend !== "webgpu") return inWasm(volume, inverse, job);
  return job.onGpu((task) => onGpu(volume, inverse, task, job));
}

/** @example const cubes = await dct3({ width, height, frames, data }, { levelShift: 128 }); */
export function dct3(samples: AnyVolume, options: Dct3Options & OnGpu): Promise<GpuVolume & Dct3Settings & Report>;
export function dct3(samples: AnyVolume, options?: Dct3Options): Promise<Dct3Coefficients & Report>;
export async function dct3(samples: AnyVolume, options?: Dct3Options): Promise<AnyVolume & Dct3Settings & Report> {
  const checked = checkResidence(DCT3_OPTIONS, options);
  const { levelShift = 0 } = checked;
  checkVolume(samples, checked);
  const { width, height, frames } = samples;
  const settings = { source: { width, height, frames }, levelShift };
  return runJob(checked, async (job) => {
    if (staysOnGpu(checked, [samples]))
      return {
        ...(await inResidence(samples, padded(samples), false, -levelShift, job)),
        ...settings,
        ...job.report(),
      };
    const volume = reframed(samples as Volume, padded(samples), -levelShift, job);
    await run(volume, false, job);
    return { ...volume, ...settings, ...job.report() };
  });
}

/** @example const { data } = await idct3(await dct3(volume, { levelShift: 128 })); */
export function idct3(
  coefficients: AnyVolume & Dct3Settings,
  options: Dct3Options & OnGpu,
): Promise<GpuVolume & Report>;
export function idct3(
  coefficients: AnyVolume & Dct3Settings,
  options?: Dct3Options,
): Promise<Volume<Float32Array> & Report>;
export async function idct3(
  coefficients: AnyVolume & Dct3Settings,
  options?: Dct3Options,
): Promise<AnyVolume & Report> {
  const own = checkOptions(DCT3_OPTIONS, { levelShift: coefficients?.levelShift });
  const checked = { ...own, ...checkResidence(DCT3_OPTIONS, options) };
  const { levelShift = 0 } = checked;
  checkVolume(coefficients, checked);
  const { width, height, frames } = coefficients.source ?? coefficients;
  const size = { width, height, frames };
  if (![width, height, frames].every(Number.isInteger) || describe(padded(size)) !== describe(coefficients))
    throw invalidOption(
      `The coefficients are ${describe(coefficients)}. Their sides must be those of source, rounded up to multiples of 8.`,
    );
  return runJob(checked, async (job) => {
    if (staysOnGpu(checked, [coefficients]))
      return { ...(await inResidence(coefficients, size, true, levelShift, job)), ...job.report() };
    const volume = reframed(coefficients as Volume, padded(size), 0, job);
    await run(volume, true, job);
    return { ...reframed(volume, size, levelShift, job), ...job.report() };
  });
}
