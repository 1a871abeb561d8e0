// Takes a GIF's comments and other applications' data out. Its frames are then written again.
import { concat, hasText } from "../../core/bytes.ts";
import type { Optimizer } from "../../core/codec.ts";
import { BLOCK, EXTENSION, FLAG, LOOP_APPLICATIONS, METADATA_APPLICATIONS } from "./blocks.ts";

const SCREEN = { bytes: 13, flags: 10 };
const FRAME = { bytes: 10, flags: 9 };
const LOOP_BYTES = 19;

const paletteBytes = (flags: number): number => (flags & FLAG.palette ? 3 << ((flags & FLAG.paletteBits) + 1) : 0);
const screenBytes = (file: Uint8Array): number => SCREEN.bytes + paletteBytes(file[SCREEN.flags]);

/** `extras` are all extensions but the graphic controls and the loop count. */
function outlineOf(file: Uint8Array): { extras: { start: number; end: number }[]; length: number } {
  const extras = [];
  let at = screenBytes(file);
  while (file[at] === BLOCK.extension || file[at] === BLOCK.frame || file[at] === 0) {
    const start = at;
    const [kind, label] = [file[at], file[at + 1]];
    if (kind === BLOCK.frame) at += FRAME.bytes + paletteBytes(file[at + FRAME.flags]) + 1;
    else if (kind === BLOCK.extension) at += 2;
    while (file[at] > 0) at += 1 + file[at];
    at++;
    const isLoop = label === EXTENSION.application && LOOP_APPLICATIONS.some((name) => hasText(file, name, start + 2));
    if (kind === BLOCK.extension && label !== EXTENSION.graphicControl && !isLoop) extras.push({ start, end: at });
  }
  return { extras, length: at + 1 };
}

async function strip(file: Uint8Array): Promise<Uint8Array> {
  const { extras, length } = outlineOf(file);
  const dropped = extras.filter(({ start }) => !hasText(file, METADATA_APPLICATIONS.icc, start + 2));
  const ends = [...dropped.map(({ start }) => start), length];
  return concat(ends.map((end, index) => file.subarray(dropped[index - 1]?.end ?? 0, end)));
}

/** Some viewers look for the count of loops only in the first block, so that stays first. */
async function restore(file: Uint8Array, source: Uint8Array): Promise<Uint8Array> {
  const outline = outlineOf(source);
  const extras = outline.extras
    .filter(({ end }) => end <= source.length)
    .map(({ start, end }) => source.subarray(start, end));
  const at = screenBytes(file) + (file[screenBytes(file) + 1] === EXTENSION.application ? LOOP_BYTES : 0);
  return concat([file.subarray(0, at), ...extras, file.subarray(at), source.subarray(outline.length)]);
}

export const optimizer: Optimizer = { strip, restore, isWrittenAgain: () => true };
