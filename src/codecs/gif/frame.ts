// The pixels of one GIF frame, in its own rectangle.
import { footprints, view } from "../../backends/wasm/heap.ts";
import type { Job } from "../../core/job.ts";
import { corrupt } from "../../errors.ts";
import type { Input } from "../../io/input.ts";
import type { Scope } from "../../memory/arena.ts";
import type { Channels } from "../../types.ts";
import { type GifFrame, LABEL, readPieces } from "./blocks.ts";

const MAX_ROOT_BITS = 11;
/** A 12-bit code for each pixel, with room for clear codes. */
const MAX_BYTES_PER_PIXEL = 1.6;
const PALETTE_BYTES = 1024;
/** Each interlaced pass's first row and step. */
const PASSES = [
  [0, 8],
  [4, 8],
  [2, 4],
  [1, 2],
];

export interface Gif {
  input: Input;
  job: Job;
  /** That of frames with none of their own. */
  palette?: Uint8Array;
}

/** Where row `y` of a frame comes in its data. */
function storedRow(y: number, { height, interlaced }: GifFrame): number {
  let before = 0;
  for (const [first, step] of interlaced ? PASSES : []) {
    if (y % step === first) return before + (y - first) / step;
    before += Math.ceil((height - first) / step);
  }
  return y;
}

const codeBytes = (pixels: number, input: Input): number =>
  Math.min(input.length ?? Infinity, Math.ceil(MAX_BYTES_PER_PIXEL * pixels) + 1024);

export const frameHeapBytes = (pixels: number, input: Input): number =>
  footprints([pixels, codeBytes(pixels, input), PALETTE_BYTES]);

/** The frame's palette as RGBA. It refuses a frame that cannot be decoded. */
export function colorsOf({ palette: own, transparentIndex, rootBits }: GifFrame, gif: Gif): Uint8Array {
  const palette = own ?? gif.palette;
  if (!palette) throw corrupt(LABEL, "its palette is missing");
  if (rootBits < 1 || rootBits > MAX_ROOT_BITS) throw corrupt(LABEL, `its codes start at ${rootBits} bits`);
  const colors = new Uint8Array(PALETTE_BYTES);
  for (let index = 0; index < 256; index++) {
    if (index === transparentIndex) continue;
    colors.set(palette.subarray(3 * index, 3 * index + 3), 4 * index);
    colors[4 * index + 3] = 255;
  }
  return colors;
}

/** Reads the frame's data. The result draws row `y` of it, with zeros where pixels are missing. */
export async function readPixels(
  frame: GifFrame,
  gif: Gif,
  { channels, partial }: { channels: Channels; partial: boolean },
  scope: Scope,
): Promise<(target: number, y: number) => void> {
  const { input, job } = gif;
  const kernels = await job.kernels("raster");
  const pixels = frame.width * frame.height;
  const room = codeBytes(pixels, input);
  const [table, codes, indices] = [scope.put(colorsOf(frame, gif)), scope.alloc(room), scope.alloc(pixels)];
  let length = 0;
  const isWhole = await readPieces(input, (piece) => {
    const kept = piece.subarray(0, room - length);
    view.u8(codes + length, kept.length).set(kept);
    length += kept.length;
  });
  const decoded = kernels.expandLzw(indices, pixels, codes, length, frame.rootBits);
  if (decoded < pixels) job.missingPixels(LABEL, partial, isWhole ? "its pixel data ends early" : undefined);
  return (target, y) => {
    const start = storedRow(y, frame) * frame.width;
    const count = Math.max(0, Math.min(frame.width, decoded - start));
    kernels.applyPalette(target, indices + start, count, table, channels);
    // This also clears the byte that the kernel writes past an RGB row.
    view.u8(target + count * channels, (frame.width - count) * channels + (4 - channels)).fill(0);
  };
}
