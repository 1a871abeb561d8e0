// The MQ decoder of T.800 annex C, without branches. Its whole state is one u64 "coder", which passes keep in a register:
// the interval A in bits 48-63, the code value C in bits 32-47, then 15 to 30 bits read ahead, then a 1 that marks their end.
// C is always below A, so one shift renormalises both.
import { nextState } from "./contexts";

const TOO_FEW_AHEAD: u64 = 0x1ffff;
const MOST_BYTES_AHEAD: usize = 8;
const BELOW_INTERVAL: u64 = 0xffffffffffff;

// The segment being decoded, as 16-bit words without stuffing. Its last word is all ones and repeats for ever.
let nextWord: usize = 0;
let lastWord: usize = 0;

/** Adds what has overflowed from the word at `word` to those before it. */
function carryBack(words: usize, word: usize): void {
  while (word > words) {
    word -= 2;
    store<u16>(word, load<u16>(word) + 1);
    if (load<u16>(word) != 0) return;
  }
}

/** A byte after 0xFF adds seven bits, and its top bit is a carry. One above 0x8F is a marker, and ends the segment. */
export function loadSegment(data: usize, length: i32, words: usize): void {
  let word = words;
  let pending: u32 = 0;
  let count: u32 = 0;
  let previous: u32 = 0;
  for (let at = data; at < data + length; at++) {
    const byte = <u32>load<u8>(at);
    if (previous == 0xff) {
      if (byte > 0x8f) break;
      pending = (pending << 7) + byte;
      count += 7;
      if (pending >> count) carryBack(words, word);
      pending &= (1 << count) - 1;
    } else {
      pending = (pending << 8) | byte;
      count += 8;
    }
    previous = byte;
    if (count >= 16) {
      count -= 16;
      store<u16>(word, pending >> count);
      pending &= (1 << count) - 1;
      word += 2;
    }
  }
  store<u16>(word, ((pending + 1) << (16 - count)) - 1);
  store<u16>(word, 0xffff, 2);
  nextWord = words;
  lastWord = word + 2;
}

/** Whether the coder has come to the segment's end and not gone far past it, as one that is out of step may. */
export function isNearEnd(): bool {
  return nextWord >= lastWord && nextWord <= lastWord + MOST_BYTES_AHEAD;
}

/** @inline */
function takeWord(): u64 {
  const word = min(nextWord, lastWord);
  nextWord += 2;
  return load<u16>(word);
}

/** Puts a word where the end mark is, and the mark below it. @inline */
function refill(coder: u64): u64 {
  return coder + (((takeWord() << 1) - 0xffff) << (ctz(coder) - 16));
}

export function startArithmetic(): u64 {
  return refill(((<u64>0x8000) << 48) | (takeWord() << 31) | (1 << 30));
}

/** Whether the code value lies in the lower part of the interval, whose size is the state's probability. @inline */
function isLower(coder: u64, state: u32): u32 {
  return <u32>(<u32>(coder >> 16) < (state & 0xffff0000));
}

/** The lower part belongs to the less likely symbol, unless it is the larger. @inline */
function isUnlikely(coder: u64, state: u32): u32 {
  return isLower(coder, state) ^ <u32>(<u32>(coder >> 48) < (state >> 16) << 1);
}

/** The next symbol in a context that is in `state`. `consume` must follow. @inline */
export function peek(coder: u64, state: u32): u32 {
  return (state & 1) ^ isUnlikely(coder, state);
}

/** Moves past that symbol, and updates the context at `context`. @inline */
export function consume(coder: u64, state: u32, context: usize): u64 {
  const probability = <u64>(state >> 16);
  const lower = (coder & BELOW_INTERVAL) | (probability << 48);
  const upper = coder - (probability << 48) - (probability << 32);
  const narrowed = select<u64>(lower, upper, isLower(coder, state));
  store<u32>(context, select<u32>(state, nextState(state, isUnlikely(coder, state)), <i64>narrowed < 0));
  const shifted = narrowed << clz(narrowed);
  return shifted & TOO_FEW_AHEAD ? shifted : refill(shifted);
}

// In a bypassed segment the coder holds only raw bits, from bit 31 down, and the same end mark.

export function startRaw(): u64 {
  return (takeWord() << 16) | (1 << 15);
}

/** @inline */
export function peekRaw(coder: u64): u32 {
  return <u32>coder >> 31;
}

/** @inline */
export function consumeRaw(coder: u64): u64 {
  const shifted = <u64>((<u32>coder) << 1);
  return shifted & TOO_FEW_AHEAD ? shifted : refill(shifted);
}
