// The entropy-coded data of a scan. Bytes are unstuffed ahead of the decoders into a buffer that fills downwards, so
// that a little-endian load has the next bit on top. A decoder's whole reading state is then one number, `at`.
import { reversed } from "../vectors";

/** More than any Huffman-coded MCU can take: 10 blocks of 64 symbols of 31 bits. */
export const MCU_BYTES = 4096;
const CAPACITY = 16384;
/** The buffer has room below its data for an MCU that runs past the end. */
const LOWEST = MCU_BYTES + 64;
const TOP = LOWEST + CAPACITY;
export const BUFFER_BYTES = TOP + 16;

export const NO_MARKER = 0;
/** Stands for the marker where the file ends without one. */
export const END_OF_FILE = 0x100;

@unmanaged
export class Bits {
  /** File bytes not yet unstuffed. */
  raw: usize;
  rawEnd: usize;
  rawIsLast: bool;
  /** The marker that unstuffing stopped at. `raw` is then at its 0xFF. */
  marker: i32;
  buffer: usize;
  /** The offset of the last byte unstuffed. */
  filled: i32;
  /** The index of the next bit in the buffer. It falls as bits are read. */
  at: i32;
}

/** At least 57 bits from `at` on, the first on top. @inline */
export function peek(buffer: usize, at: i32): u64 {
  return load<u64>(buffer + <usize>(at >> 3) - 7) << (<u64>(~at & 7));
}

/** The first `count` bits of a peek, 0 to 32. @inline */
export function leading(window: u64, count: i32): i32 {
  return <i32>((window >> 32) >> <u64>(32 - count));
}

/** The signed value of `size` magnitude bits (T.81 F.2.2.1). @inline */
export function extended(window: u64, size: i32): i32 {
  return leading(window, size) - (((1 << size) - 1) & ~(<i32>(<i64>window >> 63)));
}

/** Negative once more bits have been read than there are. @inline */
export function bitsLeft(bits: Bits): i32 {
  return bits.at + 1 - 8 * bits.filled;
}

export function discardBuffered(bits: Bits): void {
  bits.filled = TOP;
  bits.at = 8 * TOP - 1;
}

/** Unstuffs until the buffer is full, a marker comes, or the bytes run out. */
function unstuff(bits: Bits): void {
  const lowest = bits.buffer + LOWEST;
  const rawEnd = bits.rawEnd;
  let raw = bits.raw;
  let out = bits.buffer + <usize>bits.filled;
  while (out > lowest && raw < rawEnd) {
    if (ASC_FEATURE_SIMD) {
      if (raw + 16 <= rawEnd) {
        const bytes = v128.load(raw);
        v128.store(out - 16, reversed(bytes));
        const flags = i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(-1)));
        if (flags == 0) {
          raw += 16;
          out -= 16;
          continue;
        }
        raw += <usize>ctz(flags);
        out -= <usize>ctz(flags);
      }
    }
    const byte = load<u8>(raw);
    if (byte == 0xff) {
      if (raw + 1 == rawEnd) break;
      const second = <i32>load<u8>(raw + 1);
      if (second != 0 && second != 0xff) {
        bits.marker = second;
        break;
      }
      raw++;
      if (second == 0xff) continue; // A fill byte.
    }
    store<u8>(--out, byte);
    raw++;
  }
  if (bits.marker == NO_MARKER && bits.rawIsLast && out > lowest) bits.marker = END_OF_FILE;
  store<u64>(out - 8, 0);
  bits.raw = raw;
  bits.filled = <i32>(out - bits.buffer);
}

function refill(bits: Bits): bool {
  const rise = TOP - 1 - (bits.at >> 3);
  const kept = bits.buffer + <usize>bits.filled;
  memory.copy(kept + <usize>rise, kept, TOP - rise - bits.filled);
  bits.filled += rise;
  bits.at += 8 * rise;
  unstuff(bits);
  return bits.marker != NO_MARKER || bitsLeft(bits) >= 8 * MCU_BYTES;
}

/** Makes sure that the next MCU is buffered, or all there is of it. False: more of the file is needed. @inline */
export function topUp(bits: Bits): bool {
  return bitsLeft(bits) >= 8 * MCU_BYTES || bits.marker != NO_MARKER || refill(bits);
}

/** Drops data up to the next marker. False: more of the file is needed. */
export function seekMarker(bits: Bits): bool {
  while (bits.marker == NO_MARKER) {
    discardBuffered(bits);
    if (!refill(bits)) return false;
  }
  discardBuffered(bits);
  return true;
}

export function passMarker(bits: Bits): void {
  bits.raw += 2;
  bits.marker = NO_MARKER;
}
