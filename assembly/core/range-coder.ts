// The adaptive range coder of all .bwv methods (docs/bwv.md). The range has 32 bits and is kept at 2^24 or more.
// It codes a bit and a symbol of 16, both adaptive; a bit of a given chance; a uniform value; and numbers built from those.
// A decoder never reads more than 3 bytes past its end, and returns values in range whatever the bytes are.
import { findSymbol } from "./frequencies";
import { adapt, below, TOTAL, TOTAL_BITS } from "./symbol-model";

export const CODER_BYTES = 32;
/** The most bits that an encoder holds back. */
const MAX_WAITING = 24;
/** An adaptive bit is an i16: the frequency of 0, less TOTAL / 2. Zeroed memory is therefore an even chance. */
export const BIT_BYTES = 2;
const BIT_SHIFT = 5;
/** The most values that one uniform step can tell apart. */
const UNIFORM_BITS = 12;

/** Folded numbers below this are their own token. */
const DIRECT_TOKENS = 8;
/** For each further token, its first number and how many uniform bits follow. */
const TOKEN_STARTS = memory.data<u8>([8, 10, 12, 16, 24, 40, 72, 200]);
const TOKEN_BITS = memory.data<u8>([1, 1, 2, 3, 4, 5, 7, 16]);

/** The first number of a token. @inline */
export function tokenStart(token: i32): i32 {
  return token < DIRECT_TOKENS ? token : <i32>load<u8>(TOKEN_STARTS + token - DIRECT_TOKENS);
}

/** @inline */
export function tokenOf(value: i32): i32 {
  let token = min(value, DIRECT_TOKENS);
  if (value > DIRECT_TOKENS) while (token < 15 && value >= tokenStart(token + 1)) token++;
  return token;
}

/** How many numbers a token from `DIRECT_TOKENS` on stands for. @inline */
function spanOf(token: i32): u32 {
  return 1 << (<i32>load<u8>(TOKEN_BITS + token - DIRECT_TOKENS));
}

@unmanaged
export class RangeEncoder {
  /** Its low 32 bits, then `waiting` more that have not been written, and then a carry. */
  low: u64;
  waiting: i32;
  range: u32;
  start: usize;
  capacity: i32;
  /** Goes on counting past `capacity`, so that the caller learns how much room it needs. */
  length: i32;

  begin(start: usize, capacity: i32): void {
    this.low = 0;
    this.waiting = 0;
    this.range = u32.MAX_VALUE;
    this.start = start;
    this.capacity = capacity;
    this.length = 0;
  }

  finish(): i32 {
    this.flush(this.waiting + 32, 0);
    return this.length;
  }

  bit(model: usize, bit: bool): void {
    const zeros = <u32>(load<i16>(model) + TOTAL / 2);
    this.chance(zeros, bit);
    adaptBit(model, zeros, bit);
  }

  /** `zeros` is the frequency of 0, from 1 to TOTAL - 1. @inline */
  chance(zeros: u32, bit: bool): void {
    this.narrow(this.range >> TOTAL_BITS, select<u32>(zeros, 0, bit), select<u32>(TOTAL - zeros, zeros, bit));
  }

  /** @inline */
  symbol(model: usize, symbol: i32): void {
    const first = below(model, symbol);
    this.narrow(this.range >> TOTAL_BITS, first, below(model, symbol + 1) - first);
    adapt(model, symbol);
  }

  /** `value` is below `count`, which is 1 to 2^31 - 1. */
  uniform(value: u32, count: u32): void {
    if (count > 1 << UNIFORM_BITS) {
      const shift = 32 - UNIFORM_BITS - clz(count - 1);
      this.uniform(value >> shift, ((count - 1) >> shift) + 1);
      this.uniform(value & ((1 << shift) - 1), 1 << shift);
    } else this.narrow(this.range / count, value, 1);
  }

  /** `value` fits an i16. */
  signed(model: usize, value: i32): void {
    this.unsigned(model, (value << 1) ^ (value >> 31));
  }

  /** `value` is under 2^16. @inline */
  unsigned(model: usize, value: i32): void {
    const token = tokenOf(value);
    this.symbol(model, token);
    if (token >= DIRECT_TOKENS) this.uniform(value - tokenStart(token), spanOf(token));
  }

  /** The new range is at least 2^9, so it grows by at most 16 bits. Bytes wait, as writing each would be a poor branch. @inline */
  private narrow(unit: u32, first: u32, size: u32): void {
    const range = unit * size;
    const shift = clz(range) & 24;
    this.low += <u64>(unit * first);
    this.range = range << shift;
    if (this.waiting + shift > MAX_WAITING) this.flush(this.waiting, 32);
    this.low <<= <u64>shift;
    this.waiting += shift;
  }

  /** Writes the `count` bits of `low` that lie above its lowest `kept`. */
  private flush(count: i32, kept: i32): void {
    const low = this.low;
    if (low >> <u64>(count + kept)) this.carry();
    for (let bit = count + kept - 8; bit >= kept; bit -= 8, this.length++)
      if (this.length < this.capacity) store<u8>(this.start + this.length, <u8>(low >> <u64>bit));
    this.low = low & 0xffffffff;
    this.waiting = 0;
  }

  private carry(): void {
    for (let index = min(this.length, this.capacity) - 1; index >= 0; index--) {
      const sum = <i32>load<u8>(this.start + index) + 1;
      store<u8>(this.start + index, sum);
      if (sum < 256) break;
    }
  }
}

@unmanaged
export class RangeDecoder {
  code: u32;
  range: u32;
  position: usize;
  /** One past the end: a decoder that overruns stays here. */
  limit: usize;

  /** `length` is at least 4. */
  begin(start: usize, length: i32): void {
    this.code = bswap(load<u32>(start));
    this.range = u32.MAX_VALUE;
    this.position = start + 4;
    this.limit = start + length + 1;
  }

  /** Bytes not yet taken. It is 0 after the last value of a sound stream, and -1 once the decoder has overrun. */
  get unread(): i32 {
    return <i32>(this.limit - this.position) - 1;
  }

  /** @inline */
  bit(model: usize): bool {
    const zeros = <u32>(load<i16>(model) + TOTAL / 2);
    const bit = this.chance(zeros);
    adaptBit(model, zeros, bit);
    return bit;
  }

  /** @inline */
  chance(zeros: u32): bool {
    const unit = this.range >> TOTAL_BITS;
    const bit = this.code >= unit * zeros;
    this.narrow(unit, select<u32>(zeros, 0, bit), select<u32>(TOTAL - zeros, zeros, bit));
    return bit;
  }

  /** @inline */
  symbol(model: usize): i32 {
    const unit = this.range >> TOTAL_BITS;
    const symbol = findSymbol(model, min<u32>(this.code / unit, TOTAL - 1));
    const first = below(model, symbol);
    this.narrow(unit, first, below(model, symbol + 1) - first);
    adapt(model, symbol);
    return symbol;
  }

  uniform(count: u32): u32 {
    if (count > 1 << UNIFORM_BITS) {
      const shift = 32 - UNIFORM_BITS - clz(count - 1);
      const high = this.uniform(((count - 1) >> shift) + 1);
      return min((high << shift) | this.uniform(1 << shift), count - 1);
    }
    const unit = this.range / count;
    const value = min(this.code / unit, count - 1);
    this.narrow(unit, value, 1);
    return value;
  }

  /** Within ±32868, even from a damaged stream. @inline */
  signed(model: usize): i32 {
    const folded = this.unsigned(model);
    return (folded >> 1) ^ -(folded & 1);
  }

  /** At most 65735. @inline */
  unsigned(model: usize): i32 {
    const token = this.symbol(model);
    return token < DIRECT_TOKENS ? token : tokenStart(token) + this.uniform(spanOf(token));
  }

  /** The new range is at least 2^9, so 0, 1 or 2 bytes restore it. @inline */
  private narrow(unit: u32, first: u32, size: u32): void {
    const position = this.position;
    const next = ((<u32>load<u8>(position)) << 8) | <u32>load<u8>(position, 1);
    const range = unit * size;
    const shift = clz(range) & 24;
    this.code = ((this.code - unit * first) << shift) | ((next << shift) >> 16);
    this.range = range << shift;
    this.position = min(position + (shift >> 3), this.limit);
  }
}

/** Keeps the frequency of 0 between 31 and TOTAL - 31. @inline */
function adaptBit(model: usize, zeros: u32, bit: bool): void {
  const next = select<u32>(zeros - (zeros >> BIT_SHIFT), zeros + ((TOTAL - zeros) >> BIT_SHIFT), bit);
  store<i16>(model, next - TOTAL / 2);
}
