// The CRC-32 of PNG and zlib, eight bytes a turn.
import { dataView } from "./bytes.ts";

const POLYNOMIAL = 0xedb88320;

/** Entry 256 * n + b is the CRC of byte b followed by n zeros. */
const TABLE = new Int32Array(8 * 256);
for (let index = 0; index < TABLE.length; index++) {
  let value = index < 256 ? index : TABLE[index - 256];
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? POLYNOMIAL : 0);
  TABLE[index] = value;
}

/** Pass the CRC of the bytes before these to continue it. */
export function crc32(bytes: Uint8Array, before = 0): number {
  let crc = ~before;
  let at = 0;
  const words = dataView(bytes);
  for (const last = bytes.length - 8; at <= last; at += 8) {
    const low = crc ^ words.getInt32(at, true);
    const high = words.getInt32(at + 4, true);
    crc =
      TABLE[1792 + (low & 255)] ^
      TABLE[1536 + ((low >>> 8) & 255)] ^
      TABLE[1280 + ((low >>> 16) & 255)] ^
      TABLE[1024 + (low >>> 24)] ^
      (TABLE[768 + (high & 255)] ^
        TABLE[512 + ((high >>> 8) & 255)] ^
        TABLE[256 + ((high >>> 16) & 255)] ^
        TABLE[high >>> 24]);
  }
  for (; at < bytes.length; at++) crc = (crc >>> 8) ^ TABLE[(crc ^ bytes[at]) & 255];
  return ~crc >>> 0;
}
