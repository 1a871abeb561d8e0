// Writes one block from its matches, in whichever of the three forms is shortest.
import {
  assignCodes,
  DISTANCE_SYMBOLS,
  DYNAMIC,
  distanceExtraBits,
  distanceSymbolOf,
  END_OF_BLOCK,
  FEW_ZEROS,
  FIRST_LENGTH,
  FIXED,
  FIXED_DISTANCE_BITS,
  FIXED_LITERAL_SYMBOLS,
  fixedLiteralBits,
  LENGTH_ORDER,
  LENGTH_SYMBOLS,
  LITERAL_SYMBOLS,
  leastDistance,
  leastLength,
  leastRun,
  lengthExtraBits,
  lengthIndexOf,
  MANY_ZEROS,
  MAX_CODE_BITS,
  REPEAT,
  runExtraBits,
  STORED,
} from "./alphabet";
import { addToWord, chooseLengths, setWord, wordAt } from "./huffman";

/** Literals, and the match after them. The last of a block has a length of 0. */
@unmanaged
export class Match {
  literals: u32;
  length: u16;
  distance: u16;
}

export const MATCH_BYTES = offsetof<Match>();

/** Where bits go, lowest first. Fewer than 8 wait in `bits`. Writing touches 8 bytes from `output`. */
@unmanaged
export class BitWriter {
  bits: u64;
  bitCount: i32;
  output: usize;
  /** What a literal cost in the last block, in sixteenths of a bit. */
  literalCost: i32;
}

const MAX_LENGTH_CODE_BITS = 7;
const MAX_STORED_BYTES = 65535;
/** Literals and lengths come first, and distances from here on. */
const FIRST_DISTANCE = FIXED_LITERAL_SYMBOLS;
const SYMBOLS = FIRST_DISTANCE + DISTANCE_SYMBOLS;
const COUNTS = memory.data(SYMBOLS * sizeof<u32>());
const LENGTHS = memory.data(SYMBOLS);
const CODES = memory.data(SYMBOLS * sizeof<u16>());
/** The lengths as the header lists them, and then as its own symbols, each above the byte of its extra bits. */
const LISTED = memory.data(SYMBOLS);
const RUNS = memory.data(SYMBOLS * sizeof<u32>());
const RUN_COUNTS = memory.data(LENGTH_SYMBOLS * sizeof<u32>());
const RUN_LENGTHS = memory.data(LENGTH_SYMBOLS);
const RUN_CODES = memory.data(LENGTH_SYMBOLS * sizeof<u16>());

/** @inline */
function byteAt(bytes: usize, index: i32): i32 {
  return load<u8>(bytes + <usize>index);
}

/** @inline */
function codeAt(codes: usize, symbol: i32): u64 {
  return load<u16>(codes + <usize>symbol * sizeof<u16>());
}

/** Up to 56 bits. */
export function putBits(writer: BitWriter, bits: u64, count: i32): void {
  const all = writer.bits | (bits << (<u64>writer.bitCount));
  const total = writer.bitCount + count;
  store<u64>(writer.output, all);
  writer.output += total >> 3;
  writer.bits = all >> <u64>(total & ~7);
  writer.bitCount = total & 7;
}

function countSymbols(bytes: usize, matches: usize): void {
  memory.fill(COUNTS, 0, SYMBOLS * sizeof<u32>());
  setWord(COUNTS, END_OF_BLOCK, 1);
  for (let at = matches; ; at += MATCH_BYTES) {
    const match = changetype<Match>(at);
    for (const end = bytes + match.literals; bytes < end; bytes++) addToWord(COUNTS, load<u8>(bytes), 1);
    if (match.length == 0) return;
    addToWord(COUNTS, FIRST_LENGTH + lengthIndexOf(match.length), 1);
    addToWord(COUNTS, FIRST_DISTANCE + distanceSymbolOf(match.distance), 1);
    bytes += match.length;
  }
}

/** The bits of the symbols below `end`, with their extra bits. */
function codedBits(end: i32): i32 {
  let bits = 0;
  for (let symbol = 0; symbol < end; symbol++) {
    const extraBits =
      symbol >= FIRST_DISTANCE ? distanceExtraBits(symbol - FIRST_DISTANCE) : lengthExtraBits(symbol - FIRST_LENGTH);
    bits += wordAt(COUNTS, symbol) * (byteAt(LENGTHS, symbol) + extraBits);
  }
  return bits;
}

function useFixedLengths(): void {
  for (let symbol = 0; symbol < SYMBOLS; symbol++)
    store<u8>(LENGTHS + <usize>symbol, symbol < FIRST_DISTANCE ? fixedLiteralBits(symbol) : FIXED_DISTANCE_BITS);
}

/** Codes the first `count` of `LISTED` as runs, and returns their number. */
function findRuns(count: i32): i32 {
  let runs = 0;
  memory.fill(RUN_COUNTS, 0, LENGTH_SYMBOLS * sizeof<u32>());
  for (let at = 0; at < count;) {
    const length = byteAt(LISTED, at);
    let same = 1;
    while (at + same < count && byteAt(LISTED, at + same) == length) same++;
    const mayRun = same >= 3 && (length == 0 || (at > 0 && byteAt(LISTED, at - 1) == length));
    const symbol = !mayRun ? length : length > 0 ? REPEAT : same < leastRun(MANY_ZEROS) ? FEW_ZEROS : MANY_ZEROS;
    const extra = mayRun ? min(same - leastRun(symbol), (1 << runExtraBits(symbol)) - 1) : 0;
    setWord(RUNS, runs++, (symbol << 8) | extra);
    addToWord(RUN_COUNTS, symbol, 1);
    at += mayRun ? leastRun(symbol) + extra : 1;
  }
  return runs;
}

/** How many of `count` lengths from `first` on a header must list. @inline */
function usedOf(first: i32, count: i32): i32 {
  while (byteAt(LENGTHS, first + count - 1) == 0) count--;
  return count;
}

function putDynamicHeader(writer: BitWriter): void {
  const literals = usedOf(0, LITERAL_SYMBOLS);
  const distances = usedOf(FIRST_DISTANCE, DISTANCE_SYMBOLS);
  memory.copy(LISTED, LENGTHS, literals);
  memory.copy(LISTED + <usize>literals, LENGTHS + FIRST_DISTANCE, distances);
  const runs = findRuns(literals + distances);
  chooseLengths(RUN_LENGTHS, RUN_COUNTS, LENGTH_SYMBOLS, MAX_LENGTH_CODE_BITS);
  assignCodes(RUN_CODES, RUN_LENGTHS, LENGTH_SYMBOLS);
  let listed = LENGTH_SYMBOLS;
  while (listed > 4 && byteAt(RUN_LENGTHS, byteAt(LENGTH_ORDER, listed - 1)) == 0) listed--;

  putBits(writer, (literals - FIRST_LENGTH) | ((distances - 1) << 5) | ((listed - 4) << 10), 14);
  for (let index = 0; index < listed; index++) putBits(writer, byteAt(RUN_LENGTHS, byteAt(LENGTH_ORDER, index)), 3);
  for (let index = 0; index < runs; index++) {
    const symbol = <i32>(wordAt(RUNS, index) >> 8);
    putBits(writer, codeAt(RUN_CODES, symbol), byteAt(RUN_LENGTHS, symbol));
    putBits(writer, wordAt(RUNS, index) & 255, runExtraBits(symbol));
  }
}

/** Three at a time, with the writer's fields in registers. @inline */
function putLiterals(writer: BitWriter, bytes: usize, count: usize): void {
  const end = bytes + count;
  let bits = writer.bits;
  let bitCount = writer.bitCount;
  let output = writer.output;
  while (bytes < end) {
    for (const groupEnd = min(end, bytes + 3); bytes < groupEnd; bytes++) {
      const literal = <i32>load<u8>(bytes);
      bits |= codeAt(CODES, literal) << (<u64>bitCount);
      bitCount += byteAt(LENGTHS, literal);
    }
    store<u64>(output, bits);
    output += bitCount >> 3;
    bits >>= <u64>(bitCount & ~7);
    bitCount &= 7;
  }
  writer.bits = bits;
  writer.bitCount = bitCount;
  writer.output = output;
}

function putSymbols(writer: BitWriter, bytes: usize, matches: usize): void {
  assignCodes(CODES, LENGTHS, FIRST_DISTANCE);
  assignCodes(CODES + FIRST_DISTANCE * sizeof<u16>(), LENGTHS + FIRST_DISTANCE, DISTANCE_SYMBOLS);
  for (let at = matches; ; at += MATCH_BYTES) {
    const match = changetype<Match>(at);
    putLiterals(writer, bytes, match.literals);
    const length = <i32>match.length;
    if (length == 0) break;
    const index = lengthIndexOf(length);
    const far = distanceSymbolOf(match.distance);
    let count = byteAt(LENGTHS, FIRST_LENGTH + index);
    let bits = codeAt(CODES, FIRST_LENGTH + index) | ((<u64>(length - leastLength(index))) << (<u64>count));
    count += lengthExtraBits(index);
    bits |= codeAt(CODES, FIRST_DISTANCE + far) << (<u64>count);
    count += byteAt(LENGTHS, FIRST_DISTANCE + far);
    bits |= (<u64>(<i32>match.distance - leastDistance(far))) << (<u64>count);
    putBits(writer, bits, count + distanceExtraBits(far));
    bytes += match.literals + length;
  }
  putBits(writer, codeAt(CODES, END_OF_BLOCK), byteAt(LENGTHS, END_OF_BLOCK));
}

function putStored(writer: BitWriter, bytes: usize, count: i32, isLast: bool): void {
  do {
    const length = min(count, MAX_STORED_BYTES);
    count -= length;
    putBits(writer, <u64>(isLast && count == 0) | (STORED << 1), 3);
    putBits(writer, 0, -writer.bitCount & 7);
    putBits(writer, <u32>(length | (~length << 16)), 32);
    memory.copy(writer.output, bytes, length);
    writer.output += length;
    bytes += length;
  } while (count > 0);
}

function noteLiteralCost(writer: BitWriter): void {
  let literals: u32 = 0;
  for (let symbol = 0; symbol < END_OF_BLOCK; symbol++) literals += wordAt(COUNTS, symbol);
  if (literals >= <u32>END_OF_BLOCK) writer.literalCost = (16 * codedBits(END_OF_BLOCK)) / literals;
}

const BEFORE = memory.data(<i32>offsetof<BitWriter>());

/** `matches` cover the `count` bytes. It writes at most 10 bytes more than those, but may scribble on 300 more. */
export function putBlock(writer: BitWriter, bytes: usize, count: i32, matches: usize, isLast: bool): void {
  countSymbols(bytes, matches);
  useFixedLengths();
  const fixedBits = codedBits(SYMBOLS);
  memory.fill(LENGTHS, 0, SYMBOLS);
  chooseLengths(LENGTHS, COUNTS, LITERAL_SYMBOLS, MAX_CODE_BITS);
  chooseLengths(LENGTHS + FIRST_DISTANCE, COUNTS + FIRST_DISTANCE * sizeof<u32>(), DISTANCE_SYMBOLS, MAX_CODE_BITS);
  noteLiteralCost(writer);

  // The header is measured by writing it.
  memory.copy(BEFORE, changetype<usize>(writer), offsetof<BitWriter>());
  putBits(writer, <u64>isLast | (DYNAMIC << 1), 3);
  putDynamicHeader(writer);
  const dynamicBits = 8 * <i32>(writer.output - changetype<BitWriter>(BEFORE).output) + codedBits(SYMBOLS);
  if (dynamicBits >= min(fixedBits, 8 * count)) {
    memory.copy(changetype<usize>(writer), BEFORE, offsetof<BitWriter>());
    if (fixedBits > 8 * count + 16) {
      putStored(writer, bytes, count, isLast);
      return;
    }
    useFixedLengths();
    putBits(writer, <u64>isLast | (FIXED << 1), 3);
  }
  putSymbols(writer, bytes, matches);
}
