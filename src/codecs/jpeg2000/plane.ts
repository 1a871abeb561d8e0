// The wavelet on whole arrays in JavaScript memory, for `dwt` and `idwt`.
import { view } from "../../backends/wasm/heap.ts";
import type { Cost } from "../../backends/webgpu/choice.ts";
import { type GpuTask, subSlice } from "../../backends/webgpu/task.ts";
import type { Job } from "../../core/job.ts";
import {
  areaOf,
  type Box,
  DETAILS,
  grow,
  indexIn,
  intersect,
  ORIENTATIONS,
  REACH,
  resolutionBoxes,
  shrink,
  subband,
  widthOf,
  windowsFor,
} from "./box.ts";
import {
  analysisMargin,
  analyzeOnGpu,
  cellsFor,
  copyPart,
  MAX_SAMPLES,
  placeWindows,
  synthesizeOnGpu,
  WAVELET_KERNEL,
  wordsOf,
} from "./gpu/wavelet.ts";
import { Level } from "./level.ts";
import { SAMPLE_BYTES } from "./work.ts";

/** The samples of `box`, row by row: integers, or the bits of floats. */
export interface SampleArray {
  box: Box;
  words: Int32Array;
}

/** The subband rows that are on the heap at a time. */
const BAND_ROWS = 8;
const SIMD_MS_PER_SAMPLE = 2e-6;
const CELL_UNIT = 1024;
/** An array that needs cells goes this many levels at a time, which keeps their margins small. */
const LEVELS_IN_CELLS = 5;

function newPlane(box: Box, job: Job): SampleArray {
  job.arena.hold(areaOf(box) * SAMPLE_BYTES);
  return { box, words: new Int32Array(areaOf(box)) };
}

const placeOf = ({ box }: SampleArray): { box: Box; offset: number } => ({ box, offset: 0 });

function costOf(box: Box): Cost {
  return {
    kernel: WAVELET_KERNEL,
    simdMs: areaOf(box) * SIMD_MS_PER_SAMPLE,
    transferBytes: 2 * areaOf(box) * SAMPLE_BYTES,
  };
}

/** Copies the rows of `plane` from `top` to `end` to or from the heap, where row `top` is at `address`. */
function exchange(
  { box, words }: SampleArray,
  top: number,
  end: number,
  address: number,
  stride: number,
  toHeap: boolean,
): void {
  const width = widthOf(box);
  for (let y = Math.max(top, box.y0); y < Math.min(end, box.y1); y++) {
    const own = words.subarray(indexIn(box, box.x0, y), indexIn(box, box.x1, y));
    const heap = view.i32(address + (y - top) * stride, width);
    if (toHeap) heap.set(own);
    else own.set(heap);
  }
}

/** One level in WebAssembly, from `picture` to its four `bands` or, with `undo`, back. */
async function transformLevel(
  picture: SampleArray,
  bands: SampleArray[],
  reversible: boolean,
  undo: boolean,
  job: Job,
  progress: (part: number) => number,
): Promise<void> {
  const { box } = picture;
  if (areaOf(box) === 0) return;
  const kernels = await job.kernels("jpeg2000");
  const scope = job.arena.scope();
  const level = new Level(box, reversible, Math.ceil(widthOf(box) / 2), BAND_ROWS, scope);
  const stride = widthOf(box) * SAMPLE_BYTES;
  const row = scope.alloc(stride);
  const lastEnd = Math.ceil(box.y1 / 2);
  for (let top = Math.floor(box.y0 / 2), y = box.y0; top < lastEnd; top += BAND_ROWS) {
    const end = Math.min(top + BAND_ROWS, lastEnd);
    const exchangeBands = (): void => {
      for (const index of ORIENTATIONS) exchange(bands[index], top, end, level.bands[index], level.stride, undo);
    };
    level.place(top, end);
    if (undo) {
      exchangeBands();
      for (; y < box.y1 && kernels.synthesize(level.state, row, stride, 1) === 1; y++)
        exchange(picture, y, y + 1, row, stride, false);
    } else {
      while (level.pair < end) {
        exchange(picture, y, y + 1, row, stride, true);
        y += kernels.analyze(level.state, row, stride, 1);
      }
      exchangeBands();
    }
    await job.checkpoint(undo ? "idwt" : "dwt", progress((y - box.y0) / (box.y1 - box.y0)));
  }
  scope.release();
}

async function analyzeOnCpu(
  plane: SampleArray,
  levels: number,
  reversible: boolean,
  job: Job,
): Promise<SampleArray[][]> {
  const resolutions: SampleArray[][] = [];
  let picture = plane;
  for (let level = 0; level < levels; level++) {
    const bands = ORIENTATIONS.map((orientation) => newPlane(subband(picture.box, orientation), job));
    await transformLevel(picture, bands, reversible, false, job, (part) => 1 - (1 - 0.75 * part) / 4 ** level);
    resolutions.unshift(bands.slice(1));
    picture = bands[0];
  }
  return [[picture], ...resolutions];
}

async function analyzeInCells(
  task: GpuTask,
  plane: SampleArray,
  allLevels: number,
  reversible: boolean,
  job: Job,
): Promise<SampleArray[][]> {
  const margin = analysisMargin(LEVELS_IN_CELLS);
  const cells = cellsFor(plane.box, CELL_UNIT, margin, MAX_SAMPLES) ?? [];
  const levels = cells.length > 1 ? Math.min(allLevels, LEVELS_IN_CELLS) : allLevels;
  const boxesOf = (box: Box): Box[][] =>
    resolutionBoxes(box, levels).map((own, resolution) =>
      resolution === 0 ? [own] : DETAILS.map((band) => subband(own, band)),
    );
  const resolutions = boxesOf(plane.box).map((boxes) => boxes.map((box) => newPlane(box, job)));
  for (const [index, cell] of cells.entries()) {
    const box = intersect(grow(cell, margin), plane.box);
    const words = cells.length > 1 ? new Int32Array(areaOf(box)) : plane.words;
    if (cells.length > 1) copyPart(words, { box, offset: 0 }, plane.words, placeOf(plane), box);
    const [source, target] = [await task.upload(words), task.buffer(words.byteLength)];
    const placed = analyzeOnGpu(task, { source, box, levels, reversible, target, offset: 0 });
    await task.read(target, (bytes) => {
      for (const [resolution, parts] of boxesOf(cell).entries()) {
        for (const [band, own] of resolutions[resolution].entries())
          copyPart(own.words, placeOf(own), wordsOf(bytes), placed[resolution][band], parts[band]);
      }
    });
    task.free(source);
    task.free(target);
    await job.checkpoint("dwt", (index + 1) / cells.length);
  }
  const [[lowpass], ...scales] = resolutions;
  return levels < allLevels
    ? [...(await analyzeInCells(task, lowpass, allLevels - levels, reversible, job)), ...scales]
    : resolutions;
}

/** Returns the subbands by resolution: LL alone, then HL, LH and HH of each level, coarsest first. */
export async function analyzePlane(
  plane: SampleArray,
  levels: number,
  reversible: boolean,
  job: Job,
): Promise<SampleArray[][]> {
  if (levels === 0) return [[{ box: plane.box, words: plane.words.slice() }]];
  return job.accelerate(
    costOf(plane.box),
    (task) => analyzeInCells(task, plane, levels, reversible, job),
    () => analyzeOnCpu(plane, levels, reversible, job),
  );
}

async function synthesizeOnCpu(
  [[lowpass], ...scales]: SampleArray[][],
  box: Box,
  reversible: boolean,
  job: Job,
): Promise<SampleArray> {
  let picture = lowpass;
  for (const [index, details] of scales.entries()) {
    const above = scales.length - 1 - index;
    const finer = newPlane(shrink(box, 2 ** above), job);
    await transformLevel(
      finer,
      [picture, ...details],
      reversible,
      true,
      job,
      (part) => (0.25 + 0.75 * part) / 4 ** above,
    );
    picture = finer;
  }
  return picture;
}

async function synthesizeInCells(
  task: GpuTask,
  resolutions: SampleArray[][],
  box: Box,
  reversible: boolean,
  job: Job,
): Promise<SampleArray> {
  const result = newPlane(box, job);
  // The coarser windows' margins add a little to a cell's own.
  const cells = cellsFor(box, CELL_UNIT, REACH, 0.9 * MAX_SAMPLES) ?? [];
  for (const [index, cell] of cells.entries()) {
    const windows = windowsFor(resolutionBoxes(box, resolutions.length - 1), cell);
    const layout = placeWindows(windows);
    const coefficients = task.buffer(layout.samples * SAMPLE_BYTES);
    for (const [resolution, bands] of layout.resolutions.entries()) {
      for (const [band, placed] of bands.entries()) {
        const own = resolutions[resolution][band];
        const words = cells.length > 1 || areaOf(placed.box) === 0 ? new Int32Array(areaOf(placed.box)) : own.words;
        if (cells.length > 1) copyPart(words, { box: placed.box, offset: 0 }, own.words, placeOf(own), placed.box);
        if (words.length > 0)
          await task.upload(words, subSlice(coefficients, placed.offset * SAMPLE_BYTES, words.byteLength));
      }
    }
    const { slice, placed } = synthesizeOnGpu(task, coefficients, layout.resolutions, windows, reversible);
    await task.read(slice, (bytes) => copyPart(result.words, placeOf(result), wordsOf(bytes), placed, cell));
    task.free(coefficients);
    await job.checkpoint("idwt", (index + 1) / cells.length);
  }
  return result;
}

/** The inverse of `analyzePlane`, for a picture of `box`. */
export async function synthesizePlane(
  resolutions: SampleArray[][],
  box: Box,
  reversible: boolean,
  job: Job,
): Promise<SampleArray> {
  if (resolutions.length === 1) return { box, words: resolutions[0][0].words.slice() };
  return job.accelerate(
    costOf(box),
    (task) => synthesizeInCells(task, resolutions, box, reversible, job),
    () => synthesizeOnCpu(resolutions, box, reversible, job),
  );
}
