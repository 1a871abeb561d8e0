// Reduces a BMP to its headers, palette, pixels and embedded profile. A linked profile is a path on its author's machine.
import { concat, dataView, hasText, latin1 } from "../../core/bytes.ts";
import type { Optimizer } from "../../core/codec.ts";
import { Input } from "../../io/input.ts";
import { AT, COMPRESSION, FILE_HEADER_BYTES, INFO_BYTES, readHeader, strideOf } from "./header.ts";

const MASK_BYTES: Record<number, number> = { [COMPRESSION.fields]: 12, [COMPRESSION.alphaFields]: 16 };

/** The size of the headers, the masks and the palette. */
function countHeaderBytes(file: Uint8Array, bitsPerPixel: number): number {
  const view = dataView(file);
  const infoBytes = view.getUint32(AT.infoSize, true);
  const readField = (offset: number): number =>
    offset + 4 <= FILE_HEADER_BYTES + infoBytes ? view.getUint32(offset, true) : 0;
  const colorCount = bitsPerPixel > 8 ? 0 : readField(AT.colors) || 2 ** bitsPerPixel;
  const infoAndMaskBytes = Math.max(
    infoBytes,
    AT.masks - FILE_HEADER_BYTES + (MASK_BYTES[readField(AT.compression)] ?? -Infinity),
  );
  return FILE_HEADER_BYTES + infoAndMaskBytes + colorCount * (infoBytes === INFO_BYTES.core ? 3 : 4);
}

export const optimizer: Optimizer = {
  async strip(file, _, job) {
    const { width, height, bits, isRunLength, pixelsAt, profile } = await readHeader(new Input(file, job));
    const header = file.slice(0, Math.min(pixelsAt, countHeaderBytes(file, bits)));
    const view = dataView(header);
    const infoEnd = FILE_HEADER_BYTES + view.getUint32(AT.infoSize, true);
    const declaredByteCount = (infoEnd >= AT.density && view.getUint32(AT.imageSize, true)) || file.length;
    const pixels = file.subarray(
      pixelsAt,
      pixelsAt + (isRunLength ? declaredByteCount : strideOf(width, bits) * height),
    );
    const icc = profile ? file.subarray(profile.start, profile.end) : new Uint8Array();
    view.setUint32(AT.fileSize, header.length + pixels.length + icc.length, true);
    view.setUint32(AT.pixels, header.length, true);
    if (bits > 8 && infoEnd >= AT.colors + 4) view.setUint32(AT.colors, 0, true);
    if (infoEnd === FILE_HEADER_BYTES + INFO_BYTES.v5) {
      // The signatures are stored as little-endian numbers, so they read backwards.
      if (hasText(header, "KNIL", AT.colorSpace)) header.set(latin1("BGRs"), AT.colorSpace);
      view.setUint32(AT.profile, profile ? header.length + pixels.length - FILE_HEADER_BYTES : 0, true);
      view.setUint32(AT.profileSize, icc.length, true);
    }
    return concat([header, pixels, icc]);
  },
};
