// The bytes of a GIF's blocks.
import { concat, latin1 } from "../../core/bytes.ts";
import type { Shape } from "../../types.ts";
import { BLOCK, DISPOSALS, EXTENSION, FLAG, type GifFrame, LOOP_APPLICATIONS } from "./blocks.ts";

const MAX_PIECE_BYTES = 255;
const MAX_WORD = 65535;
/** In the screen's flags: the source had 8 bits a channel. */
const FULL_RESOLUTION = 0x70;

const words = (...values: number[]): number[] => values.flatMap((value) => [value & 255, value >> 8]);

/** The bits of an index into `colors`, whose table has a power of two of entries. */
export const indexBits = (colors: Uint32Array): number => Math.max(1, Math.ceil(Math.log2(colors.length)));

function tableOf(colors: Uint32Array): Uint8Array {
  return Uint8Array.from({ length: 3 << indexBits(colors) }, (_, at) => colors[Math.floor(at / 3)] >> (8 * (at % 3)));
}

/** All before the first frame. */
export function packStart({ width, height }: Shape, colors: Uint32Array, loop: number): Uint8Array {
  const screen = [...words(width, height), FLAG.palette | FULL_RESOLUTION | (indexBits(colors) - 1), 0, 0];
  const repeats = words(Math.min(MAX_WORD, Math.max(0, loop - 1)));
  const looping =
    loop === 1 ? [] : [BLOCK.extension, EXTENSION.application, ...latin1(LOOP_APPLICATIONS[0]), ...repeats, 0];
  return concat([latin1("GIF89a"), Uint8Array.from(screen), tableOf(colors), Uint8Array.from(looping)]);
}

export interface PackedFrame extends Omit<GifFrame, "interlaced" | "palette" | "durationMs"> {
  /** Absent where the screen's serve. */
  colors?: Uint32Array;
  ticks: number;
}

export function packFrame(frame: PackedFrame, codes: Uint8Array): Uint8Array {
  const { x, y, width, height, colors, transparentIndex, disposal, ticks, rootBits } = frame;
  const flags = (DISPOSALS.lastIndexOf(disposal) << 2) | (transparentIndex === undefined ? 0 : FLAG.transparency);
  const timing = words(Math.min(MAX_WORD, ticks));
  const control = [BLOCK.extension, EXTENSION.graphicControl, 4, flags, ...timing, transparentIndex ?? 0, 0];
  const place = [BLOCK.frame, ...words(x, y, width, height), colors ? FLAG.palette | (indexBits(colors) - 1) : 0];
  const head = [...control, ...place, ...(colors ? tableOf(colors) : []), rootBits];

  const bytes = new Uint8Array(head.length + codes.length + Math.ceil(codes.length / MAX_PIECE_BYTES) + 1);
  bytes.set(head);
  for (let from = 0, at = head.length; from < codes.length; from += MAX_PIECE_BYTES, at += MAX_PIECE_BYTES + 1) {
    const piece = codes.subarray(from, from + MAX_PIECE_BYTES);
    bytes[at] = piece.length;
    bytes.set(piece, at + 1);
  }
  return bytes;
}
