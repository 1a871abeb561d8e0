// Deflate's symbols (RFC 1951 section 3.2.5) and its canonical codes (3.2.2).

export const WINDOW_BYTES = 32768;
export const MIN_MATCH = 3;
export const MAX_MATCH = 258;
export const END_OF_BLOCK = 256;
export const FIRST_LENGTH = 257;
/** The fixed codes have two more of each than a stream may use. */
export const LITERAL_SYMBOLS = 286;
export const FIXED_LITERAL_SYMBOLS = 288;
export const DISTANCE_SYMBOLS = 30;
export const FIXED_DISTANCE_SYMBOLS = 32;
export const FIXED_DISTANCE_BITS = 5;
export const MAX_CODE_BITS = 15;

export const STORED = 0;
export const FIXED = 1;
export const DYNAMIC = 2;

/** A dynamic block's code lengths have a code of their own: 0 to 15, and three kinds of run. */
export const LENGTH_SYMBOLS = 19;
export const REPEAT = 16;
export const FEW_ZEROS = 17;
export const MANY_ZEROS = 18;
export const LENGTH_ORDER = memory.data<u8>([16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15]);

/** @inline */
export function runExtraBits(symbol: i32): i32 {
  return symbol == MANY_ZEROS ? 7 : max(0, symbol - 14) * <i32>(symbol >= REPEAT);
}

/** @inline */
export function leastRun(symbol: i32): i32 {
  return symbol == MANY_ZEROS ? 11 : 3;
}

/** @inline */
export function fixedLiteralBits(symbol: i32): i32 {
  return symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8;
}

/** Each doubling of a length takes four symbols, which here count from `FIRST_LENGTH`. The longest has its own. @inline */
export function lengthExtraBits(index: i32): i32 {
  return index == 28 ? 0 : max(0, (index >> 2) - 1);
}

/** @inline */
export function leastLength(index: i32): i32 {
  return index == 28 ? MAX_MATCH : MIN_MATCH + (index < 4 ? index : (4 + (index & 3)) << lengthExtraBits(index));
}

/** @inline */
export function lengthIndexOf(length: i32): i32 {
  const extraBits = max(0, 29 - clz(length - MIN_MATCH));
  return length == MAX_MATCH ? 28 : 4 * extraBits + ((length - MIN_MATCH) >> extraBits);
}

/** Each doubling of a distance takes two symbols. @inline */
export function distanceExtraBits(symbol: i32): i32 {
  return max(0, (symbol >> 1) - 1);
}

/** @inline */
export function leastDistance(symbol: i32): i32 {
  return 1 + (symbol < 2 ? symbol : (2 + (symbol & 1)) << distanceExtraBits(symbol));
}

/** @inline */
export function distanceSymbolOf(distance: i32): i32 {
  const extraBits = max(0, 30 - clz(distance - 1));
  return 2 * extraBits + ((distance - 1) >> extraBits);
}

/** Codes are sent highest bit first, in a stream that is read lowest bit first. @inline */
function reversed(code: u32, bits: i32): u32 {
  code = ((code & 0x5555) << 1) | ((code >> 1) & 0x5555);
  code = ((code & 0x3333) << 2) | ((code >> 2) & 0x3333);
  code = ((code & 0x0f0f) << 4) | ((code >> 4) & 0x0f0f);
  return (((code & 255) << 8) | (code >> 8)) >> (16 - bits);
}

const NEXT_CODES = memory.data((MAX_CODE_BITS + 1) * sizeof<u32>());

/** Writes each symbol's code as a u16, reversed, from its length as a byte. Returns false if the lengths ask for too many codes. */
export function assignCodes(codes: usize, lengths: usize, count: i32): bool {
  memory.fill(NEXT_CODES, 0, (MAX_CODE_BITS + 1) * sizeof<u32>());
  for (let symbol: usize = 0; symbol < <usize>count; symbol++) {
    const counter = NEXT_CODES + <usize>load<u8>(lengths + symbol) * sizeof<u32>();
    store<u32>(counter, load<u32>(counter) + 1);
  }
  let first: u32 = 0;
  for (let bits: usize = 1; bits <= <usize>MAX_CODE_BITS; bits++) {
    const end = first + load<u32>(NEXT_CODES + bits * sizeof<u32>());
    if (end > (<u32>1) << (<u32>bits)) return false;
    store<u32>(NEXT_CODES + bits * sizeof<u32>(), first);
    first = end << 1;
  }
  for (let symbol: usize = 0; symbol < <usize>count; symbol++) {
    const bits = <i32>load<u8>(lengths + symbol);
    const counter = NEXT_CODES + <usize>bits * sizeof<u32>();
    store<u16>(codes + 2 * symbol, bits > 0 ? reversed(load<u32>(counter), bits) : 0);
    store<u32>(counter, load<u32>(counter) + 1);
  }
  return true;
}
