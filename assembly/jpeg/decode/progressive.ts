// One block of a progressive Huffman scan (T.81 G.1.2). Refinement needs to know which coefficients are not zero, so
// each block has a mask of them; that also lets a shrinking decoder drop their values.
import { bandMask } from "../block";
import { extended, leading, peek } from "./bits";
import { nextSymbol } from "./huffman";
import { Component, Scan } from "./state";

const LONGEST_RUN = 15;

/** @inline */
export function decodeDc(scan: Scan, component: Component, block: usize): void {
  const window = peek(scan.buffer, scan.at);
  if (scan.refines) {
    store<i16>(block, load<i16>(block) | <i16>(leading(window, 1) << scan.shift));
    scan.at--;
    return;
  }
  const found = nextSymbol(component.dcTable, window);
  component.predictor += extended(window << (<u64>(found >> 8)), found & 15);
  store<i16>(block, component.predictor << scan.shift);
  scan.at -= (found >> 8) + (found & 15);
}

/** @inline */
export function decodeFirstAc(scan: Scan, component: Component, block: usize, maskAt: usize): void {
  if (scan.emptyRun > 0) {
    scan.emptyRun--;
    return;
  }
  const dc = load<i16>(block);
  const last = scan.last;
  let mask = load<u64>(maskAt);
  let at = scan.at;
  for (let k = scan.first; k <= last; k++) {
    let window = peek(scan.buffer, at);
    const found = nextSymbol(component.acTable, window);
    const run = (found >> 4) & 15;
    const size = found & 15;
    window <<= <u64>(found >> 8);
    at -= (found >> 8) + size;
    if (size == 0 && run < LONGEST_RUN) {
      scan.emptyRun = (1 << run) + leading(window, run) - 1;
      at -= run;
      break;
    }
    k += run;
    if (size == 0 || k > last) continue;
    store<i16>(block + component.offsetOf(k), extended(window, size) << scan.shift);
    mask |= (<u64>1) << (<u64>k);
  }
  store<i16>(block, dc);
  store<u64>(maskAt, mask);
  scan.at = at;
}

/** Reads one more bit of each coefficient in `known`. Returns the new `at`. @inline */
function refineKnown(scan: Scan, component: Component, block: usize, known: u64, start: i32): i32 {
  const unit = 1 << scan.shift;
  let at = start;
  let left = known;
  for (; (left & component.kept) != 0; left &= left - 1, at--) {
    const place = block + component.offsetOf(<i32>ctz(left));
    const value = <i32>load<i16>(place);
    const bit = (<i32>load<u8>(scan.buffer + <usize>(at >> 3)) >> (at & 7)) & 1;
    store<i16>(place, value + bit * ((value >> 31) | 1) * unit);
  }
  return at - <i32>popcnt(left);
}

/** @inline */
export function decodeRefinedAc(scan: Scan, component: Component, block: usize, maskAt: usize): void {
  const dc = load<i16>(block);
  let mask = load<u64>(maskAt);
  let ahead = bandMask(scan.first, scan.last);
  let at = scan.at;
  while (scan.emptyRun == 0 && ahead != 0) {
    let window = peek(scan.buffer, at);
    const found = nextSymbol(component.acTable, window);
    const run = (found >> 4) & 15;
    const isNew = (found & 15) != 0;
    window <<= <u64>(found >> 8);
    at -= (found >> 8) + <i32>isNew;
    if (!isNew && run < LONGEST_RUN) {
      scan.emptyRun = (1 << run) + leading(window, run);
      at -= run;
      break;
    }
    // The symbol lands on the zero after `run` zeros. Coefficients passed on the way each take a bit.
    let zeros = ahead & ~mask;
    for (let passed = 0; passed < run; passed++) zeros &= zeros - 1;
    const landing = zeros & (0 - zeros);
    at = refineKnown(scan, component, block, ahead & mask & (landing - 1), at);
    ahead &= ~(landing | (landing - 1));
    if (!isNew || landing == 0) continue;
    store<i16>(block + component.offsetOf(<i32>ctz(landing)), extended(window, 1) << scan.shift);
    mask |= landing;
  }
  if (scan.emptyRun > 0) {
    at = refineKnown(scan, component, block, ahead & mask, at);
    scan.emptyRun--;
  }
  store<i16>(block, dc);
  store<u64>(maskAt, mask);
  scan.at = at;
}
