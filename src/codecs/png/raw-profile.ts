// ImageMagick's way to keep EXIF, IPTC and the like in a text chunk, which ExifTool and libvips follow: the keyword is
// "Raw profile type" and a name, and the text is that name, a length and hexadecimal digits.
import { latin1 } from "../../core/bytes.ts";

export const RAW_PROFILE = "Raw profile type ";
const DIGITS = latin1("0123456789abcdef");
const BYTES_PER_LINE = 36;
const NEWLINE = 10;
/** Enough for the name and the length. */
const HEAD_BYTES = 128;

export function readRawProfile(text: Uint8Array): Uint8Array | undefined {
  const head = /^\s*\S.*\n\s*(\d+)\s/.exec(String.fromCharCode(...text.subarray(0, HEAD_BYTES)));
  if (!head || 2 * Number(head[1]) > text.length) return undefined;
  const bytes = new Uint8Array(Number(head[1]));
  let count = 0;
  for (let at = head[0].length; at < text.length && count < 2 * bytes.length; at++) {
    // Setting this bit makes a letter small, and leaves a figure as it is.
    const digit = text[at] > 0x20 ? DIGITS.indexOf(text[at] | 0x20) : -1;
    if (digit >= 0) bytes[count >> 1] |= digit << (count++ % 2 ? 0 : 4);
  }
  return count === 2 * bytes.length ? bytes : undefined;
}

export function writeRawProfile(name: string, bytes: Uint8Array): Uint8Array {
  const head = latin1(`\n${name}\n${String(bytes.length).padStart(8)}\n`);
  const text = new Uint8Array(head.length + 2 * bytes.length + Math.ceil(bytes.length / BYTES_PER_LINE)).fill(NEWLINE);
  text.set(head);
  bytes.forEach((byte, index) => {
    const at = head.length + 2 * index + Math.floor(index / BYTES_PER_LINE);
    text[at] = DIGITS[byte >> 4];
    text[at + 1] = DIGITS[byte & 15];
  });
  return text;
}
