// The state of the Huffman encoder, and its two ways to take a symbol: count it, or write its code.
// Bits go to a buffer that fills downwards, so that a little-endian store needs no byte swap; `drain` puts them in order.
import { BLOCK_BYTES } from "../block";
import { reversed } from "../vectors";

/** A table is 256 u32: counts, or for each symbol its code << 5 | its length, with room made for the magnitude bits. */
export const TABLE_BYTES: usize = 1024;
export const END_OF_BLOCK = 0x00;
export const ZERO_RUN = 0xf0;
/** The words of correction bits that an end-of-band run may hold back. */
export const MAX_HELD = 64;

@unmanaged
export class Coder {
  // Blocks are stored an MCU after another: h x v of luma, then one of each chroma.
  mcusAcross: i32;
  h: i32;
  v: i32;
  chromas: i32;
  /** Luma blocks past these only pad an MCU. */
  lumaAcross: i32;
  lumaDown: i32;

  /** DC then AC, for luma then chroma. */
  tables: usize;
  isCounting: bool;
  /** The top of the bit buffer, the end of its whole bytes, and the bits after them. */
  top: usize;
  out: usize;
  pending: u64;
  pendingCount: i32;

  lumaPredictor: i32;
  bluePredictor: i32;
  redPredictor: i32;
  emptyRun: i32;
  heldCount: i32;

  /** @inline */
  get mcuBytes(): usize {
    return <usize>(this.h * this.v + this.chromas) * BLOCK_BYTES;
  }

  /** Held correction bits: for each block a u64 of bits and a u64 count. @inline */
  heldAt(index: i32): usize {
    return changetype<usize>(this) + ((offsetof<Coder>() + 7) & ~7) + <usize>index * 16;
  }
}

export function coderBytes(): i32 {
  return <i32>offsetof<Coder>() + 8 + MAX_HELD * 16;
}

/** A picture, and the luma blocks across and down each MCU. @record */
@unmanaged
export class McuLayout {
  width: i32;
  height: i32;
  channels: i32;
  h: i32;
  v: i32;
}

export function setUpCoder(address: usize, layout: McuLayout, top: usize): void {
  const coder = changetype<Coder>(address);
  coder.lumaAcross = (layout.width + 7) >> 3;
  coder.lumaDown = (layout.height + 7) >> 3;
  coder.mcusAcross = (coder.lumaAcross + layout.h - 1) / layout.h;
  coder.h = layout.h;
  coder.v = layout.v;
  coder.chromas = layout.channels - 1;
  coder.top = top;
}

export function beginPass(address: usize, tables: usize, isCounting: bool): void {
  const coder = changetype<Coder>(address);
  coder.tables = tables;
  coder.isCounting = isCounting;
  coder.out = coder.top;
  coder.pendingCount = 0;
  coder.lumaPredictor = 0;
  coder.bluePredictor = 0;
  coder.redPredictor = 0;
  coder.emptyRun = 0;
  coder.heldCount = 0;
}

/** The number of magnitude bits (T.81 F.1.2.1). @inline */
export function sizeOf(value: i32): i32 {
  return 32 - clz((value + (value >> 31)) ^ (value >> 31));
}

/** @inline */
export function magnitudeBits(value: i32, size: i32): u32 {
  return <u32>((value + (value >> 31)) & ((1 << size) - 1));
}

/** @inline */
export function countSymbol(table: usize, symbol: i32): void {
  store<u32>(table + ((<usize>symbol) << 2), load<u32>(table + ((<usize>symbol) << 2)) + 1);
}

/** Writes 1 to 32 bits. @inline */
export function putBits(coder: Coder, bits: u32, count: i32): void {
  const pending = (coder.pending << (<u64>count)) | <u64>bits;
  const total = coder.pendingCount + count;
  store<u64>(coder.out - 8, pending << (<u64>(64 - total)));
  coder.out -= <usize>(total >> 3);
  coder.pending = pending;
  coder.pendingCount = total & 7;
}

/** Takes a symbol with the magnitude bits that its low four bits announce. @inline */
export function putSymbol(coder: Coder, table: usize, symbol: i32, bits: u32): void {
  if (coder.isCounting) {
    countSymbol(table, symbol);
  } else {
    const code = load<u32>(table + ((<usize>symbol) << 2));
    putBits(coder, (code >> 5) | bits, code & 31);
  }
}

/** Moves the whole bytes to `target`, with a zero after each 0xFF, and returns their count. The last call pads with ones. */
export function drain(address: usize, target: usize, isLast: bool): i32 {
  const coder = changetype<Coder>(address);
  const padding = 8 - coder.pendingCount;
  if (isLast && padding < 8) putBits(coder, (1 << padding) - 1, padding);
  const end = coder.out;
  let to = target;
  for (let from = coder.top; from > end;) {
    if (ASC_FEATURE_SIMD) {
      if (from >= end + 16) {
        const bytes = reversed(v128.load(from - 16));
        v128.store(to, bytes);
        const flags = i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(-1)));
        const plain = <usize>ctz(flags | 0x10000);
        from -= plain;
        to += plain;
        if (flags == 0) continue;
      }
    }
    const byte = load<u8>(--from);
    store<u16>(to, byte);
    to += byte == 0xff ? 2 : 1;
  }
  coder.out = coder.top;
  return <i32>(to - target);
}
