// The headers of a BMP, from OS/2's 12 bytes to Windows' 124.
import { dataView, hasText, roundUp } from "../../core/bytes.ts";
import { corrupt, endsEarly, unsupported } from "../../errors.ts";
import type { Input } from "../../io/input.ts";
import { densityFromMeters } from "../../metadata/density.ts";
import type { Density } from "../../types.ts";

export const LABEL = "BMP";
export const FILE_HEADER_BYTES = 14;
export const INFO_BYTES = { core: 12, plain: 40, withAlphaMask: 56, os2: 64, v5: 124 };
export const COMPRESSION = { none: 0, rle8: 1, rle4: 2, fields: 3, alphaFields: 6 };
/** Offsets in the file. */
export const AT = {
  fileSize: 2,
  pixels: 10,
  infoSize: 14,
  width: 18,
  height: 22,
  planes: 26,
  bits: 28,
  compression: 30,
  imageSize: 34,
  density: 38,
  colors: 46,
  masks: 54,
  colorSpace: 70,
  intent: 122,
  profile: 126,
  profileSize: 130,
};
export const BYTE_MASKS = [0xff0000, 0xff00, 0xff];
const FIVE_BIT_MASKS = [0x7c00, 0x3e0, 0x1f];
const MAX_HEADER_BYTES = FILE_HEADER_BYTES + INFO_BYTES.v5 + 1024;

export interface Bmp {
  density: Density | undefined;
  width: number;
  height: number;
  isTopDown: boolean;
  bits: number;
  isRunLength: boolean;
  pixelsAt: number;
  /** Red, green, blue and maybe alpha, for 16 bits and more. */
  masks: number[];
  /** 256 entries of red, green, blue and a spare byte, for 8 bits and fewer. */
  palette: Uint8Array;
  profile?: { start: number; end: number };
}

export function strideOf(width: number, bits: number): number {
  return roundUp(width * bits, 32) / 8;
}

function checkCoding(bits: number, compression: number, infoBytes: number): void {
  const hasFields = compression === COMPRESSION.fields || compression === COMPRESSION.alphaFields;
  if (infoBytes === INFO_BYTES.os2 && compression > COMPRESSION.rle4) throw unsupported(LABEL, "OS/2 compression");
  if (compression > COMPRESSION.rle4 && !hasFields)
    throw unsupported(LABEL, compression <= 5 ? "an embedded JPEG or PNG" : `compression ${compression}`);
  if (bits === 64) throw unsupported(LABEL, "64 bits a pixel");
  const allowed = hasFields ? [16, 24, 32] : [[1, 2, 4, 8, 16, 24, 32], [8], [4]][compression];
  if (!allowed.includes(bits)) throw corrupt(LABEL, `it claims ${bits} bits a pixel with compression ${compression}`);
}

/** Leaves the input at the start of the file. */
export async function readHeader(input: Input): Promise<Bmp> {
  const present = await input.peek(MAX_HEADER_BYTES);
  const bytes = new Uint8Array(MAX_HEADER_BYTES);
  bytes.set(present);
  const data = dataView(bytes);
  const infoBytes = data.getUint32(AT.infoSize, true);
  const infoEnd = FILE_HEADER_BYTES + infoBytes;
  if (present.length >= AT.width && (infoBytes < INFO_BYTES.core || infoBytes > INFO_BYTES.v5))
    throw corrupt(LABEL, `its header claims ${infoBytes} bytes`);
  if (present.length < Math.max(AT.width, infoEnd)) throw endsEarly(LABEL);

  const isCore = infoBytes === INFO_BYTES.core;
  const field = (at: number): number => (at < infoEnd ? data.getUint32(at, true) : 0);
  const [width, signedHeight] = isCore
    ? [data.getUint16(18, true), data.getUint16(20, true)]
    : [field(AT.width) | 0, field(AT.height) | 0];
  const [bits, compression, pixelsAt] = [
    data.getUint16(isCore ? 24 : AT.bits, true),
    field(AT.compression),
    field(AT.pixels),
  ];
  if (width < 1 || signedHeight === 0) throw corrupt(LABEL, `its size is ${width} x ${signedHeight}`);
  if (pixelsAt < infoEnd) throw corrupt(LABEL, "its pixels start inside its header");
  checkCoding(bits, compression, infoBytes);

  const maskCount = compression === COMPRESSION.alphaFields || infoBytes >= INFO_BYTES.withAlphaMask ? 4 : 3;
  const stored = Array.from(
    { length: maskCount },
    (_, index) => (data.getUint32(AT.masks + 4 * index, true) & (2 ** bits - 1)) >>> 0,
  );
  const masks =
    compression >= COMPRESSION.fields ? stored.slice(0, stored[3] ? 4 : 3) : bits === 16 ? FIVE_BIT_MASKS : BYTE_MASKS;

  const entryBytes = isCore ? 3 : 4;
  const colors = Math.min(field(AT.colors) || 256, Math.floor((pixelsAt - infoEnd) / entryBytes));
  const palette = Uint8Array.from({ length: 1024 }, (_, at) =>
    at >> 2 < colors && at % 4 < 3 ? bytes[infoEnd + (at >> 2) * entryBytes + 2 - (at % 4)] : 0,
  );
  const start = FILE_HEADER_BYTES + field(AT.profile);
  const profile =
    infoBytes === INFO_BYTES.v5 && hasText(bytes, "DEBM", AT.colorSpace)
      ? { start, end: start + field(AT.profileSize) }
      : undefined;
  const isRunLength = compression === COMPRESSION.rle8 || compression === COMPRESSION.rle4;
  return {
    density: densityFromMeters(field(AT.density), field(AT.density + 4)),
    width,
    height: Math.abs(signedHeight),
    isTopDown: signedHeight < 0,
    bits,
    isRunLength,
    pixelsAt,
    masks,
    palette,
    profile,
  };
}
