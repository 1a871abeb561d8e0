// What the writers of animations share: each frame beside its neighbours, and the rectangle in which two differ.
import { footprint, move, view } from "../backends/wasm/heap.ts";
import type { Kernels } from "../backends/wasm/kernels.ts";
import { invalidOption } from "../errors.ts";
import { type Need, timeFor } from "../memory/need.ts";
import type { Rect, Shape } from "../types.ts";
import type { Clip } from "./codec.ts";
import type { Job } from "./job.ts";
import { pixelBytes, RowCursor, rasterBytes, rowBytes } from "./rows.ts";

/** The addresses of whole frames without padding. `previous` may be overwritten. */
export interface Neighbors {
  previous?: number;
  current: number;
  next?: number;
  durationMs: number;
  /** How long `current` shows, in ticks. Rounding does not add up from frame to frame. */
  ticks: number;
}

const RASTERS = 3;

export const neighborsNeed = (shape: Shape): Need => ({
  heap: RASTERS * footprint(rasterBytes(shape)),
  cpuMs: timeFor(shape, { sample: 2 }),
});

/** `prepare` is given each frame as it comes, and may change it. */
export async function* withNeighbors(
  clip: Clip,
  { tickMs, prepare }: { tickMs: number; prepare?(address: number): void },
  job: Job,
): AsyncGenerator<Neighbors> {
  const rasters: number[] = [];
  let waiting: Neighbors | undefined;
  let [count, elapsedMs] = [0, 0];
  for await (const { rows, durationMs } of clip.frames) {
    rasters[count % RASTERS] ??= job.arena.alloc(rasterBytes(clip));
    const address = rasters[count++ % RASTERS];
    await new RowCursor(rows).copyTo(address, rowBytes(clip), clip.height);
    prepare?.(address);
    if (waiting) yield { ...waiting, next: address };
    const ticks = Math.round((elapsedMs + durationMs) / tickMs) - Math.round(elapsedMs / tickMs);
    elapsedMs += durationMs;
    waiting = { previous: waiting?.current, current: address, durationMs, ticks };
    await job.checkpoint("encode", clip.count ? (count - 1) / clip.count : 0);
  }
  if (!waiting) throw invalidOption("An animation needs at least one frame.");
  yield waiting;
}

export const wholeOf = ({ width, height }: Shape): Rect => ({ x: 0, y: 0, width, height });

/** A frame that changes nothing still needs a pixel to carry its time. */
export const ONE_PIXEL: Rect = { x: 0, y: 0, width: 1, height: 1 };

/** The least rectangle that holds both. */
export function union(a: Rect, b: Rect): Rect {
  const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
  return {
    x,
    y,
    width: Math.max(a.x + a.width, b.x + b.width) - x,
    height: Math.max(a.y + a.height, b.y + b.height) - y,
  };
}

/** Nothing if the frames are the same. */
export function changedRect(a: number, b: number, shape: Shape, kernels: Kernels<"raster">): Rect | undefined {
  const [stride, pixel] = [rowBytes(shape), pixelBytes(shape)];
  let rect: Rect | undefined;
  for (let y = 0; y < shape.height; y++) {
    const first = kernels.firstDifference(a + y * stride, b + y * stride, stride);
    if (first === stride) continue;
    const x = Math.floor(first / pixel);
    const end = Math.ceil(kernels.differenceEnd(a + y * stride, b + y * stride, stride) / pixel);
    const row = { x, y, width: end - x, height: 1 };
    rect = union(rect ?? row, row);
  }
  return rect;
}

/** Calls `visit` with each row of `rect`: its offset in a frame, and in a copy of the rectangle alone. */
export function eachRowOf(rect: Rect, shape: Shape, visit: (inFrame: number, inCopy: number) => void): void {
  const [stride, pixel] = [rowBytes(shape), pixelBytes(shape)];
  for (let row = 0; row < rect.height; row++) visit((rect.y + row) * stride + rect.x * pixel, row * rect.width * pixel);
}

export function copyRect(target: number, frame: number, rect: Rect, shape: Shape): void {
  eachRowOf(rect, shape, (inFrame, inCopy) => move(target + inCopy, frame + inFrame, rect.width * pixelBytes(shape)));
}

/**
 * Copies `rect` of an 8-bit RGBA frame, with the pixels that have not changed made clear, so that they cost next to
 * nothing. Returns false if drawing that over the frame before would not give this one.
 */
export function copyChanges(
  target: number,
  { previous, current }: Required<Pick<Neighbors, "previous" | "current">>,
  rect: Rect,
  shape: Shape,
  kernels: Kernels<"raster">,
): boolean {
  let isExact = true;
  eachRowOf(rect, shape, (inFrame, inCopy) => {
    if (!kernels.keepChanges(target + inCopy, current + inFrame, previous + inFrame, rect.width)) isExact = false;
  });
  return isExact;
}

/** That of a transform, so that a lossy coder spends nothing on a clear block. */
const BLOCK_SIDE = 8;
/** With fewer clear blocks than this, their mask would cost more than they spare. */
const LEAST_CLEAR_SHARE = 1 / 16;

/** As `copyChanges`, by whole blocks, for an opaque frame. Returns false, and copies nothing, if that would not pay. */
export function copyChangedBlocks(
  target: number,
  { previous, current }: Required<Pick<Neighbors, "previous" | "current">>,
  rect: Rect,
  shape: Shape,
  kernels: Kernels<"raster">,
): boolean {
  const pixel = pixelBytes(shape);
  const unchanged: Rect[] = [];
  for (let y = 0; y < rect.height; y += BLOCK_SIDE)
    for (let x = 0; x < rect.width; x += BLOCK_SIDE) {
      const size = { width: Math.min(BLOCK_SIDE, rect.width - x), height: Math.min(BLOCK_SIDE, rect.height - y) };
      const bytes = size.width * pixel;
      let isSame = true;
      eachRowOf({ x: rect.x + x, y: rect.y + y, ...size }, shape, (at) => {
        isSame &&= kernels.firstDifference(previous + at, current + at, bytes) === bytes;
      });
      if (isSame) unchanged.push({ x, y, ...size });
    }
  if (unchanged.length * BLOCK_SIDE ** 2 < LEAST_CLEAR_SHARE * rect.width * rect.height) return false;
  copyRect(target, current, rect, shape);
  const copy = view.u8(target, rect.width * rect.height * pixel);
  for (const block of unchanged)
    eachRowOf(block, { ...shape, ...rect }, (at) => copy.fill(0, at, at + block.width * pixel));
  return true;
}
