// The blocks of a GIF.

import { dataView, hasText } from "../../core/bytes.ts";
import type { Header } from "../../core/codec.ts";
import type { Patch } from "../../core/compositor.ts";
import { corrupt, endsEarly } from "../../errors.ts";
import type { Input } from "../../io/input.ts";
import type { Rect } from "../../types.ts";

export const LABEL = "GIF";
export const BLOCK = { extension: 0x21, frame: 0x2c, end: 0x3b };
export const EXTENSION = { graphicControl: 0xf9, application: 0xff };
/** Each is followed by a piece of 3 bytes: 1, and how often to repeat. */
export const LOOP_APPLICATIONS = ["\x0bNETSCAPE2.0\x03\x01", "\x0bANIMEXTS1.0\x03\x01"];
export const METADATA_APPLICATIONS = { icc: "\x0bICCRGBG1", xmp: "\x0bXMP DataXMP" };
/** By number. Some encoders write 4 for 3. */
export const DISPOSALS = ["keep", "keep", "clear", "restore", "restore"] as const;
export const MS_PER_TICK = 10;
export const FLAG = { palette: 0x80, interlaced: 0x40, paletteBits: 7, transparency: 1 };
const WINDOW_BYTES = 65536;
const MAX_EXTENSIONS = 65536;

export interface GifFrame extends Rect, Pick<Patch, "disposal" | "durationMs">, Pick<Header, "unread"> {
  /** The number of plays, if a block before this frame gives it. */
  loop?: number;
  interlaced: boolean;
  /** Its own, if any. */
  palette?: Uint8Array;
  transparentIndex?: number;
  /** The bits of an index in its LZW data, which comes next. */
  rootBits: number;
}

async function readPalette(input: Input, flags: number): Promise<Uint8Array | undefined> {
  return flags & FLAG.palette ? (await input.read(3 << ((flags & FLAG.paletteBits) + 1))).slice() : undefined;
}

export async function readScreen(input: Input): Promise<{ width: number; height: number; palette?: Uint8Array }> {
  const head = await input.read(13);
  if (head.length < 13) throw endsEarly(LABEL);
  const [width, height] = [6, 8].map((at) => dataView(head).getUint16(at, true));
  return { width, height, palette: await readPalette(input, head[10]) };
}

/** Passes each of a run of length-prefixed pieces to `visit`. Returns false if the file ends first. */
export async function readPieces(input: Input, visit?: (piece: Uint8Array) => void): Promise<boolean> {
  for (let wanted = 512; ; wanted = WINDOW_BYTES) {
    const window = await input.peek(wanted);
    const isLast = window.length < wanted;
    let at = 0;
    for (; window[at] > 0 && (isLast || at + window[at] < window.length); at += 1 + window[at])
      visit?.(window.subarray(at + 1, at + 1 + window[at]));
    const hasEnded = window[at] === 0;
    await input.skip(at + Number(hasEnded));
    if (hasEnded || isLast) return hasEnded;
  }
}

/** Reads up to the next frame's data, or says why there is none. */
export async function readFrame(input: Input): Promise<GifFrame | "end" | "cut"> {
  const control: Pick<GifFrame, "transparentIndex" | "disposal" | "durationMs" | "loop" | "unread"> = {
    disposal: "keep",
    durationMs: 0,
  };
  for (let count = 0; count < MAX_EXTENSIONS; count++) {
    const [kind] = await input.read(1);
    if (kind === BLOCK.extension) {
      const bytes = await input.peek(17);
      const [label, , flags, low, high, index] = bytes;
      if (label === EXTENSION.graphicControl) {
        control.transparentIndex = flags & FLAG.transparency ? index : undefined;
        control.disposal = DISPOSALS[(flags >> 2) & 7] ?? "keep";
        control.durationMs = MS_PER_TICK * (low | (high << 8));
      }
      if (label === EXTENSION.application && LOOP_APPLICATIONS.some((name) => hasText(bytes, name, 1))) {
        const repeats = bytes[15] | (bytes[16] << 8);
        control.loop = repeats === 0 ? 0 : repeats + 1;
      }
      for (const kind of ["icc", "xmp"] as const)
        if (label === EXTENSION.application && hasText(bytes, METADATA_APPLICATIONS[kind], 1))
          control.unread = [...new Set(control.unread).add(kind)];
      await input.skip(1);
      await readPieces(input);
    } else if (kind === BLOCK.frame) {
      const head = await input.read(9);
      const palette = await readPalette(input, head[8]);
      const [rootBits] = await input.read(1);
      if (rootBits === undefined) return "cut";
      const [x, y, width, height] = [0, 2, 4, 6].map((at) => dataView(head).getUint16(at, true));
      return {
        x,
        y,
        width,
        height,
        interlaced: (head[8] & FLAG.interlaced) !== 0,
        palette,
        ...control,
        rootBits,
      };
    } else if (kind !== 0) {
      return kind === undefined ? "cut" : "end";
    }
  }
  throw corrupt(LABEL, `it has more than ${MAX_EXTENSIONS} blocks before a frame`);
}
