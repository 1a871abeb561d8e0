// The entropy coder of VQ planes: tabled ANS (docs/bwv.md). A value is one of 16 symbols and some plain bits after it.
// Decoding one is a table look-up, several times as fast as a step of the adaptive range coder, which here codes only
// the tables. Each context has a table of STATES entries, built from 16 weights.
import { RangeDecoder, RangeEncoder } from "../core/range-coder";
import { modelAt, SYMBOLS } from "../core/symbol-model";

const STATE_BITS = 8;
const STATES = 1 << STATE_BITS;
export const TABLE_BYTES = 4 * STATES;
/** Odd, so that it visits every state. */
const SPREAD_STEP = 163;
/** By code. */
const WEIGHTS = memory.data<u16>([0, 1, 2, 3, 5, 7, 11, 17, 26, 40, 61, 93, 142, 218, 334, 512]);

/** As i32: each symbol's first value, then a mask of the plain bits that follow it, at most 12. */
@unmanaged
export class Alphabet {
  /** @inline */
  first(symbol: i32): i32 {
    return load<i32>(changetype<usize>(this) + 4 * symbol);
  }

  /** @inline */
  mask(symbol: i32): i32 {
    return load<i32>(changetype<usize>(this) + 4 * symbol, 4 * SYMBOLS);
  }

  /** @inline */
  bits(symbol: i32): i32 {
    return popcnt(this.mask(symbol));
  }
}

/** For signed numbers within ±2147, folded to 0, -1, 1, -2 and so on. */
export const SIGNED = memory.data<i32>([
  0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 40, 72, 200, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 3, 7, 15, 31, 127, 4095,
]);

const CODES = memory.data(SYMBOLS);
const FREQUENCIES = memory.data(4 * SYMBOLS, 4);
const SPREAD = memory.data(STATES);

/** Shares the states out by CODES, into FREQUENCIES and SPREAD. Returns false if all weights are 0. */
function spreadStates(): bool {
  let total = 0;
  let heaviest = 0;
  for (let symbol = 0; symbol < SYMBOLS; symbol++) {
    total += load<u16>(WEIGHTS + 2 * <i32>load<u8>(CODES + symbol));
    if (load<u8>(CODES + symbol) > load<u8>(CODES + heaviest)) heaviest = symbol;
  }
  if (total == 0) return false;
  let left = STATES;
  for (let symbol = 0; symbol < SYMBOLS; symbol++) {
    const weight = <i32>load<u16>(WEIGHTS + 2 * <i32>load<u8>(CODES + symbol));
    const frequency = weight ? max(1, (weight * STATES) / total) : 0;
    store<i32>(FREQUENCIES + 4 * symbol, frequency);
    left -= frequency;
  }
  // The heaviest has at least 16 states, and `left` is at least -15.
  store<i32>(FREQUENCIES + 4 * heaviest, load<i32>(FREQUENCIES + 4 * heaviest) + left);
  for (let symbol = 0, state = 0; symbol < SYMBOLS; symbol++) {
    for (let count = load<i32>(FREQUENCIES + 4 * symbol); count > 0; count--, state += SPREAD_STEP)
      store<u8>(SPREAD + (state & (STATES - 1)), symbol);
  }
  return true;
}

/** What a decoder knows of one state. Each field is a byte, which one load gives with no shift. Zeros are harmless. */
@unmanaged
export class Entry {
  /** Of the stream's bits that go into the next state. */
  mask: u8;
  /** The next state before they are added. */
  base: u8;
  /** How many bits the value takes, its plain ones included: at most 20. */
  length: u8;
  symbol: u8;
}

/** Reads the weights of `count` contexts with one alphabet, and builds their zeroed `tables`. */
export function readTables(coder: usize, models: usize, tables: usize, count: i32, alphabet: usize): void {
  for (let table = tables; table < tables + count * TABLE_BYTES; table += TABLE_BYTES) {
    for (let symbol = 0, code = 0; symbol < SYMBOLS; symbol++) {
      code = changetype<RangeDecoder>(coder).symbol(modelAt(models, code));
      store<u8>(CODES + symbol, code);
    }
    if (!spreadStates()) continue;
    for (let state = 0; state < STATES; state++) {
      const symbol = <i32>load<u8>(SPREAD + state);
      const rank = load<i32>(FREQUENCIES + 4 * symbol);
      store<i32>(FREQUENCIES + 4 * symbol, rank + 1);
      const bits = clz(rank) - (31 - STATE_BITS);
      const entry = entryOf(table, 0, state);
      entry.mask = <u8>(((<i32>1) << bits) - 1);
      entry.base = <u8>((rank << bits) - STATES);
      entry.length = <u8>(bits + changetype<Alphabet>(alphabet).bits(symbol));
      entry.symbol = <u8>symbol;
    }
  }
}

/** The entry of `state` in a context. @inline */
export function entryOf(tables: usize, context: i32, state: u32): Entry {
  return changetype<Entry>(tables + 4 * state + context * TABLE_BYTES);
}

/** The next 25 or more bits, lowest first. @inline */
export function bitsAt(stream: usize, position: u32): u32 {
  return load<u32>(stream + (position >> 3)) >> (position & 7);
}

/** Always below STATES. @inline */
export function stateAfter(entry: Entry, bits: u32): u32 {
  return <u32>entry.base | (bits & entry.mask);
}

/** The symbol's first value plus its plain bits. @inline */
export function valueAfter(entry: Entry, bits: u32, address: usize): i32 {
  const alphabet = changetype<Alphabet>(address);
  const symbol = <i32>entry.symbol;
  return alphabet.first(symbol) + ((bits >> popcnt(<u32>entry.mask)) & alphabet.mask(symbol));
}

/** A value of the SIGNED alphabet. @inline */
export function signedAfter(entry: Entry, bits: u32): i32 {
  const folded = valueAfter(entry, bits, SIGNED);
  return (folded >> 1) ^ -(folded & 1);
}

// ANS is written backwards, so the encoder first lists its values as u32 tokens. From the lowest bit a token has
// 12 plain bits, 4 for their number, 4 for the symbol, and the context.

/** Lists `value`, and returns the address of the next token. @inline */
export function putValue(tokens: usize, context: i32, value: i32, address: usize): usize {
  const alphabet = changetype<Alphabet>(address);
  let symbol = 0;
  for (let half = SYMBOLS / 2; half > 0; half >>= 1) symbol += half & -(<i32>(alphabet.first(symbol + half) <= value));
  store<i32>(
    tokens,
    (value - alphabet.first(symbol)) | (alphabet.bits(symbol) << 12) | (symbol << 16) | (context << 20),
  );
  return tokens + 4;
}

/** Lists a value of the SIGNED alphabet. @inline */
export function putSigned(tokens: usize, context: i32, value: i32): usize {
  return putValue(tokens, context, (value << 1) ^ (value >> 31), SIGNED);
}

/** The code whose weight is nearest in ratio to `count` on a scale where `most` has the largest. */
function codeFor(count: i32, most: i32): i32 {
  if (count == 0) return 0;
  const weight = (512.0 * count) / most;
  let code = 1;
  while (code < SYMBOLS - 1 && weight * weight > <f64>load<u16>(WEIGHTS + 2 * code) * load<u16>(WEIGHTS + 2 * code, 2))
    code++;
  return code;
}

/** The encoder's tables. @record */
@unmanaged
export class EncoderTables {
  contexts: i32;
  /** An i32 for each symbol of each context: its frequency, and above bit 16 where its u16 states start. */
  symbols: usize;
  states: usize;
}

/** Writes the weights of the contexts, and builds their tables, which start zeroed. */
export function writeTables(coder: usize, models: usize, tables: EncoderTables, tokens: usize, end: usize): void {
  const contexts = tables.contexts;
  const states = tables.states;
  let symbols = tables.symbols;
  for (let token = tokens; token < end; token += 4) {
    const counter = symbols + 4 * (load<u32>(token) >> 16);
    store<i32>(counter, load<i32>(counter) + 1);
  }
  for (let context = 0; context < contexts; context++, symbols += 4 * SYMBOLS) {
    let most = 0;
    for (let symbol = 0; symbol < SYMBOLS; symbol++) most = max(most, load<i32>(symbols + 4 * symbol));
    for (let symbol = 0, before = 0; symbol < SYMBOLS; symbol++) {
      const code = codeFor(load<i32>(symbols + 4 * symbol), most);
      changetype<RangeEncoder>(coder).symbol(modelAt(models, before), code);
      store<u8>(CODES + symbol, code);
      before = code;
    }
    if (spreadStates()) listStates(symbols, states, context * STATES);
  }
}

function listStates(symbols: usize, states: usize, start: i32): void {
  for (let symbol = 0; symbol < SYMBOLS; symbol++) {
    const frequency = load<i32>(FREQUENCIES + 4 * symbol);
    store<i32>(symbols + 4 * symbol, frequency | (start << 16));
    store<i32>(FREQUENCIES + 4 * symbol, start);
    start += frequency;
  }
  for (let state = 0; state < STATES; state++) {
    const next = FREQUENCIES + 4 * <i32>load<u8>(SPREAD + state);
    store<u16>(states + 2 * load<i32>(next), state);
    store<i32>(next, load<i32>(next) + 1);
  }
}

/** Replaces each token by its bits, with their number above bit 24. Returns the decoder's first state; its last is 0. */
export function codeTokens(symbols: usize, states: usize, tokens: usize, end: usize): i32 {
  let state = 0;
  for (let at = end; at > tokens;) {
    at -= 4;
    const token = load<u32>(at);
    const facts = load<u32>(symbols + 4 * (token >> 16));
    const frequency = <i32>(facts & 0xffff);
    const whole = state + STATES;
    let bits = clz(frequency) - clz(whole);
    bits -= <i32>(whole >> bits < frequency);
    store<u32>(at, (whole & ((1 << bits) - 1)) | ((token & 0xfff) << bits) | ((bits + ((token >> 12) & 15)) << 24));
    state = load<u16>(states + 2 * ((facts >> 16) + (whole >> bits) - frequency));
  }
  return state;
}

/** Packs the coded tokens in place, over their own start. Returns the number of bytes. */
export function packTokens(tokens: usize, end: usize): i32 {
  let target = tokens;
  let pending: u32 = 0;
  let count = 0;
  for (let at = tokens; at < end; at += 4) {
    const token = load<u32>(at);
    pending |= (token & 0xffffff) << count;
    for (count += token >> 24; count >= 8; count -= 8, pending >>= 8) store<u8>(target++, pending);
  }
  if (count > 0) store<u8>(target++, pending);
  return <i32>(target - tokens);
}
