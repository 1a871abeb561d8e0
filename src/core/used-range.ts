// How much of their nominal range deep samples use. A CT scan fills a thirtieth of its 16 bits, and a quantiser's step
// that went by all of them would flatten it.
import { view } from "../backends/wasm/heap.ts";
import type { HeapRange } from "../backends/webgpu/task.ts";
import type { Shape } from "../types.ts";
import type { Job } from "./job.ts";
import { hasAlpha } from "./rows.ts";

/** `whole` has all the pixels, if they are in memory. */
type Samples = { shape: Shape; whole: Uint8Array | HeapRange | undefined };

/** Samples are taken to use at least as many levels as 8 bits have, and are counted in as many bins. */
const LEVELS = 256;
const ROWS_PER_CHECKPOINT = 256;

export const leastShare = (depth: number): number => Math.min(1, LEVELS / 2 ** depth);

function rowOf(whole: Uint8Array | HeapRange, y: number, count: number): Uint16Array {
  const offset = y * count * Uint16Array.BYTES_PER_ELEMENT;
  return whole instanceof Uint8Array
    ? new Uint16Array(whole.buffer, whole.byteOffset + offset, count)
    : view.u16(whole.address + offset, count);
}

/** Empty bins do not count, so neither does the gap to the far-off value that a scanner pads its corners with. */
async function shareOf({ shape, whole }: Samples, job: Job): Promise<number> {
  const { width, height, channels, depth } = shape;
  if (depth <= 8 || !whole) return 1;
  const isUsed = new Uint8Array(LEVELS);
  const colors = hasAlpha(shape) ? channels - 1 : channels;
  for (let y = 0; y < height; y++) {
    const row = rowOf(whole, y, width * channels);
    for (let channel = 0; channel < colors; channel++)
      for (let at = channel; at < row.length; at += channels) isUsed[row[at] >> (depth - 8)] = 1;
    if (y % ROWS_PER_CHECKPOINT === 0) await job.checkpoint("encode", 0);
  }
  return Math.max(leastShare(depth), isUsed.reduce((sum, one) => sum + one) / LEVELS);
}

/** From 0 to 1, of the group that uses most. Samples that are not all in memory count as using everything. */
export async function usedShare(groups: Samples[], job: Job): Promise<number> {
  let share = 0;
  for (const group of groups) share = Math.max(share, await shareOf(group, job));
  return share;
}
