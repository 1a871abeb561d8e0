// The decoder's tables. The next bits of the stream index a table whose entry says all that follows from them.
// A code that is longer than the index has an entry that points to a second table, of its remaining bits.
import {
  assignCodes,
  DISTANCE_SYMBOLS,
  distanceExtraBits,
  END_OF_BLOCK,
  FIRST_LENGTH,
  FIXED_LITERAL_SYMBOLS,
  LITERAL_SYMBOLS,
  leastDistance,
  leastLength,
  lengthExtraBits,
  MAX_CODE_BITS,
} from "./alphabet";

// An entry has the bits to consume in its low byte and a value in its high half. One that is 0 matches no code.
/** How many literals the value holds, 0 to 2, is at this bit. */
export const LITERALS_SHIFT = 8;
export const LITERALS_MASK: u32 = 3 << LITERALS_SHIFT;
/** The value is a least length or distance, and the bits to consume include the extra ones, which follow the code's own. */
export const IS_MATCH: u32 = 1 << 10;
export const CODE_BITS_SHIFT = 12;
/** The value is where a second table starts, or 0 for the end of the block. */
export const IS_SPECIAL: u32 = 1 << 11;

export const LITERAL_INDEX_BITS = 11;
export const DISTANCE_INDEX_BITS = 8;
export const LENGTH_INDEX_BITS = 7;
/** At worst, each symbol has a second table of its own. */
export const LITERAL_TABLE_BYTES =
  4 * ((1 << LITERAL_INDEX_BITS) + (FIXED_LITERAL_SYMBOLS << (MAX_CODE_BITS - LITERAL_INDEX_BITS)));
export const DISTANCE_TABLE_BYTES = 4 * ((1 << DISTANCE_INDEX_BITS) + (32 << (MAX_CODE_BITS - DISTANCE_INDEX_BITS)));

export const enum Alphabet {
  literals,
  distances,
  lengths,
}

const CODES = memory.data(FIXED_LITERAL_SYMBOLS * sizeof<u16>());

/** @inline */
export function entryAt(table: usize, index: u32): u32 {
  return load<u32>(table + <usize>index * sizeof<u32>());
}

/** The entry of the code that `bits` start with. @inline */
export function lookUp(table: usize, indexBits: i32, bits: u64): u32 {
  const entry = entryAt(table, <u32>bits & ((1 << indexBits) - 1));
  if (!(entry & IS_SPECIAL) || entry >> 16 == 0) return entry;
  return entryAt(table, (entry >> 16) + (<u32>(bits >> <u64>indexBits) & ((1 << (MAX_CODE_BITS - indexBits)) - 1)));
}

/** @inline */
function matchEntry(least: i32, codeBits: i32, extraBits: i32): u32 {
  return (least << 16) | (codeBits << CODE_BITS_SHIFT) | IS_MATCH | (codeBits + extraBits);
}

/** @inline */
function entryOf(alphabet: Alphabet, symbol: i32, bits: i32): u32 {
  if (alphabet == Alphabet.distances)
    return symbol < DISTANCE_SYMBOLS ? matchEntry(leastDistance(symbol), bits, distanceExtraBits(symbol)) : 0;
  if (symbol < END_OF_BLOCK) return (symbol << 16) | (1 << LITERALS_SHIFT) | bits;
  if (symbol == END_OF_BLOCK) return IS_SPECIAL | bits;
  const index = symbol - FIRST_LENGTH;
  return symbol < LITERAL_SYMBOLS ? matchEntry(leastLength(index), bits, lengthExtraBits(index)) : 0;
}

/** Where a literal's code leaves room in the index for another's, the entry gives both. */
function pairLiterals(table: usize): void {
  // Downwards, since the second is looked up at a lower index, which must still hold one.
  for (let index: i32 = (1 << LITERAL_INDEX_BITS) - 1; index >= 0; index--) {
    const first = entryAt(table, index);
    const second = entryAt(table, <u32>index >> (first & 31));
    const bits = (first & 255) + (second & 255);
    const isPair = ((first & second & LITERALS_MASK) != 0) & (bits <= <u32>LITERAL_INDEX_BITS);
    const pair = ((second >> 16) << 24) | (first & 0xff0000) | (2 << LITERALS_SHIFT) | bits;
    store<u32>(table + <usize>index * sizeof<u32>(), select(pair, first, isPair));
  }
}

/** From a byte for the length of each symbol's code. Returns false if they make no code. */
export function buildTable(table: usize, indexBits: i32, alphabet: Alphabet, lengths: usize, count: i32): bool {
  if (!assignCodes(CODES, lengths, count)) return false;
  const restBits = MAX_CODE_BITS - indexBits;
  let free: u32 = 1 << indexBits;
  let shortestLiteral = MAX_CODE_BITS;
  memory.fill(table, 0, <usize>free * sizeof<u32>());
  for (let symbol = 0; symbol < count; symbol++) {
    const bits = <i32>load<u8>(lengths + <usize>symbol);
    if (bits == 0) continue;
    if (symbol < END_OF_BLOCK) shortestLiteral = min(shortestLiteral, bits);
    const code = <u32>load<u16>(CODES + <usize>symbol * sizeof<u16>());
    let first = code;
    let end: u32 = 1 << indexBits;
    let step: u32 = 1 << bits;
    if (bits > indexBits) {
      const pointer = table + <usize>(code & (end - 1)) * sizeof<u32>();
      if (load<u32>(pointer) == 0) {
        store<u32>(pointer, (free << 16) | IS_SPECIAL);
        memory.fill(table + <usize>free * sizeof<u32>(), 0, sizeof<u32>() << restBits);
        free += 1 << restBits;
      }
      first = (load<u32>(pointer) >> 16) + (code >> indexBits);
      end = (load<u32>(pointer) >> 16) + (1 << restBits);
      step >>= indexBits;
    }
    const entry = entryOf(alphabet, symbol, bits);
    for (let index = first; index < end; index += step) store<u32>(table + <usize>index * sizeof<u32>(), entry);
  }
  if (alphabet == Alphabet.literals && 2 * shortestLiteral <= indexBits) pairLiterals(table);
  return true;
}
