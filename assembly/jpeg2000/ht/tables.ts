// Look-up tables of the HT cleanup pass. A quad is 2 x 2 samples, and bit n of a mask stands for sample n, counted down
// first. rho is the mask of significant samples; e_k has those whose top bit the codeword gives, and e_1 those bits.
import { FIRST_ROW, FIRST_ROW_COUNT, OTHER_ROWS, OTHER_ROWS_COUNT } from "./codewords";

/** u16 by context << 7 | the next 7 bits: length, u_off << 3, rho << 4, e_1 << 8, e_k << 12. The first row's come first. */
export const QUAD_DECODING = memory.data(2 * 2048, 4);
export const QUAD_DECODING_BYTES: usize = 2048;
/** u16 by context << 8 | rho << 4 | the samples at the bound, or 0 if u is 0: codeword, length << 8, e_k << 12. */
export const QUAD_ENCODING = memory.data(2 * 4096, 4);
export const QUAD_ENCODING_BYTES: usize = 4096;

/** How to read the residuals u of a pair of quads: each is a base plus some bits of a suffix. */
@unmanaged
export class Residuals {
  length: u8;
  firstShift: u8;
  firstMask: u8;
  firstBase: u8;
  secondShift: u8;
  secondMask: u8;
  secondBase: u8;
}
const RESIDUAL_DECODING = memory.data(6 * 64 * 8, 8);

/** By the next 6 bits. Modes 0 to 3 are the two u_off bits. @inline */
export function residualsFor(mode: u32, bits: u32): Residuals {
  return changetype<Residuals>(RESIDUAL_DECODING + (((mode << 6) | (bits & 63)) << 3));
}

/** The modes of a first-row pair with two residuals: not both are above 2, or both are. */
export const MODE_SMALL = 4;
export const MODE_LARGE = 5;
/** u32 by u, a byte each: prefix, its length, suffix, its length. */
export const RESIDUAL_ENCODING = memory.data(33 * 4, 4);

/** The exponent of the run length in each state of the MEL code. */
export const MEL_EXPONENTS = memory.data<u8>([0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5]);
export const LAST_MEL_STATE = 12;

/** The address of both QUAD_ENCODING tables, for the shader. */
export function quadCodeTable(): usize {
  return QUAD_ENCODING;
}

/** The bits that a table entry spends, less those that it saves. */
function costOf(entry: i32): i32 {
  return ((entry >> 8) & 7) - popcnt(entry >> 12);
}

function fillQuadTables(codewords: usize, count: i32, decoding: usize, encoding: usize): void {
  for (let index = 0; index < count; index++) {
    const row = load<i32>(codewords + <usize>(index << 2));
    const context = row >> 24;
    const rho = (row >> 20) & 15;
    const known = (row >> 16) & 15;
    const ones = (row >> 12) & 15;
    const hasResidual = (row >> 11) & 1;
    const length = (row >> 8) & 7;
    const codeword = row & 127;
    for (let bits = codeword; bits < 128; bits += 1 << length)
      store<u16>(
        decoding + <usize>(((context << 7) | bits) << 1),
        length | (hasResidual << 3) | (rho << 4) | (ones << 8) | (known << 12),
      );
    const entry = codeword | (length << 8) | (known << 12);
    for (let top = hasResidual; top <= 15 * hasResidual; top++) {
      const at = encoding + <usize>(((context << 8) | (rho << 4) | top) << 1);
      if ((top & known) == ones && (load<u16>(at) == 0 || costOf(entry) < costOf(load<u16>(at)))) store<u16>(at, entry);
    }
  }
}

/** The prefixes 1, 01, 001 and 000 stand for these. */
function baseOf(bits: i32): i32 {
  return bits & 1 ? 1 : bits & 2 ? 2 : bits & 4 ? 3 : 5;
}

function suffixLength(base: i32): i32 {
  return base == 5 ? 5 : <i32>(base == 3);
}

function suffixMask(base: i32): u8 {
  return base == 5 ? 31 : <u8>(base == 3);
}

function fillResidualTables(): void {
  for (let index = 0; index < 6 * 64; index++) {
    const mode = index >> 6;
    const first = mode & 1 || mode == MODE_SMALL ? baseOf(index) : 0;
    const rest = (index & 63) >> min(first, 3);
    const oneBit = mode == MODE_SMALL && first > 2;
    const second = oneBit ? 1 + (rest & 1) : mode >= 2 ? baseOf(rest) : 0;
    const prefixes = min(first, 3) + (oneBit ? 1 : min(second, 3));
    const offset = mode == MODE_LARGE ? 2 : 0;
    const residuals = residualsFor(mode, index);
    residuals.length = <u8>(prefixes + suffixLength(first) + suffixLength(second));
    residuals.firstShift = <u8>prefixes;
    residuals.firstMask = suffixMask(first);
    residuals.firstBase = <u8>(first + offset);
    residuals.secondShift = <u8>(prefixes + suffixLength(first));
    residuals.secondMask = suffixMask(second);
    residuals.secondBase = <u8>(second + offset);
  }
  for (let u = 1; u <= 32; u++) {
    const base = u < 3 ? u : u < 5 ? 3 : 5;
    const prefix = (1 << (base - 1)) & 7;
    store<u32>(
      RESIDUAL_ENCODING + <usize>(u << 2),
      prefix | (min(base, 3) << 8) | ((u - base) << 16) | (suffixLength(base) << 24),
    );
  }
}

fillQuadTables(FIRST_ROW, FIRST_ROW_COUNT, QUAD_DECODING, QUAD_ENCODING);
fillQuadTables(OTHER_ROWS, OTHER_ROWS_COUNT, QUAD_DECODING + QUAD_DECODING_BYTES, QUAD_ENCODING + QUAD_ENCODING_BYTES);
fillResidualTables();
