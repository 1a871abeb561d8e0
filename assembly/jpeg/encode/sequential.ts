// Huffman-codes MCUs in order: whole blocks for a sequential scan (T.81 F.1.2), or their DC for a progressive one.
// A mask of the non-zero coefficients gives the runs, so the loop turns once for each symbol, not for each position.

import { BLOCK_BYTES, coefficientAt } from "../block";
import { Coder, countSymbol, END_OF_BLOCK, magnitudeBits, putSymbol, sizeOf, TABLE_BYTES, ZERO_RUN } from "./coder";
import { significantMask } from "./mask";

/** @inline */
function countAc(table: usize, block: usize): void {
  let previous = 0;
  for (let mask = significantMask(block, 1) & ~1; mask != 0; mask &= mask - 1) {
    const k = <i32>ctz(mask);
    let run = k - previous - 1;
    for (; run > 15; run -= 16) countSymbol(table, ZERO_RUN);
    countSymbol(table, (run << 4) | sizeOf(coefficientAt(block, k)));
    previous = k;
  }
  if (previous < 63) countSymbol(table, END_OF_BLOCK);
}

/** `putBits` is spelt out, so that the writer's state stays in registers. @inline */
function writeAc(coder: Coder, table: usize, block: usize): void {
  let pending = coder.pending;
  let count = coder.pendingCount;
  let out = coder.out - 8;
  let previous = 0;
  for (let mask = significantMask(block, 1) & ~1; mask != 0;) {
    const k = <i32>ctz(mask);
    const run = k - previous - 1;
    let code: u32;
    let bits: u32 = 0;
    if (run <= 15) {
      const value = coefficientAt(block, k);
      const size = sizeOf(value);
      code = load<u32>(table + ((<usize>((run << 4) | size)) << 2));
      bits = magnitudeBits(value, size);
      previous = k;
      mask &= mask - 1;
    } else {
      code = load<u32>(table, ZERO_RUN << 2);
      previous += 16;
    }
    pending = (pending << (<u64>(code & 31))) | <u64>((code >> 5) | bits);
    count += code & 31;
    store<u64>(out, rotr(pending, <u64>count));
    out -= <usize>(count >> 3);
    count &= 7;
  }
  coder.pending = pending;
  coder.pendingCount = count;
  coder.out = out + 8;
  if (previous < 63) putSymbol(coder, table, END_OF_BLOCK, 0);
}

/** Returns the block's DC, the next one's predictor. */
function codeBlock(coder: Coder, tables: usize, block: usize, predictor: i32, withAc: bool): i32 {
  const dc = <i32>load<i16>(block);
  const size = sizeOf(dc - predictor);
  putSymbol(coder, tables, size, magnitudeBits(dc - predictor, size));
  if (withAc && coder.isCounting) countAc(tables + TABLE_BYTES, block);
  else if (withAc) writeAc(coder, tables + TABLE_BYTES, block);
  return dc;
}

/** Codes `count` blocks that lie side by side, with the tables of luma (0) or chroma (1). Returns the next predictor. */
export function codeBlocks(address: usize, blocks: usize, count: i32, kind: usize, predictor: i32, withAc: bool): i32 {
  const coder = changetype<Coder>(address);
  for (const end = blocks + <usize>count * BLOCK_BYTES; blocks < end; blocks += BLOCK_BYTES)
    predictor = codeBlock(coder, coder.tables + 2 * kind * TABLE_BYTES, blocks, predictor, withAc);
  return predictor;
}

/** Codes `count` blocks that only fill an MCU, in the fewest bits. */
export function codePadding(address: usize, count: i32, kind: usize, withAc: bool): void {
  const coder = changetype<Coder>(address);
  const tables = coder.tables + 2 * kind * TABLE_BYTES;
  for (let block = 0; block < count; block++) {
    putSymbol(coder, tables, 0, 0);
    if (withAc) putSymbol(coder, tables + TABLE_BYTES, END_OF_BLOCK, 0);
  }
}

/** Codes `count` MCUs from number `first` on, whose blocks start at `blocks`. Padding blocks cost the least they can. */
export function codeMcus(address: usize, blocks: usize, first: i32, count: i32, withAc: bool): void {
  const coder = changetype<Coder>(address);
  const luma = coder.tables;
  const chroma = luma + 2 * TABLE_BYTES;
  let column = first % coder.mcusAcross;
  let row = first / coder.mcusAcross;
  for (let done = 0; done < count; done++) {
    for (let y = row * coder.v; y < (row + 1) * coder.v; y++) {
      for (let x = column * coder.h; x < (column + 1) * coder.h; x++, blocks += BLOCK_BYTES) {
        if (x < coder.lumaAcross && y < coder.lumaDown) {
          coder.lumaPredictor = codeBlock(coder, luma, blocks, coder.lumaPredictor, withAc);
        } else {
          codePadding(address, 1, 0, withAc);
        }
      }
    }
    if (coder.chromas > 0) {
      coder.bluePredictor = codeBlock(coder, chroma, blocks, coder.bluePredictor, withAc);
      coder.redPredictor = codeBlock(coder, chroma, blocks + BLOCK_BYTES, coder.redPredictor, withAc);
      blocks += 2 * BLOCK_BYTES;
    }
    if (++column == coder.mcusAcross) {
      column = 0;
      row++;
    }
  }
}
