// The orthonormal 8 x 8 block DCT, in the five variants of Vasoya, Patel and Pradhan.
import * as v from "valibot";
import { blockDct } from "#shaders/dct/dct.block";
import { macroblockDct } from "#shaders/dct/dct.macroblock";
import { packedDct } from "#shaders/dct/dct.packed";
import { bytesOf, view } from "../backends/wasm/heap.ts";
import type { GpuTask, Slice } from "../backends/webgpu/task.ts";
import { roundUp } from "../core/bytes.ts";
import { type Job, runJob } from "../core/job.ts";
import { invalidOption } from "../errors.ts";
import { checkOptions } from "../options/check.ts";
import { choice, codeOnly, decimal, field, type Values } from "../options/fields.ts";
import { COMMON_OPTIONS } from "../options/schema.ts";
import type { Report } from "../types.ts";
import type { Grid } from "./grid.ts";
import { reframed } from "./reframe.ts";
import {
  type AnyGrid,
  checkAnyGrid,
  checkResidence,
  type Extent,
  type GpuGrid,
  type OnGpu,
  RESIDENCE,
  Residence,
  staysOnGpu,
} from "./resident.ts";

/** Each shader with the values that a workgroup takes across and down. */
const GPU_VARIANTS = {
  block: { shader: blockDct, tile: [8, 8] },
  macroblock: { shader: macroblockDct, tile: [32, 32] },
  packed: { shader: packedDct, tile: [64, 32] },
};
type GpuVariant = keyof typeof GPU_VARIANTS;
const PACKED_RANGE = { samples: 255, coefficients: 4095 };
const BAND_VALUES = 8 * 2 ** 20;
/** Its workgroups must not pass WebGPU's 65535 a dimension. */
const MAX_GPU_SIDE = 8 * 65535;

const isSteps = (steps: unknown): boolean =>
  (steps as ArrayLike<number>)?.length === 64 &&
  Array.from(steps as ArrayLike<number>).every((step) => Number.isFinite(step) && step > 0);

export const DCT_OPTIONS = {
  variant: field(choice(["matrix", "fast", "block", "macroblock", "packed"]), {
    help: "matrix and fast run in WebAssembly, the others on the GPU. packed works in whole numbers.",
    default: "fast, or macroblock on the GPU",
  }),
  steps: field(codeOnly(v.custom<ArrayLike<number>>(isSteps), "64 positive numbers, row by row"), {
    help: "Quantisation steps: dct divides by them and rounds, and idct multiplies.",
  }),
  levelShift: field(decimal(-65536, 65536), { help: "dct subtracts it first, and idct adds it last.", default: 0 }),
  ...RESIDENCE,
  ...COMMON_OPTIONS,
};
export type DctOptions = Values<typeof DCT_OPTIONS>;

/** Each block's coefficients lie where its samples lay, with DC at its top left. */
export interface DctCoefficients<Data extends ArrayLike<number> = Float32Array> extends Grid<Data>, DctSettings {}

/** What `dct` was given, which `idct` undoes unless its own options say otherwise. */
export interface DctSettings {
  /** The size before the edges were repeated to whole blocks. `idct` crops to it. */
  source?: { width: number; height: number };
  levelShift?: number;
  steps?: ArrayLike<number>;
}

async function inWasm(
  { width, height, data }: Grid<Float32Array>,
  inverse: boolean,
  options: DctOptions,
  job: Job,
): Promise<void> {
  const kernels = await job.kernels("dct");
  const transform = options.variant === "matrix" ? kernels.matrixBlocks : kernels.factoredBlocks;
  const stride = width * Float32Array.BYTES_PER_ELEMENT;
  const strip = job.arena.alloc(8 * stride);
  const steps = options.steps && job.arena.put(Float32Array.from(options.steps));
  for (let y = 0; y < height; y += 8) {
    view.f32(strip, 8 * width).set(data.subarray(y * width, (y + 8) * width));
    if (steps && inverse) kernels.scaleBlocks(strip, stride, width / 8, steps, true);
    transform(strip, stride, width / 8, inverse);
    if (steps && !inverse) kernels.scaleBlocks(strip, stride, width / 8, steps, false);
    data.set(view.f32(strip, 8 * width), y * width);
    await job.checkpoint("transform", (y + 8) / height);
  }
}

function toPacked({ width, data }: Grid<Float32Array>, inverse: boolean, { steps }: DctOptions): Int16Array {
  const limit = inverse ? PACKED_RANGE.coefficients : PACKED_RANGE.samples;
  const packed = new Int16Array(data.length);
  for (let y = 0, index = 0; index < data.length; y++) {
    for (let x = 0; x < width; x++, index++) {
      const value = inverse && steps ? data[index] * steps[(y & 7) * 8 + (x & 7)] : data[index];
      if (Math.abs(value) > limit)
        throw invalidOption(`The packed variant takes values within ±${limit}, not ${value}. Use macroblock.`);
      packed[index] = Math.round(data[index]);
    }
  }
  return packed;
}

/** Transforms `values` in place. */
function dispatch(
  task: GpuTask,
  values: Slice,
  { width, height }: Extent,
  inverse: boolean,
  options: DctOptions,
): void {
  const { shader, tile } = GPU_VARIANTS[(options.variant ?? "macroblock") as GpuVariant];
  const sizes = Array.from(options.steps ?? new Array<number>(64).fill(1));
  const quantTable = Array.from({ length: 16 }, (_, index) => sizes.slice(4 * index, 4 * index + 4));
  const constants = { INVERSE: Number(inverse), QUANTIZE: Number(options.steps !== undefined) };
  task.dispatch(
    shader,
    { grid: { width, height, quantTable }, values },
    [Math.ceil(width / tile[0]), Math.ceil(height / tile[1])],
    constants,
  );
}

async function onGpu(grid: Grid<Float32Array>, inverse: boolean, options: DctOptions, task: GpuTask): Promise<void> {
  const { width, height } = grid;
  const values = options.variant === "packed" ? toPacked(grid, inverse, options) : grid.data;
  const bandRows = Math.min(MAX_GPU_SIDE, roundUp(BAND_VALUES / width, 8));
  for (let top = 0; top < height; top += bandRows) {
    const band = values.subarray(top * width, (top + bandRows) * width);
    const slice = await task.upload(band);
    dispatch(task, slice, { width, height: band.length / width }, inverse, options);
    await task.read(slice, (bytes) => bytesOf(band).set(bytes));
    task.free(slice);
  }
  if (values !== grid.data) grid.data.set(values);
}

/** For an array that starts or ends on the caller's GPU. `size` is the result's. */
function inResidence(grid: AnyGrid, size: Extent, inverse: boolean, options: DctOptions, job: Job): Promise<AnyGrid> {
  const { variant = "macroblock", levelShift = 0 } = options;
  if (variant !== "block" && variant !== "macroblock")
    throw invalidOption(`The ${variant} variant does not take floats on the GPU. Use block or macroblock.`);
  const blocks = inverse ? grid : size;
  job.requirePixels("array", blocks.width, blocks.height);
  if (Math.max(blocks.width, blocks.height) > MAX_GPU_SIDE)
    throw invalidOption(`An array that stays on the GPU has sides of at most ${MAX_GPU_SIDE}. Cut it into parts.`);
  return Residence.run(job, async (residence) => {
    const given = await residence.bring(grid);
    const values = inverse ? given : residence.reframed(given, grid, size, -levelShift);
    dispatch(residence.task, values, blocks, inverse, options);
    return residence.give(inverse ? residence.reframed(values, grid, size, levelShift) : values, size);
  });
}

/** Transforms `grid` in place. */
async function run(grid: Grid<Float32Array>, inverse: boolean, options: DctOptions, job: Job): Promise<void> {
  const { variant, backend = "auto" } = options;
  const wantsGpu = variant === undefined ? backend === "webgpu" : variant in GPU_VARIANTS;
  if (variant && backend !== "auto" && wantsGpu !== (backend === "webgpu")) {
    throw invalidOption(`The ${variant} variant does not run on the ${backend} back end. Leave one of them out.`);
  }
  if (wantsGpu && grid.width > MAX_GPU_SIDE)
    throw invalidOption(`The GPU takes arrays up to ${MAX_GPU_SIDE} wide. Use backend "simd".`);
  // Sending floats both ways takes longer than SIMD's transform, so "auto" stays in WebAssembly.
  await (wantsGpu ? job.onGpu((task) => onGpu(grid, inverse, options, task)) : inWasm(grid, inverse, options, job));
}

/** @example const coefficients = await dct({ width, height, data }, { levelShift: 128 }); */
export function dct(samples: AnyGrid, options: DctOptions & OnGpu): Promise<GpuGrid & DctSettings & Report>;
export function dct(samples: AnyGrid, options?: DctOptions): Promise<DctCoefficients & Report>;
export async function dct(samples: AnyGrid, options?: DctOptions): Promise<AnyGrid & DctSettings & Report> {
  const checked = checkResidence(DCT_OPTIONS, options);
  checkAnyGrid(samples, checked);
  const { levelShift = 0, steps } = checked;
  const { width, height } = samples;
  const size = { width: roundUp(width, 8), height: roundUp(height, 8) };
  const settings = { source: { width, height }, levelShift, ...(steps && { steps: Array.from(steps) }) };
  return runJob(checked, async (job) => {
    if (staysOnGpu(checked, [samples]))
      return { ...(await inResidence(samples, size, false, checked, job)), ...settings, ...job.report() };
    const grid = reframed(samples as Grid, size, -levelShift, job);
    await run(grid, false, checked, job);
    return { ...grid, ...settings, ...job.report() };
  });
}

/**
 * The inverse of `dct`. The level shift and the steps are those of the coefficients, unless the options give them.
 * @example const { data } = await idct(await dct(grid, { levelShift: 128, steps }));
 */
export function idct(coefficients: AnyGrid & DctSettings, options: DctOptions & OnGpu): Promise<GpuGrid & Report>;
export function idct(coefficients: AnyGrid & DctSettings, options?: DctOptions): Promise<Grid<Float32Array> & Report>;
export async function idct(coefficients: AnyGrid & DctSettings, options?: DctOptions): Promise<AnyGrid & Report> {
  const own = checkOptions(DCT_OPTIONS, { levelShift: coefficients?.levelShift, steps: coefficients?.steps });
  const checked = { ...own, ...checkResidence(DCT_OPTIONS, options) };
  checkAnyGrid(coefficients, checked);
  const { width, height, source = coefficients } = coefficients;
  if (
    ![source.width, source.height].every(Number.isInteger) ||
    roundUp(source.width, 8) !== width ||
    roundUp(source.height, 8) !== height
  ) {
    throw invalidOption(
      `The coefficients are ${width} x ${height}. Their sides must be those of source, rounded up to multiples of 8.`,
    );
  }
  const size = { width: source.width, height: source.height };
  return runJob(checked, async (job) => {
    if (staysOnGpu(checked, [coefficients]))
      return { ...(await inResidence(coefficients, size, true, checked, job)), ...job.report() };
    const grid = reframed(coefficients as Grid, { width, height }, 0, job);
    await run(grid, true, checked, job);
    return { ...reframed(grid, size, checked.levelShift ?? 0, job), ...job.report() };
  });
}
