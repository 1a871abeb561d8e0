// Huffman-codes one band of one component's AC coefficients (T.81 G.1.2.2 and G.1.2.3).

import { BLOCK_BYTES, bandMask, coefficientAt } from "../block";
import { Coder, MAX_HELD, magnitudeBits, putBits, putSymbol, sizeOf, TABLE_BYTES, ZERO_RUN } from "./coder";
import { significantMask } from "./mask";

const LONGEST_EMPTY_RUN = 0x7fff;

/** Writes the low `count` bits, 0 to 63. @inline */
function putLong(coder: Coder, bits: u64, count: i32): void {
  if (coder.isCounting || count == 0) return;
  if (count > 32) putBits(coder, <u32>(bits >> 32), count - 32);
  putBits(coder, <u32>bits, min(count, 32));
}

function endEmptyRun(coder: Coder, table: usize): void {
  const width = 31 - clz(coder.emptyRun);
  putSymbol(coder, table, width << 4, 0);
  putLong(coder, <u64>(coder.emptyRun - (1 << width)), width);
  for (let index = 0; index < coder.heldCount; index++)
    putLong(coder, load<u64>(coder.heldAt(index)), load<i32>(coder.heldAt(index), 8));
  coder.emptyRun = 0;
  coder.heldCount = 0;
}

/** @inline */
function extendEmptyRun(coder: Coder, table: usize): void {
  if (++coder.emptyRun == LONGEST_EMPTY_RUN || coder.heldCount == MAX_HELD) endEmptyRun(coder, table);
}

/** @inline */
function codeFirst(coder: Coder, table: usize, block: usize, first: i32, last: i32, shift: i32): void {
  let mask = significantMask(block, 1 << shift) & bandMask(first, last);
  let previous = first - 1;
  if (mask != 0 && coder.emptyRun > 0) endEmptyRun(coder, table);
  for (; mask != 0; mask &= mask - 1) {
    const k = <i32>ctz(mask);
    let run = k - previous - 1;
    for (; run > 15; run -= 16) putSymbol(coder, table, ZERO_RUN, 0);
    const whole = coefficientAt(block, k);
    const value = (whole + ((whole >> 31) & ((1 << shift) - 1))) >> shift; // Rounds towards zero.
    const size = sizeOf(value);
    putSymbol(coder, table, (run << 4) | size, magnitudeBits(value, size));
    previous = k;
  }
  if (previous < last) extendEmptyRun(coder, table);
}

/** Coefficients that were non-zero before send one more bit each, after the next symbol. @inline */
function codeRefinement(coder: Coder, table: usize, block: usize, first: i32, last: i32, shift: i32): void {
  let mask = significantMask(block, 1 << shift) & bandMask(first, last);
  let fresh = mask & ~significantMask(block, 2 << shift);
  let previous = first - 1;
  let run = 0;
  let corrections: u64 = 0;
  let correctionCount = 0;
  if (fresh != 0 && coder.emptyRun > 0) endEmptyRun(coder, table);
  for (; mask != 0; mask &= mask - 1) {
    const k = <i32>ctz(mask);
    const value = coefficientAt(block, k);
    run += k - previous - 1;
    previous = k;
    for (; run > 15 && fresh != 0; run -= 16) {
      putSymbol(coder, table, ZERO_RUN, 0);
      putLong(coder, corrections, correctionCount);
      corrections = 0;
      correctionCount = 0;
    }
    if (((fresh >> <u64>k) & 1) == 0) {
      corrections = (corrections << 1) | <u64>((abs(value) >> shift) & 1);
      correctionCount++;
      continue;
    }
    putSymbol(coder, table, (run << 4) | 1, <u32>(value > 0));
    putLong(coder, corrections, correctionCount);
    corrections = 0;
    correctionCount = 0;
    run = 0;
    fresh &= fresh - 1;
  }
  if (correctionCount > 0) {
    store<u64>(coder.heldAt(coder.heldCount), corrections);
    store<i32>(coder.heldAt(coder.heldCount++), correctionCount, 8);
  }
  if (previous < last || run > 0 || correctionCount > 0) extendEmptyRun(coder, table);
}

/** @inline */
function tableOf(coder: Coder, component: i32): usize {
  return coder.tables + (component == 0 ? 1 : 3) * TABLE_BYTES;
}

/** The zigzag positions of one component that a scan codes, and the bit that it brings them down to. @record */
@unmanaged
export class ScanBand {
  component: i32;
  first: i32;
  last: i32;
  shift: i32;
  refines: bool;
}

/** Codes blocks `from` to `to` of block row `y` of a component. `blocks` holds the whole picture. */
export function codeBand(address: usize, blocks: usize, band: ScanBand, y: i32, from: i32, to: i32): void {
  const component = band.component;
  const first = band.first;
  const last = band.last;
  const shift = band.shift;
  const refines = band.refines;
  const coder = changetype<Coder>(address);
  const table = tableOf(coder, component);
  // h and v are 1 or 2, so these serve as shifts and as masks.
  const wide = component == 0 ? coder.h - 1 : 0;
  const tall = component == 0 ? coder.v - 1 : 0;
  const place = component == 0 ? (y & tall) * coder.h : coder.h * coder.v + component - 1;
  const mcuBytes = coder.mcuBytes;
  const row = blocks + <usize>((y >> tall) * coder.mcusAcross) * mcuBytes + <usize>place * BLOCK_BYTES;
  for (let x = from; x < to; x++) {
    const block = row + <usize>(x >> wide) * mcuBytes + <usize>(x & wide) * BLOCK_BYTES;
    if (refines) codeRefinement(coder, table, block, first, last, shift);
    else codeFirst(coder, table, block, first, last, shift);
  }
}

/** Codes `count` blocks of a component that lie side by side. */
export function codeBlockRow(address: usize, blocks: usize, count: i32, band: ScanBand): void {
  const coder = changetype<Coder>(address);
  const table = tableOf(coder, band.component);
  for (const end = blocks + <usize>count * BLOCK_BYTES; blocks < end; blocks += BLOCK_BYTES) {
    if (band.refines) codeRefinement(coder, table, blocks, band.first, band.last, band.shift);
    else codeFirst(coder, table, blocks, band.first, band.last, band.shift);
  }
}

export function endBand(address: usize, component: i32): void {
  const coder = changetype<Coder>(address);
  if (coder.emptyRun > 0) endEmptyRun(coder, tableOf(coder, component));
}
