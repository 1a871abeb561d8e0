// Huffman decoding tables (T.81 annex C and F.2.2.3), with look-ups on the next few bits in front of the canonical search.
import { extended, leading } from "./bits";

export const LOOKUP_BITS = 11;
export const SKIP_BITS = 12;
const MAX_LENGTH = 16;

// A table's parts, as byte offsets.
/** u16 by look-up: a code's length << 8 | its symbol, or 0 for a longer code. */
const SYMBOLS: usize = 0;
/** i32 by look-up: a whole AC coefficient, as value << 16 | (run + 1) << 8 | bits taken; or 0 if it does not fit. */
export const COEFFICIENTS: usize = SYMBOLS + (2 << LOOKUP_BITS);
/** u16 by look-up: as many AC symbols as fit, as coefficients passed << 6 | bits taken. */
export const SKIPS: usize = COEFFICIENTS + (4 << LOOKUP_BITS);
/** i32 by length: the first code after those of that length, and what turns a code into an index of VALUES. */
const LIMITS: usize = SKIPS + (2 << SKIP_BITS);
const OFFSETS: usize = LIMITS + 4 * (MAX_LENGTH + 1);
const VALUES: usize = OFFSETS + 4 * (MAX_LENGTH + 1);
/** u8: set once bits have matched no code. */
export const SAW_BAD_CODE: usize = VALUES + 256;
export const TABLE_BYTES: usize = SAW_BAD_CODE + 1;

/** The step of a coefficient entry at the end of a block: past any position. */
const END_STEP = 64;
/** Added to a skip entry's count when its last symbol ends the block. */
export const SKIP_ENDS = 512;
/** The count of a skip entry whose first code is too long. */
const SKIP_FAILS = 256;
const ZERO_RUN = 0xf0;

/** `definition` is 16 counts and the symbols, which the caller has checked: at most 256, and no length over-full. */
export function buildTable(table: usize, definition: usize): void {
  memory.fill(table + SYMBOLS, 0, 2 << LOOKUP_BITS);
  let code = 0;
  let index = 0;
  for (let length = 1; length <= MAX_LENGTH; length++, code <<= 1) {
    store<i32>(table + OFFSETS + length * 4, index - code);
    for (let left = <i32>load<u8>(definition + length - 1); left > 0; left--, code++, index++) {
      const symbol = <i32>load<u8>(definition + MAX_LENGTH + index);
      store<u8>(table + VALUES + index, symbol);
      if (length > LOOKUP_BITS) continue;
      const spare = LOOKUP_BITS - length;
      for (let slot = code << spare; slot < (code + 1) << spare; slot++)
        store<u16>(table + SYMBOLS + slot * 2, (length << 8) | symbol);
    }
    store<i32>(table + LIMITS + length * 4, code);
  }
}

/** Bits that match no code count as symbol 0, as viewers have it. */
function longSymbol(table: usize, window: u64): i32 {
  for (let length = LOOKUP_BITS + 1; length <= MAX_LENGTH; length++) {
    const code = leading(window, length);
    if (code >= load<i32>(table + LIMITS + length * 4)) continue;
    return (length << 8) | <i32>load<u8>(table + VALUES + code + load<i32>(table + OFFSETS + length * 4));
  }
  store<u8>(table + SAW_BAD_CODE, 1);
  return MAX_LENGTH << 8;
}

/** @inline */
function shortSymbol(table: usize, window: u64): i32 {
  return <i32>load<u16>(table + ((<usize>(window >> (64 - LOOKUP_BITS))) << 1), SYMBOLS);
}

/** The next code's length << 8 | its symbol. @inline */
export function nextSymbol(table: usize, window: u64): i32 {
  const found = shortSymbol(table, window);
  return found != 0 ? found : longSymbol(table, window);
}

/** The next AC symbol with its magnitude bits, in the form of a COEFFICIENTS entry. */
export function nextCoefficient(table: usize, window: u64): i32 {
  const found = nextSymbol(table, window);
  const length = found >> 8;
  const size = found & 15;
  const step = size == 0 && (found & 255) != ZERO_RUN ? END_STEP : ((found >> 4) & 15) + 1;
  return (extended(window << (<u64>length), size) << 16) | (step << 8) | (length + size);
}

export function buildCoefficients(table: usize): void {
  for (let slot = 0; slot < 1 << LOOKUP_BITS; slot++) {
    const window = (<u64>slot) << (64 - LOOKUP_BITS);
    const entry = shortSymbol(table, window) != 0 ? nextCoefficient(table, window) : 0;
    store<i32>(table + COEFFICIENTS + slot * 4, (entry & 255) <= LOOKUP_BITS ? entry : 0);
  }
}

/** Only the codes must lie within the look-up: the last symbol's magnitude bits may run past it. */
export function buildSkips(table: usize): void {
  for (let slot = 0; slot < 1 << SKIP_BITS; slot++) {
    let taken = 0;
    let passed = 0;
    while (taken < SKIP_BITS && passed < 64) {
      const found = shortSymbol(table, (<u64>slot) << (<u64>(64 - SKIP_BITS + taken)));
      if (found == 0 || taken + (found >> 8) > SKIP_BITS) break;
      taken += (found >> 8) + (found & 15);
      passed += (found & 15) == 0 && (found & 255) != ZERO_RUN ? SKIP_ENDS : ((found >> 4) & 15) + 1;
    }
    store<u16>(table + SKIPS + slot * 2, ((taken == 0 ? SKIP_FAILS : passed) << 6) | taken);
  }
}
