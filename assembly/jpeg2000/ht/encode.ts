// The HT cleanup pass (T.814 clause 7), encoding down to bit-plane 0. It gives the bytes of shaders/jpeg2000/ht/encode.wgsl.
// MagSgn and VLC bits go to flat streams, and MEL symbols to a list of run lengths; `joinStreams` makes the segment.
// Samples hold twice the magnitude plus the sign, and magnitudes are below 2^26.
import { SAMPLES, STATE, STREAMS, strideOf } from "../block";
import { planQuads } from "./plan";
import { spareBits, stuffBackwards, stuffForwards } from "./stuffing";
import { LAST_MEL_STATE, MEL_EXPONENTS, QUAD_ENCODING, QUAD_ENCODING_BYTES, RESIDUAL_ENCODING } from "./tables";

// Offsets into the scratch memory.
const PLANS: usize = STATE;
const EXPONENTS: usize = STATE + 2304;
const EXPONENT_ROW_BYTES: usize = 4096 + 64;
/** A u16 for each MEL one: the zeros before it. The entry after the last counts the zeros since. */
const RUNS: usize = STREAMS;
const VLC: usize = STREAMS + 4096;
const STUFFED_VLC_END: usize = STREAMS + 12 * 1024;
const MAGSGN: usize = STUFFED_VLC_END;

const ENTRY_MASK: u32 = 0x7ff;
const RHO_MASK: u32 = 0xf0;

// The ends of the three streams. Bits that do not fill a byte yet are in memory too, with zeros above them.
let runAt: usize = 0;
let vlcPosition: u32 = 0;
let magSgnPosition: u32 = 0;

/** @inline */
function residualCode(u: u32): u32 {
  return load<u32>(u << 2, RESIDUAL_ENCODING);
}

/** Writes the codewords of a row of quads, and leaves each one's e_k in bits 12-15 of its plan. @inline */
function writeQuads(scratch: usize, count: i32, firstRow: bool): void {
  const table = QUAD_ENCODING + (firstRow ? 0 : QUAD_ENCODING_BYTES);
  const last = scratch + <usize>((count - 1) << 2);
  let runs = runAt;
  let zeros = <u32>load<u16>(runs);
  let position = vlcPosition;
  let pending = <u64>load<u8>(scratch + (position >> 3), VLC);
  for (let at = scratch; at <= last; at += 8) {
    const first = load<u32>(at, PLANS);
    const second = load<u32>(at, PLANS + 4);
    const paired = <u32>(at < last);
    if (!((first | second) & ENTRY_MASK)) {
      zeros += 1 + paired;
      continue;
    }
    // An index below 256 has context 0, and so a MEL symbol: a one unless the index is 0, which has no codeword.
    let isOne = <u32>((first & ENTRY_MASK) - 1 < 255);
    store<u16>(runs, zeros);
    runs += isOne << 1;
    zeros = (zeros + <u32>!(first & ENTRY_MASK)) & (isOne - 1);
    isOne = <u32>((second & ENTRY_MASK) - 1 < 255);
    store<u16>(runs, zeros);
    runs += isOne << 1;
    zeros = (zeros + (<u32>!(second & ENTRY_MASK) & paired)) & (isOne - 1);

    const firstCode = <u32>load<u16>(table + ((first & ENTRY_MASK) << 1));
    const secondCode = <u32>load<u16>(table + ((second & ENTRY_MASK) << 1));
    store<u32>(at, first | (firstCode & 0xf000), PLANS);
    store<u32>(at, second | (secondCode & 0xf000), PLANS + 4);

    const u0 = first >> 24;
    const u1 = second >> 24;
    let firstResidual = residualCode(u0);
    let secondResidual = residualCode(u1);
    if (firstRow && u0 > 0 && u1 > 0) {
      if (u0 > 2 && u1 > 2) {
        store<u16>(runs, zeros);
        runs += 2;
        zeros = 0;
        firstResidual = residualCode(u0 - 2);
        secondResidual = residualCode(u1 - 2);
      } else {
        zeros++;
        if (u0 > 2) secondResidual = (u1 - 1) | (1 << 8);
      }
    }

    // From the last part to the first: suffixes, prefixes, codewords. A shift takes only the low 5 bits of its count.
    let bits = (((secondResidual >> 16) & 31) << (firstResidual >> 24)) | ((firstResidual >> 16) & 31);
    bits = (bits << (secondResidual >> 8)) | (secondResidual & 7);
    bits = (bits << (firstResidual >> 8)) | (firstResidual & 7);
    bits = (bits << ((secondCode >> 8) & 7)) | (secondCode & 127);
    bits = (bits << ((firstCode >> 8) & 7)) | (firstCode & 127);
    const residuals = firstResidual + secondResidual;
    const length = (((firstCode + secondCode) >> 8) & 15) + ((residuals >> 8) & 15) + (residuals >> 24);
    pending |= (<u64>bits) << (position & 7);
    store<u64>(scratch + (position >> 3), pending, VLC);
    pending >>= ((position & 7) + length) & ~7;
    position += length;
  }
  store<u16>(runs, zeros);
  runAt = runs;
  vlcPosition = position;
}

function writeFirstQuads(scratch: usize, count: i32): void {
  writeQuads(scratch, count, true);
}

function writeOtherQuads(scratch: usize, count: i32): void {
  writeQuads(scratch, count, false);
}

/** How many MagSgn bits sample `n` has. @inline */
function bitCount(plan: u32, n: u32): u32 {
  return (((plan >> 16) & 31) - ((plan >> (12 + n)) & 1)) & <u32>(<i32>(plan << (27 - n)) >> 31);
}

/** The low `count` bits of 2 * (magnitude - 1) + sign. @inline */
function bitsOf(sample: usize, count: u32): u64 {
  return (load<u32>(sample) - 2) & ((1 << count) - 1);
}

function writeSamples(scratch: usize, count: i32, samples: usize, stride: usize): void {
  let target = scratch + (magSgnPosition >> 3);
  let used = magSgnPosition & 7;
  let pending = <u64>load<u8>(target, MAGSGN);
  for (let at = scratch; at < scratch + <usize>(count << 2); at += 4, samples += 8) {
    const plan = load<u32>(at, PLANS);
    if (!(plan & RHO_MASK)) continue;
    for (let column: u32 = 0; column < 2; column++) {
      const upper = bitCount(plan, 2 * column);
      const lower = bitCount(plan, 2 * column + 1);
      pending |=
        (bitsOf(samples + 4 * column, upper) | (bitsOf(samples + stride + 4 * column, lower) << upper)) << used;
      store<u64>(target, pending, MAGSGN);
      used += upper + lower;
      target += used >> 3;
      pending >>= used & ~7;
      used &= 7;
    }
  }
  store<u8>(target, pending, MAGSGN);
  magSgnPosition = ((<u32>(target - scratch)) << 3) | used;
}

/** The unused low bits of the last byte that `writeMel` wrote. */
let melSpareBits: i32 = 0;

/** Codes the listed runs, high bit first, and returns the end. A byte after 0xFF has seven bits. */
function writeMel(runs: usize, data: usize): usize {
  let state = 0;
  let pending = 0;
  let used = 0;
  let width = 8;
  for (; runs <= runAt; runs += 2) {
    let zeros = <i32>load<u16>(runs);
    for (let open = runs < runAt || zeros > 0; open;) {
      const exponent = <i32>load<u8>(MEL_EXPONENTS + state);
      if (zeros >= 1 << exponent || runs == runAt) {
        pending = (pending << 1) | 1;
        used++;
        zeros -= 1 << exponent;
        state = min(state + 1, LAST_MEL_STATE);
        open = runs < runAt || zeros > 0;
      } else {
        pending = (pending << (exponent + 1)) | zeros;
        used += exponent + 1;
        state = max(state - 1, 0);
        open = false;
      }
      if (used < width) continue;
      used -= width;
      const byte = (pending >> used) & ((1 << width) - 1);
      store<u8>(data++, byte);
      width = byte == 0xff ? 7 : 8;
    }
  }
  melSpareBits = used > 0 || width == 7 ? width - used : 0;
  if (melSpareBits > 0) store<u8>(data++, (pending << melSpareBits) & ((1 << width) - 1));
  return data;
}

/** MagSgn, MEL, the reversed VLC bytes and the length of those two. Returns the length of it all. */
function joinStreams(data: usize, scratch: usize): i32 {
  const tail = scratch + MAGSGN + (magSgnPosition >> 3);
  store<u64>(tail, <u64>load<u8>(tail) | ((<u64>-1) << (magSgnPosition & 7)));
  const suffix = stuffForwards(scratch + MAGSGN, magSgnPosition, data);
  let end = writeMel(scratch + RUNS, suffix);
  let vlc = stuffBackwards(scratch + VLC, vlcPosition, scratch + STUFFED_VLC_END);
  // The part-filled last bytes of MEL and VLC become one where they fit.
  const shared = load<u8>(end - 1) | load<u8>(vlc);
  if (melSpareBits + spareBits >= 8 && shared != 0xff && vlc + 1 < scratch + STUFFED_VLC_END) {
    store<u8>(end - 1, shared);
    vlc++;
  }
  memory.copy(end, vlc, scratch + STUFFED_VLC_END - vlc);
  end += scratch + STUFFED_VLC_END - vlc + 1;
  store<u8>(end - 2, (load<u8>(end - 2) & 0xf0) | (<u8>(end - suffix) & 15));
  store<u8>(end - 1, (end - suffix) >> 4);
  return <i32>(end - data);
}

/** Codes the scratch samples, not all zero, into `data`, and returns the length. It may write 8 bytes more. */
export function encodeCleanup(data: usize, width: i32, height: i32, scratch: usize): i32 {
  const stride = strideOf(width);
  const count = (width + 1) >> 1;
  let above = scratch + EXPONENTS;
  let below = above + EXPONENT_ROW_BYTES;
  memory.fill(above - 4, 0, stride + 32);
  memory.fill(below - 4, 0, stride + 32);
  runAt = scratch + RUNS;
  store<u16>(runAt, 0);
  // VLC starts with the four bits that will hold part of the length.
  store<u64>(scratch, 15, VLC);
  vlcPosition = 4;
  store<u8>(scratch, 0, MAGSGN);
  magSgnPosition = 0;

  for (let y = 0; y < height; y += 2) {
    const samples = scratch + SAMPLES + <usize>y * stride;
    const busy = planQuads(samples, stride, count, y == 0, above, below, scratch + PLANS);
    const free = above;
    above = below;
    below = free;
    if (!busy) {
      store<u16>(runAt, load<u16>(runAt) + count);
      continue;
    }
    store<u32>(scratch + <usize>(count << 2), 0, PLANS);
    if (y == 0) writeFirstQuads(scratch, count);
    else writeOtherQuads(scratch, count);
    writeSamples(scratch, count, samples, stride);
  }
  return joinStreams(data, scratch);
}
