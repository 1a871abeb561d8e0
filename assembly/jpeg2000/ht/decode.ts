// The HT cleanup pass (T.814 clause 7), decoding, a row of quads at a time: first their codewords, from the MEL and VLC
// streams, then their samples, from the MagSgn stream.

import { SAMPLES, STATE, STREAMS, strideOf } from "../block";
import { readSamples } from "./samples";
import { readSamples as readDeepSamples } from "./samples.reference";
import { bitsAt, unstuffBackwards, unstuffForwards } from "./stuffing";
import {
  LAST_MEL_STATE,
  MEL_EXPONENTS,
  MODE_LARGE,
  MODE_SMALL,
  QUAD_DECODING,
  QUAD_DECODING_BYTES,
  residualsFor,
} from "./tables";

export const LONGEST_SUFFIX = 4079;
/** The most that a block can read: 30 bits for each of 512 pairs, and 31 for each of 4096 samples. */
const VLC_BYTES: usize = 2048;
const MAGSGN_BYTES = 20 * 1024;
/** A block has at most 1024 quads and 256 pairs in its first row, and the last run may pass them by 32. */
const SYMBOL_BYTES: usize = 1408;

// Offsets into the scratch memory.
/** A u32 for each quad of the row: its entry of QUAD_DECODING, and u << 16. */
const QUADS: usize = STATE;
/** For each column, 2 * magnitude - 1 of the sample above, or 0. */
const ABOVE: usize = STATE + 2304;
/** Room for `readSamples` to list a row's quads. */
const LIST: usize = STATE + 8192;
/** A byte for each MEL symbol. */
const SYMBOLS: usize = STATE + 12288;
const VLC: usize = STREAMS;
const MAGSGN: usize = STREAMS + VLC_BYTES + 64;

// The MEL decoder, and the place in the VLC stream.
let melAt: usize = 0;
let melEnd: usize = 0;
let melByte: u32 = 0;
let melBuffer: u32 = 0;
let melBits: i32 = 0;
let melState: i32 = 0;
/** The end of the MEL symbols that are decoded, and of those that are used. */
let decodedEnd: usize = 0;
let symbolAt: usize = 0;
let vlcPosition: u32 = 0;

/** Decodes MEL runs until there are `count` unused symbols. They start as zeros, so only the ones are written. */
function decodeSymbols(count: i32): void {
  const wanted = symbolAt + count;
  let end = decodedEnd;
  let buffer = melBuffer;
  let bits = melBits;
  let state = melState;
  while (end < wanted) {
    if (bits < 6) {
      // The low nibble of the last byte that counts holds the suffix's length, and reads as ones.
      const byte = melAt > melEnd ? 0xff : <u32>load<u8>(melAt) | (melAt == melEnd ? 15 : 0);
      const width = melByte == 0xff ? 7 : 8;
      melByte = byte;
      buffer = (buffer << width) | (byte & ((1 << width) - 1));
      bits += width;
      melAt++;
    }
    // A 1 stands for a whole run of zeros; a 0 and a number for that many zeros and a one.
    const exponent = <i32>load<u8>(state, MEL_EXPONENTS);
    const endsInOne = (~buffer >> --bits) & 1;
    const whole = (1 << exponent) - 1;
    bits -= exponent & -endsInOne;
    end += <usize>(((buffer >> bits) | (endsInOne - 1)) & whole);
    store<u8>(end++, endsInOne);
    state = min(max(state + 1 - 2 * <i32>endsInOne, 0), LAST_MEL_STATE);
  }
  decodedEnd = end;
  melBuffer = buffer;
  melBits = bits;
  melState = state;
}

/** It may look at up to seven symbols more. */
function areZeros(symbols: usize, count: i32): bool {
  let any: u64 = 0;
  for (let at = symbols; at < symbols + count; at += 8) any |= load<u64>(at);
  return any == 0;
}

/** The part of a quad's context, as an offset into QUAD_DECODING, that comes from the quad to its left. @inline */
function fromLeft(left: u32, firstRow: bool): u32 {
  if (firstRow) return (((left << 4) | (left << 3)) & 0x100) | ((left << 3) & 0x600);
  return ((left << 3) | (left << 2)) & 0x200;
}

/** Replaces each quad of the row above by the part of the context that it and its neighbours give the quad below. */
function contextsFromAbove(quads: usize, count: i32): void {
  // Two quads at a time. Bits 5 and 7 are their bottom samples.
  const end = quads + <usize>(count << 2);
  let before: u64 = 0;
  do {
    const pair = load<u64>(quads);
    const left = ((pair << 33) | (before >> 31) | (pair << 3)) & 0x10000000100;
    const right = ((pair << 3) | (load<u64>(quads, 4) << 5)) & 0x40000000400;
    store<u64>(quads, left | right);
    before = pair;
    quads += 8;
  } while (quads < end);
}

/** Replaces those contexts by this row's quads. Returns false if it has no codeword, and so no sample. @inline */
function readQuads(scratch: usize, count: i32, firstRow: bool): bool {
  const table = QUAD_DECODING + (firstRow ? 0 : QUAD_DECODING_BYTES);
  const last = scratch + <usize>((count - 1) << 2);
  let position = vlcPosition;
  let symbols = symbolAt;
  let second: u32 = 0;
  let at = scratch;
  // What the last pair left of its 57 bits, having taken at most 30. With it the first look-up waits for no load.
  let ahead = <u32>bitsAt(scratch + VLC, position);
  do {
    let bits = bitsAt(scratch + VLC, position);

    // In context 0 a MEL symbol says whether the quad has a codeword at all.
    let context = fromLeft(second, firstRow) | load<u32>(at, QUADS);
    const first = select<u32>(load<u16>(table + context + ((ahead & 127) << 1)), 0, context | load<u8>(symbols));
    symbols += <usize>(context == 0);
    bits >>= first & 7;

    second = 0;
    if (at < last) {
      context = fromLeft(first, firstRow) | load<u32>(at, QUADS + 4);
      second = select<u32>(load<u16>(table + context + ((<u32>bits & 127) << 1)), 0, context | load<u8>(symbols));
      symbols += <usize>(context == 0);
      bits >>= second & 7;
    }

    let mode = ((first >> 3) & 1) | ((second >> 2) & 2);
    if (firstRow && mode == 3) mode = load<u8>(symbols++) ? MODE_LARGE : MODE_SMALL;
    const residuals = residualsFor(mode, <u32>bits);
    ahead = <u32>(bits >> residuals.length);
    position += (first & 7) + (second & 7) + residuals.length;
    store<u16>(at, first, QUADS);
    store<u16>(at, ((<u32>bits >> residuals.firstShift) & residuals.firstMask) + residuals.firstBase, QUADS + 2);
    store<u16>(at, second, QUADS + 4);
    store<u16>(at, ((<u32>bits >> residuals.secondShift) & residuals.secondMask) + residuals.secondBase, QUADS + 6);
    at += 8;
  } while (at <= last);
  const hasCodewords = position != vlcPosition;
  vlcPosition = position;
  symbolAt = symbols;
  return hasCodewords;
}

function readFirstQuads(scratch: usize, count: i32): bool {
  return readQuads(scratch, count, true);
}

function readOtherQuads(scratch: usize, count: i32): bool {
  contextsFromAbove(scratch + QUADS, count);
  return readQuads(scratch, count, false);
}

/** Decodes a cleanup segment that ends at bit-plane `plane` into the cleared scratch samples. False if it is damaged. */
export function decodeCleanup(data: usize, length: i32, width: i32, height: i32, plane: i32, scratch: usize): bool {
  // The SIMD twin gives up on the largest magnitudes. The reference then writes every sample again.
  return (
    decodeRows(data, length, width, height, plane, false, scratch) ||
    (ASC_FEATURE_SIMD && decodeRows(data, length, width, height, plane, true, scratch))
  );
}

function decodeRows(data: usize, length: i32, width: i32, height: i32, plane: i32, isDeep: bool, scratch: usize): bool {
  if (length < 2) return false;
  const suffix = ((<i32>load<u8>(data + length - 1)) << 4) | (<i32>load<u8>(data + length - 2) & 15);
  if (suffix < 2 || suffix > min(length, LONGEST_SUFFIX)) return false;
  const stride = strideOf(width);
  const count = (width + 1) >> 1;
  const magSgnBits = unstuffForwards(data, min(length - suffix, MAGSGN_BYTES), scratch + MAGSGN, 0xff, 2 * stride + 32);
  unstuffBackwards(data + length - 2, suffix - 1, 15, scratch + VLC, VLC_BYTES);
  vlcPosition = 4;
  melAt = data + length - suffix;
  melEnd = data + length - 2;
  melByte = melBits = melState = 0;
  symbolAt = decodedEnd = scratch + SYMBOLS;
  memory.fill(symbolAt, 0, SYMBOL_BYTES);
  memory.fill(scratch + QUADS, 0, (count + 3) << 2);
  memory.fill(scratch + ABOVE, 0, stride + 16);

  let position = 0;
  let emptyAbove = false;
  for (let y = 0; y < height; y += 2) {
    decodeSymbols(y == 0 ? count + (count >> 1) : count);
    if (emptyAbove && areZeros(symbolAt, count)) {
      symbolAt += count;
      continue;
    }
    emptyAbove = !(y == 0 ? readFirstQuads(scratch, count) : readOtherQuads(scratch, count));
    const target = scratch + SAMPLES + <usize>y * stride;
    position = isDeep
      ? readDeepSamples(scratch + QUADS, count, scratch + ABOVE, scratch + MAGSGN, position, target, stride, plane, 0)
      : readSamples(
          scratch + QUADS,
          count,
          scratch + ABOVE,
          scratch + MAGSGN,
          position,
          target,
          stride,
          plane,
          scratch + LIST,
        );
    if (position < 0) return false;
    position = min(position, <i32>magSgnBits);
  }
  return true;
}
