// A picture as planes of bytes on the heap, and the colour transform to and from them.
import { footprint, move, view } from "../backends/wasm/heap.ts";
import { clamp, roundUp } from "../core/bytes.ts";
import type { Job } from "../core/job.ts";
import { eachStrip, hasAlpha, type Rows, rowBytes, type Strip, stripRows } from "../core/rows.ts";
import type { Rect } from "../types.ts";
import type { Geometry } from "./container.ts";

export interface Size {
  width: number;
  height: number;
}

/** Has room for `paddedSize`, and for a spare sample before and after each row. */
export interface BytePlane extends Size {
  address: number;
  stride: number;
}

export interface Planes {
  /** Grey alone, or Y, Cb and Cr. */
  colors: BytePlane[];
  alpha?: BytePlane;
}

/** A job's arena, or a workspace. */
export interface Heap {
  alloc(bytes: number): number;
}

const PAD_STEP = 16;
const MIN_PADDED_SIDE = 32;
const MARGIN = 16;

/** Whole blocks of up to 16 samples a side, and at least two of the largest each way. */
export function paddedSize({ width, height }: Size): Size {
  const pad = (side: number): number => Math.max(MIN_PADDED_SIDE, roundUp(side, PAD_STEP));
  return { width: pad(width), height: pad(height) };
}

export function scaledSize({ width, height }: Size, scale: number): Size {
  return { width: Math.ceil(width * scale), height: Math.ceil(height * scale) };
}

export function colorSizes(geometry: Geometry): Size[] {
  const [luma, chroma] = [1, 2 ** -geometry.chromaShift].map((scale) => scaledSize(geometry, scale));
  return geometry.channels > 2 ? [luma, chroma, chroma] : [luma];
}

export function planeBytes(size: Size): number {
  const { width, height } = paddedSize(size);
  return footprint(MARGIN + (width + MARGIN) * height);
}

/** Of the planes of a picture, alpha included. */
export function planesBytes(geometry: Geometry): number {
  const sizes = [...colorSizes(geometry), ...(hasAlpha(geometry) ? [geometry] : [])];
  return sizes.reduce((sum, size) => sum + planeBytes(size), 0);
}

export function newPlane(heap: Heap, size: Size): BytePlane {
  const { width, height } = paddedSize(size);
  const stride = width + MARGIN;
  return { width: size.width, height: size.height, stride, address: heap.alloc(MARGIN + stride * height) + MARGIN };
}

export function rowOf(plane: BytePlane, y: number): number {
  return plane.address + y * plane.stride;
}

/** The samples of `part`, without padding. */
export function copyOut(
  plane: BytePlane,
  { x, y, width, height }: Rect,
  samples: Uint8Array = new Uint8Array(width * height),
): Uint8Array {
  for (let row = 0; row < height; row++) samples.set(view.u8(rowOf(plane, y + row) + x, width), row * width);
  return samples;
}

export function copyIn(plane: BytePlane, { x, y, width, height }: Rect, samples: Uint8Array): void {
  for (let row = 0; row < height; row++)
    view.u8(rowOf(plane, y + row) + x, width).set(samples.subarray(row * width, (row + 1) * width));
}

/** Repeats the last column and row out to the padded size. */
export function padPlane(plane: BytePlane): void {
  const { width, height } = paddedSize(plane);
  const samples = view.u8(plane.address, height * plane.stride);
  for (let y = 0, row = 0; y < height; y++, row += plane.stride) {
    if (y >= plane.height) samples.copyWithin(row, row - plane.stride, row - plane.stride + width);
    else if (width > plane.width) samples.fill(samples[row + plane.width - 1], row + plane.width, row + width);
  }
}

/** Collects rows of 8 bits into padded planes, which last as long as `heap`. */
export async function splitPlanes(
  rows: Rows,
  geometry: Geometry,
  job: Job,
  { heap, stage }: { heap: Heap; stage: string } = { heap: job.arena, stage: "encode" },
): Promise<Planes> {
  const kernels = await job.kernels("bwv");
  const { width, height, channels, chromaShift } = geometry;
  const colors = colorSizes(geometry).map((size) => newPlane(heap, size));
  const alpha = hasAlpha(geometry) ? newPlane(heap, geometry) : undefined;
  const [luma, cb, cr] = colors;
  const waiting = heap.alloc(rowBytes(rows));
  /** With halved chroma, an even row waits for the next. */
  const splitChroma = (pixels: number, y: number): void => {
    const isSecond = (y & chromaShift) === 1;
    const [blue, red] = [rowOf(cb, y >> chromaShift), rowOf(cr, y >> chromaShift)];
    if (chromaShift && !isSecond && y < height - 1) move(waiting, pixels, rowBytes(rows));
    else kernels.chromaRow(blue, red, isSecond ? waiting : pixels, pixels, geometry);
  };
  const splitRow = (pixels: number, y: number): void => {
    if (alpha) kernels.copyChannel(rowOf(alpha, y), 1, pixels + channels - 1, channels, width);
    if (channels === 1) move(rowOf(luma, y), pixels, width);
    else if (channels === 2) kernels.copyChannel(rowOf(luma, y), 1, pixels, channels, width);
    else {
      kernels.lumaRow(rowOf(luma, y), pixels, width, channels);
      splitChroma(pixels, y);
    }
  };
  await eachStrip(rows, async (strip, top) => {
    for (let row = 0; row < strip.rows; row++) splitRow(strip.address + row * strip.stride, top + row);
    await job.checkpoint(stage, 0);
  });
  colors.forEach(padPlane);
  return { colors, alpha };
}

/** A kernel writes 16 pixels at a time, so a strip's last row needs room after it. */
const SPILL_BYTES = 128;

/** What `joinPlanes` allocates. */
export function joinBytes(geometry: Geometry): number {
  const shape = { ...geometry, depth: 8 };
  return footprint(stripRows(shape) * rowBytes(shape) + SPILL_BYTES) + 2 * footprint(2 * roundUp(shape.width, 16));
}

/** The picture of planes that are at least as large as `geometry` needs. */
export async function joinPlanes(
  { colors, alpha }: Planes,
  geometry: Geometry,
  job: Job,
  heap: Heap = job.arena,
): Promise<Rows> {
  const kernels = await job.kernels("bwv");
  const { width, height, channels, chromaShift } = geometry;
  const shape = { width, height, channels, depth: 8 };
  const [luma, ...chroma] = colors;
  if (channels === 1)
    return { ...shape, next: async () => ({ address: luma.address, stride: luma.stride, rows: height }) };

  const chromaSize = scaledSize(geometry, 2 ** -chromaShift);
  for (const plane of chroma) repeatSides(plane, chromaSize);
  const stride = rowBytes(shape);
  const address = heap.alloc(stripRows(shape) * stride + SPILL_BYTES);
  const spread = chroma.map(() => heap.alloc(2 * roundUp(width, 16)));
  const joinRow = (pixels: number, y: number): void => {
    const near = y >> chromaShift;
    const far = clamp(y & 1 ? near + chromaShift : near - chromaShift, 0, chromaSize.height - 1);
    for (let index = 0; index < chroma.length; index++)
      kernels.spreadChroma(spread[index], rowOf(chroma[index], near), rowOf(chroma[index], far), width, chromaShift);
    if (channels > 2) kernels.rgbRow(pixels, rowOf(luma, y), spread[0], spread[1], width, channels);
    else kernels.copyChannel(pixels, channels, rowOf(luma, y), 1, width);
    if (alpha) kernels.copyChannel(pixels + channels - 1, channels, rowOf(alpha, y), 1, width);
  };
  let top = 0;
  const next = async (): Promise<Strip> => {
    const rows = Math.min(stripRows(shape), height - top);
    for (let row = 0; row < rows; row++) joinRow(address + row * stride, top + row);
    top += rows;
    await job.checkpoint("decode", 1);
    return { address, stride, rows };
  };
  return { ...shape, next };
}

function repeatSides(plane: BytePlane, { width, height }: Size): void {
  const samples = view.u8(plane.address - 1, height * plane.stride);
  for (let row = 0; row < samples.length; row += plane.stride) {
    samples[row] = samples[row + 1];
    samples[row + width + 1] = samples[row + width];
  }
}
