// Records the wavelet's dispatches. All levels stay on the GPU. Pictures too large for one binding go in cells, each with
// a margin wide enough that its false edges spoil nothing inside.
import { analyze } from "#shaders/jpeg2000/wavelet/lift.analyze";
import { synthesize } from "#shaders/jpeg2000/wavelet/lift.synthesize";
import { MAX_BINDING_BYTES } from "../../../backends/webgpu/device.ts";
import { type GpuTask, type Groups, type Slice, subSlice } from "../../../backends/webgpu/task.ts";
import { roundUp } from "../../../core/bytes.ts";
import { areaOf, type Box, cut, DETAILS, heightOf, indexIn, ORIENTATIONS, REACH, subband, widthOf } from "../box.ts";
import { SAMPLE_BYTES } from "../work.ts";

export const WAVELET_KERNEL = "jpeg2000.wavelet";
const DEFAULT_GROUP_SIZE = 128;
const TILE_ROWS = { analyze: 16, synthesize: 8 };
const K = 1.230174104914001;
/** Keeps every dispatch within the limit on groups. */
export const MAX_SIDE = 32768;
export const MAX_SAMPLES = MAX_BINDING_BYTES / SAMPLE_BYTES;

/** A subband in a buffer, row by row from sample `offset`. */
export interface Placed {
  box: Box;
  offset: number;
}

/**
 * Cuts `box` at multiples of `unit` into few cells that, with `margin` round them, have at most `maxSamples`.
 * Undefined if one unit is too large already.
 */
export function cellsFor(box: Box, unit: number, margin: number, maxSamples: number): Box[] | undefined {
  const [width, height] = [widthOf(box), heightOf(box)];
  if (width * height <= maxSamples && Math.max(width, height) <= MAX_SIDE) return [box];
  const fitting = (room: number): number => Math.floor((Math.min(room, MAX_SIDE) - 2 * margin) / unit) * unit;
  const across = Math.min(fitting(maxSamples / Math.min(height, unit + 2 * margin)), roundUp(box.x1, unit));
  const down = fitting(maxSamples / Math.min(width, across + 2 * margin));
  return across > 0 && down > 0 ? cut(box, across, down) : undefined;
}

/** The margin that `levels` levels of analysis need. */
export const analysisMargin = (levels: number): number => REACH * 2 ** levels;

function gainOf(high: number, length: number): number {
  if (length === 1) return high ? 2 : 1;
  return high ? K : 1 / K;
}

function dispatchLevel(
  task: GpuTask,
  entry: "analyze" | "synthesize",
  box: Box,
  reversible: boolean,
  bands: Placed[],
  [picture, lowpass, details]: Slice[],
  scales = [0, 0, 0, 0],
): void {
  if (areaOf(box) === 0) return;
  const [width, height, left, top] = [widthOf(box), heightOf(box), box.x0 % 2, box.y0 % 2];
  const gains = ORIENTATIONS.map(
    (band) => (gainOf(band & 1, width) * gainOf(band >> 1, height)) ** (entry === "analyze" ? 1 : -1),
  );
  const offsets = bands.map((band, orientation) => {
    const { x0, y0 } = subband(box, orientation);
    return band.offset + indexIn(band.box, x0, y0);
  });
  const strides = bands.map((band) => widthOf(band.box));
  const level = { size: [width, height], parity: [left, top], offsets, strides, gains, scales };
  const GROUP_SIZE = task.groupSize(WAVELET_KERNEL, DEFAULT_GROUP_SIZE);
  const groups: Groups = [
    Math.ceil((width + left) / (GROUP_SIZE - 2 * REACH)),
    Math.ceil((height + top) / TILE_ROWS[entry]),
  ];
  const constants = { REVERSIBLE: +reversible, GROUP_SIZE };
  if (entry === "analyze") task.dispatch(analyze, { level, source: picture, lowpass, details }, groups, constants);
  else task.dispatch(synthesize, { level, picture, lowpass, details }, groups, constants);
}

/** Lays the three detail subbands of `box` end to end from `offset`. */
export function placeDetails(box: Box, offset: number): Placed[] {
  let next = offset;
  return DETAILS.map((orientation) => {
    const band = { box: subband(box, orientation), offset: next };
    next += areaOf(band.box);
    return band;
  });
}

export interface Analysis {
  /** The samples of `box`, row by row. */
  source: Slice;
  box: Box;
  levels: number;
  reversible: boolean;
  /** Gets as many samples, from sample `offset` on. */
  target: Slice;
  offset: number;
  /** If given, the 9/7 subbands are multiplied by this and cut to integers. */
  scaleOf?: (resolution: number, band: number) => number;
}

/** Returns the subbands by resolution: LL alone, then HL, LH and HH of each level, coarsest first. */
export function analyzeOnGpu(
  task: GpuTask,
  { source, box, levels, reversible, target, offset, scaleOf }: Analysis,
): Placed[][] {
  const resolutions: Placed[][] = [];
  let [picture, current] = [source, box];
  for (let resolution = levels; resolution > 0; resolution--) {
    const low = subband(current, 0);
    const lowpass = task.buffer(areaOf(low) * SAMPLE_BYTES);
    resolutions[resolution] = placeDetails(current, offset + areaOf(low));
    const scales = scaleOf && [
      resolution === 1 ? scaleOf(0, 0) : 0,
      ...[0, 1, 2].map((band) => scaleOf(resolution, band)),
    ];
    const bands = [{ box: low, offset: 0 }, ...resolutions[resolution]];
    dispatchLevel(task, "analyze", current, reversible, bands, [picture, lowpass, target], scales);
    task.free(lowpass);
    [picture, current] = [lowpass, low];
  }
  resolutions[0] = [{ box: current, offset }];
  if (areaOf(current) > 0)
    task.copy(subSlice(target, offset * SAMPLE_BYTES), subSlice(picture, 0, areaOf(current) * SAMPLE_BYTES));
  return resolutions;
}

/**
 * Returns the samples of the last of `windows`, which come from `windowsFor`.
 * `coefficients` holds `resolutions`, whose boxes take in the subbands of those windows.
 */
export function synthesizeOnGpu(
  task: GpuTask,
  coefficients: Slice,
  resolutions: Placed[][],
  windows: Box[],
  reversible: boolean,
): { slice: Slice; placed: Placed } {
  let [slice, placed] = [coefficients, resolutions[0][0]];
  for (let resolution = 1; resolution < windows.length; resolution++) {
    const box = windows[resolution];
    const picture = task.buffer(areaOf(box) * SAMPLE_BYTES);
    dispatchLevel(
      task,
      "synthesize",
      box,
      reversible,
      [placed, ...resolutions[resolution]],
      [picture, slice, coefficients],
    );
    task.free(picture);
    [slice, placed] = [picture, { box, offset: 0 }];
  }
  return { slice, placed };
}

/** The subbands that `windows` read, end to end, each grown by `widen`. Also returns the samples of them all. */
export function placeWindows(
  windows: Box[],
  widen = (box: Box, _resolution: number, _band: number): Box => box,
): { resolutions: Placed[][]; samples: number } {
  let samples = 0;
  const resolutions = windows.map((window, resolution) =>
    (resolution === 0 ? [window] : DETAILS.map((orientation) => subband(window, orientation))).map((needed, band) => {
      const placed = { box: widen(needed, resolution, band), offset: samples };
      samples += areaOf(placed.box);
      return placed;
    }),
  );
  return { resolutions, samples };
}

export const wordsOf = (bytes: Uint8Array): Int32Array =>
  new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);

/** Copies the samples of `part` between two arrays that both hold it. */
export function copyPart(target: Int32Array, to: Placed, source: Int32Array, from: Placed, part: Box): void {
  if (areaOf(part) === 0) return;
  const width = widthOf(part);
  const rows = width === widthOf(to.box) && width === widthOf(from.box) ? heightOf(part) : 1;
  for (let y = part.y0; y < part.y1; y += rows) {
    const start = from.offset + indexIn(from.box, part.x0, y);
    target.set(source.subarray(start, start + rows * width), to.offset + indexIn(to.box, part.x0, y));
  }
}
