// One block of an arithmetic-coded scan: the QM decoder of T.81 annex D, with the models of F.1.4.4 and G.1.3.
// A table is a row of statistics bins, each a state << 1 | the likely symbol, and after them its conditioning byte.
import { bandMask } from "../block";
import { bitsLeft, leading, peek } from "./bits";
import { AFTER_LIKELY, AFTER_UNLIKELY, FIXED_STATE, QE, SWAPS } from "./estimates";
import { Component, Scan } from "./state";

export const BIN_COUNT: usize = 256;
const HALF = 0x8000;
// Where each model's bins start.
const DC_WIDTHS: usize = 20;
const LOW_AC_WIDTHS: usize = 189;
const HIGH_AC_WIDTHS: usize = 217;
/** A width's magnitude bin is this far after its own. */
const MAGNITUDE_BINS: usize = 14;
const FIXED_BIN = memory.data<u8>([<u8>(FIXED_STATE << 1)]);

/** Past the end of the data, the coder reads zeros. */
function takeBits(scan: Scan, count: i32): i32 {
  if (bitsLeft(scan) <= 0) return 0;
  const taken = leading(peek(scan.buffer, scan.at), count);
  scan.at -= min(count, bitsLeft(scan));
  return taken;
}

function decide(scan: Scan, bin: usize): bool {
  const state = <usize>load<u8>(bin) >> 1;
  const likely = <i32>load<u8>(bin) & 1;
  const share = <i32>load<u16>(QE + state * 2);
  const rest = scan.interval - share;
  const isUpper = scan.offset >= rest;
  scan.interval = isUpper ? share : rest;
  if (scan.interval >= HALF) return likely != 0;

  // The larger part of the interval always stands for the likely symbol.
  if (isUpper) scan.offset -= rest;
  const isLikely = isUpper == rest < share;
  if (isLikely) store<u8>(bin, ((<i32>load<u8>(AFTER_LIKELY + state)) << 1) | likely);
  else store<u8>(bin, ((<i32>load<u8>(AFTER_UNLIKELY + state)) << 1) | (likely ^ <i32>load<u8>(SWAPS + state)));
  const doublings = clz(scan.interval) - 16;
  scan.interval <<= doublings;
  scan.offset = (scan.offset << doublings) | takeBits(scan, doublings);
  return isLikely == (likely != 0);
}

/** A magnitude less one that is at least `least`: its width in unary from the bin `widths` on, then its other bits. */
function decodeWide(scan: Scan, widths: usize, least: i32): i32 {
  let top = least;
  let bin = widths;
  for (; top < HALF && decide(scan, bin); bin++) top <<= 1;
  if (top == HALF) return 0; // Damaged: no coefficient is that large.
  let value = top;
  for (let bit = top >> 1; bit != 0; bit >>= 1) if (decide(scan, bin + MAGNITUDE_BINS)) value |= bit;
  return value;
}

function decodeDcDifference(scan: Scan, component: Component): i32 {
  const table = component.dcTable;
  const bins = table + <usize>component.dcContext;
  component.dcContext = 0;
  if (!decide(scan, bins)) return 0;
  const negative = <i32>decide(scan, bins + 1);
  const less = decide(scan, bins + 2 + <usize>negative) ? decodeWide(scan, table + DC_WIDTHS, 1) : 0;
  const bounds = <i32>load<u8>(table + BIN_COUNT);
  const top = less == 0 ? 0 : 1 << (31 - clz(less));
  if (top >= (1 << (bounds & 15)) >> 1) component.dcContext = (top > (1 << (bounds >> 4)) >> 1 ? 12 : 4) + 4 * negative;
  return negative ? -less - 1 : less + 1;
}

/** Returns the mask of the coefficients found. */
function decodeBand(scan: Scan, component: Component, block: usize, first: i32): u64 {
  const table = component.acTable;
  let mask: u64 = 0;
  for (let k = first; k <= scan.last && !decide(scan, table + 3 * (k - 1)); k++) {
    while (!decide(scan, table + 3 * (k - 1) + 1)) if (++k > scan.last) return mask;
    const negative = decide(scan, FIXED_BIN);
    const bin = table + 3 * (k - 1) + 2;
    const widths = table + (k <= <i32>load<u8>(table + BIN_COUNT) ? LOW_AC_WIDTHS : HIGH_AC_WIDTHS);
    let less = 0;
    if (decide(scan, bin)) less = decide(scan, bin) ? decodeWide(scan, widths, 2) : 1;
    store<i16>(block + component.offsetOf(k), (negative ? -less - 1 : less + 1) << scan.shift);
    mask |= (<u64>1) << (<u64>k);
  }
  return mask;
}

/** Returns the mask of the coefficients that became non-zero. */
function refineBand(scan: Scan, component: Component, block: usize, known: u64): u64 {
  const table = component.acTable;
  const unit = 1 << scan.shift;
  let mask: u64 = 0;
  for (let k = scan.first; k <= scan.last; k++) {
    if ((known & bandMask(k, scan.last)) == 0 && decide(scan, table + 3 * (k - 1))) break;
    while (((known >> <u64>k) & 1) == 0 && !decide(scan, table + 3 * (k - 1) + 1)) if (++k > scan.last) return mask;
    const place = block + component.offsetOf(k);
    if (((known >> <u64>k) & 1) == 0) {
      store<i16>(place, decide(scan, FIXED_BIN) ? -unit : unit);
      mask |= (<u64>1) << (<u64>k);
    } else if (decide(scan, table + 3 * (k - 1) + 2)) {
      const value = <i32>load<i16>(place);
      store<i16>(place, value < 0 ? value - unit : value + unit);
    }
  }
  return mask;
}

/** `maskAt` is used only by progressive AC scans. */
export function decodeArithmetic(scan: Scan, component: Component, block: usize, maskAt: usize): void {
  if (scan.interval == 0) {
    scan.interval = 2 * HALF;
    scan.offset = takeBits(scan, 16);
  }
  let dc = <i32>load<i16>(block);
  if (scan.first > 0) {
    const known = load<u64>(maskAt);
    const found = scan.refines
      ? refineBand(scan, component, block, known)
      : decodeBand(scan, component, block, scan.first);
    store<u64>(maskAt, known | found);
  } else if (scan.refines) {
    dc |= (<i32>decide(scan, FIXED_BIN)) << scan.shift;
  } else {
    component.predictor += decodeDcDifference(scan, component);
    dc = component.predictor << scan.shift;
    decodeBand(scan, component, block, 1);
  }
  store<i16>(block, dc);
}
