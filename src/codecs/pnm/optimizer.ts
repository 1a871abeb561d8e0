// Removes the comments of a PNM file and of any further images in it, and all other bytes after them.

import { concat, latin1 } from "../../core/bytes.ts";
import type { Optimizer } from "../../core/codec.ts";
import { Input } from "../../io/input.ts";
import { warnOfRemovedData } from "../../metadata/strip/removed-data.ts";
import { LABEL, type Pnm, readHeader } from "./header.ts";
import { hasSignature } from "./signature.ts";

const TUPLE_TYPES = ["GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"];

function formatHeader(magic: string, { width, height, channels, peak, isBitmap }: Pnm): string {
  if (magic !== "P7") return `${magic}\n${width} ${height}\n${isBitmap ? "" : `${peak}\n`}`;
  return `P7\nWIDTH ${width}\nHEIGHT ${height}\nDEPTH ${channels}\nMAXVAL ${peak}\nTUPLTYPE ${TUPLE_TYPES[channels - 1]}\nENDHDR\n`;
}

/** The digits and spaces of a plain raster, up to the first other text. */
function stripPlainRaster(raster: Uint8Array): Uint8Array {
  const text = new TextDecoder("latin1").decode(raster).replace(/#[^\r\n]*/g, "");
  return new TextEncoder().encode(/^[\d\t-\r +]*/.exec(text)?.[0]);
}

export const optimizer: Optimizer = {
  async strip(file, _, job) {
    const parts: Uint8Array[] = [];
    let remainder = file;
    while (hasSignature(remainder)) {
      const input = new Input(remainder, job);
      const header = await readHeader(input);
      const { width, height, channels, peak, isBitmap, isText } = header;
      const rowByteCount = isBitmap ? Math.ceil(width / 8) : width * channels * (peak > 255 ? 2 : 1);
      const end = isText ? remainder.length : input.position + rowByteCount * height;
      const raster = remainder.subarray(input.position, end);
      const magic = String.fromCharCode(...remainder.subarray(0, 2));
      parts.push(latin1(formatHeader(magic, header)), isText ? stripPlainRaster(raster) : raster);
      remainder = remainder.subarray(end);
      job.requireFrames(LABEL, parts.length / 2, 0, 0);
      await job.pause();
    }
    warnOfRemovedData(remainder.length, LABEL, job);
    return concat(parts);
  },
};
