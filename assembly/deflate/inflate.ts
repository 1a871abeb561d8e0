// Reads deflate. Its place in the input is a count of bits, and eight bytes are loaded from there for each step. A step
// that turns out to have passed the end of the input is simply not taken, so the input may come in pieces of any size.
import {
  DISTANCE_SYMBOLS,
  DYNAMIC,
  FIRST_LENGTH,
  FIXED,
  FIXED_DISTANCE_BITS,
  FIXED_DISTANCE_SYMBOLS,
  FIXED_LITERAL_SYMBOLS,
  fixedLiteralBits,
  LENGTH_ORDER,
  LENGTH_SYMBOLS,
  LITERAL_SYMBOLS,
  leastRun,
  MAX_MATCH,
  REPEAT,
  runExtraBits,
  STORED,
  WINDOW_BYTES,
} from "./alphabet";
import {
  Alphabet,
  buildTable,
  CODE_BITS_SHIFT,
  DISTANCE_INDEX_BITS,
  DISTANCE_TABLE_BYTES,
  entryAt,
  IS_MATCH,
  LENGTH_INDEX_BITS,
  LITERAL_INDEX_BITS,
  LITERAL_TABLE_BYTES,
  LITERALS_MASK,
  LITERALS_SHIFT,
  lookUp,
} from "./tables";

/** The most bytes that may be fed at once. */
export const INPUT_BYTES = 32768;
/** More than a block's header, which is the most that is left over from one feeding to the next, or read past the end. */
const HEADER_BYTES = 1024;
const OUTPUT_BYTES = 98304;

const AT_HEADER = 0;
const IN_STORED = 1;
const IN_CODED = 2;
export const ENDED = 3;
export const DAMAGED = 4;

/** The tables, the input and the output follow it, so it is passed by its address. @record */
@unmanaged
export class Inflation {
  phase: i32;
  /** What the last call wrote ends here. */
  output: usize;
  /** In bits. */
  position: u32;
  inputEnd: u32;
  isLastBlock: i32;
  storedBytes: i32;
}

const LITERALS_AT: usize = 64;
const DISTANCES_AT = LITERALS_AT + <usize>LITERAL_TABLE_BYTES;
const INPUT_AT = DISTANCES_AT + <usize>DISTANCE_TABLE_BYTES;
const OUTPUT_AT = INPUT_AT + <usize>(INPUT_BYTES + 2 * HEADER_BYTES);
/** The window comes first. The last step may run on by a match and a word or two. */
const OUTPUT_END_AT = OUTPUT_AT + <usize>(WINDOW_BYTES + OUTPUT_BYTES);
export const INFLATION_BYTES = <i32>OUTPUT_END_AT + MAX_MATCH + 32;

const LENGTHS = memory.data(FIXED_LITERAL_SYMBOLS + FIXED_DISTANCE_SYMBOLS + 138);

export function startInflation(state: Inflation): void {
  memory.fill(changetype<usize>(state), 0, LITERALS_AT);
  state.output = changetype<usize>(state) + OUTPUT_AT;
}

/** Makes room for `count` more bytes of input, and returns where to put them. Call it once `inflate` has given nothing. */
export function feedInflation(state: Inflation, count: i32): usize {
  const input = changetype<usize>(state) + INPUT_AT;
  const left = (state.inputEnd >> 3) - (state.position >> 3);
  memory.copy(input, input + (state.position >> 3), left);
  state.position &= 7;
  state.inputEnd = (left + count) << 3;
  return input + left;
}

/** At least 57 bits. @inline */
function bitsAt(input: usize, position: u32): u64 {
  return load<u64>(input + (position >> 3)) >> <u64>(position & 7);
}

/** @inline */
function take(state: Inflation, count: i32): i32 {
  const bits = <i32>bitsAt(changetype<usize>(state) + INPUT_AT, state.position) & ((1 << count) - 1);
  state.position += count;
  return bits;
}

function buildTables(state: Inflation, literals: i32, distances: i32): bool {
  const base = changetype<usize>(state);
  return (
    buildTable(base + LITERALS_AT, LITERAL_INDEX_BITS, Alphabet.literals, LENGTHS, literals) &&
    buildTable(base + DISTANCES_AT, DISTANCE_INDEX_BITS, Alphabet.distances, LENGTHS + <usize>literals, distances)
  );
}

function readDynamicCodes(state: Inflation): bool {
  const table = changetype<usize>(state) + DISTANCES_AT;
  const literals = FIRST_LENGTH + take(state, 5);
  const distances = 1 + take(state, 5);
  const listed = 4 + take(state, 4);
  if (literals > LITERAL_SYMBOLS || distances > DISTANCE_SYMBOLS) return false;
  for (let index = 0; index < LENGTH_SYMBOLS; index++)
    store<u8>(LENGTHS + <usize>load<u8>(LENGTH_ORDER + <usize>index), index < listed ? take(state, 3) : 0);
  if (!buildTable(table, LENGTH_INDEX_BITS, Alphabet.lengths, LENGTHS, LENGTH_SYMBOLS)) return false;
  let filled = 0;
  while (filled < literals + distances) {
    const entry = entryAt(
      table,
      <u32>bitsAt(changetype<usize>(state) + INPUT_AT, state.position) & ((1 << LENGTH_INDEX_BITS) - 1),
    );
    const symbol = <i32>(entry >> 16);
    state.position += entry == 0 ? LENGTH_INDEX_BITS : entry & 255;
    if (entry == 0 || (symbol == REPEAT && filled == 0)) return false;
    const count = symbol < REPEAT ? 1 : leastRun(symbol) + take(state, runExtraBits(symbol));
    const length = symbol < REPEAT ? symbol : symbol == REPEAT ? <i32>load<u8>(LENGTHS + <usize>filled - 1) : 0;
    memory.fill(LENGTHS + <usize>filled, <u8>length, count);
    filled += count;
  }
  return filled == literals + distances && state.position <= state.inputEnd && buildTables(state, literals, distances);
}

/** Returns false if the input ends first. */
function readHeader(state: Inflation): bool {
  const start = state.position;
  state.isLastBlock = take(state, 1);
  const kind = take(state, 2);
  let isSound = false;
  if (kind == STORED) {
    state.position = (state.position + 7) & ~7;
    state.storedBytes = take(state, 16);
    isSound = (state.storedBytes ^ take(state, 16)) == 0xffff;
  } else if (kind == FIXED) {
    for (let symbol = 0; symbol < FIXED_LITERAL_SYMBOLS; symbol++)
      store<u8>(LENGTHS + <usize>symbol, fixedLiteralBits(symbol));
    memory.fill(LENGTHS + FIXED_LITERAL_SYMBOLS, <u8>FIXED_DISTANCE_BITS, FIXED_DISTANCE_SYMBOLS);
    isSound = buildTables(state, FIXED_LITERAL_SYMBOLS, FIXED_DISTANCE_SYMBOLS);
  } else if (kind == DYNAMIC) isSound = readDynamicCodes(state);
  if (state.position > state.inputEnd) {
    state.position = start;
    return false;
  }
  state.phase = !isSound ? DAMAGED : kind == STORED ? IN_STORED : IN_CODED;
  return true;
}

/** @inline */
function endBlock(state: Inflation): void {
  state.phase = state.isLastBlock ? ENDED : AT_HEADER;
}

function copyStored(state: Inflation): void {
  const base = changetype<usize>(state);
  const count = min(
    state.storedBytes,
    min(<i32>((state.inputEnd - state.position) >> 3), <i32>(base + OUTPUT_END_AT - state.output)),
  );
  memory.copy(state.output, base + INPUT_AT + (state.position >> 3), count);
  state.output += count;
  state.position += count << 3;
  state.storedBytes -= count;
  if (state.storedBytes == 0) endBlock(state);
}

/** By a distance under 8: what repeats that many bytes through a word, and the most whole repeats in a word, in bytes. */
const REPEATERS = memory.data<u64>([
  0, 0x0101010101010101, 0x0001000100010001, 0x0001000001000001, 0x0000000100000001, 0x0000010000000001,
  0x0001000000000001, 0x0100000000000001,
]);
const STRIDES = memory.data<u8>([0, 8, 8, 6, 8, 5, 6, 7]);

/** A word at a time, so it writes up to 7 bytes too many. @inline */
function copyMatch(target: usize, distance: usize, length: usize): void {
  const end = target + length;
  if (distance < min<usize>(length, 8)) {
    const pattern = load<u64>(target - distance) & (((<u64>1) << (<u64>(distance << 3))) - 1);
    const word = pattern * load<u64>(REPEATERS + (distance << 3));
    const stride = <usize>load<u8>(STRIDES + distance);
    do {
      store<u64>(target, word);
      target += stride;
    } while (target < end);
    return;
  }
  do {
    store<u64>(target, load<u64>(target - distance));
    target += 8;
  } while (target < end);
}

/** A length or a distance. @inline */
function withExtraBits(entry: u32, bits: u64): usize {
  const used = <u32>bits & (((<u32>1) << (entry & 31)) - 1);
  return <usize>((entry >> 16) + (used >> ((entry >> CODE_BITS_SHIFT) & 15)));
}

/** A step takes at most this many entries of literals, so that the next entry's index lies within the bits that were loaded. */
const STEP_ENTRIES = 4;
const STEP_BITS: u32 = STEP_ENTRIES * LITERAL_INDEX_BITS;

/** @inline */
function firstEntry(literals: usize, bits: u64): u32 {
  return entryAt(literals, <u32>bits & ((1 << LITERAL_INDEX_BITS) - 1));
}

/** Each step ends by looking up the next one's entry, before a match is copied, so that a wrong guess at it is soon found. */
function decodeBlock(state: Inflation): void {
  const base = changetype<usize>(state);
  const input = base + INPUT_AT;
  const literals = base + LITERALS_AT;
  const inputEnd = state.inputEnd;
  let position = state.position;
  let output = state.output;
  let bits = bitsAt(input, position);
  let entry = firstEntry(literals, bits);
  while (output < base + OUTPUT_END_AT) {
    if (position + STEP_BITS <= inputEnd && entry & LITERALS_MASK) {
      let left = STEP_ENTRIES;
      do {
        store<u16>(output, entry >> 16);
        output += (entry >> LITERALS_SHIFT) & 3;
        position += entry & 255;
        bits >>= <u64>entry;
        entry = firstEntry(literals, bits);
      } while (--left > 0 && entry & LITERALS_MASK);
      bits = bitsAt(input, position);
      if (left == 0) continue;
    }
    if (!(entry & IS_MATCH)) entry = lookUp(literals, LITERAL_INDEX_BITS, bits);
    let next = position + (entry & 255);
    if (entry & IS_MATCH) {
      const length = withExtraBits(entry, bits);
      bits >>= <u64>entry;
      const far = lookUp(base + DISTANCES_AT, DISTANCE_INDEX_BITS, bits);
      const distance = withExtraBits(far, bits);
      next += far == 0 ? 15 : far & 255;
      if (next > inputEnd) break;
      if (distance - 1 >= output - (base + OUTPUT_AT)) {
        state.phase = DAMAGED;
        break;
      }
      position = next;
      bits = bitsAt(input, position);
      entry = firstEntry(literals, bits);
      copyMatch(output, distance, length);
      output += length;
    } else if (entry & LITERALS_MASK) {
      // At the very end of the input, the first of a pair may be there without the second. It comes with the next piece.
      if (next > inputEnd) break;
      store<u16>(output, entry >> 16);
      output += (entry >> LITERALS_SHIFT) & 3;
      position = next;
      bits = bitsAt(input, position);
      entry = firstEntry(literals, bits);
    } else {
      if ((entry == 0 ? position + 15 : next) > inputEnd) break;
      if (entry == 0) state.phase = DAMAGED;
      else endBlock(state);
      position = next;
      break;
    }
  }
  state.position = position;
  state.output = output;
}

/** Decodes until the input is used up or the output is full. Returns the number of new bytes, which end at `state.output`. */
export function inflate(state: Inflation): i32 {
  const base = changetype<usize>(state);
  if (state.output >= base + OUTPUT_END_AT) {
    memory.copy(base + OUTPUT_AT, state.output - WINDOW_BYTES, WINDOW_BYTES);
    state.output = base + OUTPUT_AT + WINDOW_BYTES;
  }
  const start = state.output;
  while (state.phase < ENDED && state.output < base + OUTPUT_END_AT) {
    if (state.phase == AT_HEADER && !readHeader(state)) break;
    if (state.phase == IN_STORED) copyStored(state);
    else if (state.phase == IN_CODED) decodeBlock(state);
    if (state.phase != AT_HEADER) break;
  }
  return <i32>(state.output - start);
}
