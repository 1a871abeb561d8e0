// One block of a sequential Huffman scan (T.81 F.2.2). The block must be zero beforehand.
// Each look-up is taken from the bits already loaded, while the next load is under way, so a symbol waits for one
// memory access, not two. Coefficients past the last one kept are skipped several at a look-up.
import { extended, peek } from "./bits";
import { COEFFICIENTS, LOOKUP_BITS, nextCoefficient, nextSymbol, SKIP_BITS, SKIP_ENDS, SKIPS } from "./huffman";
import { Component } from "./state";

const LAST = 63;

/** @inline */
function coefficientEntry(table: usize, window: u64): i32 {
  return load<i32>(table + ((<usize>(window >> (64 - LOOKUP_BITS))) << 2), COEFFICIENTS);
}

/** @inline */
function skipEntry(table: usize, window: u64): i32 {
  return <i32>load<u16>(table + ((<usize>(window >> (64 - SKIP_BITS))) << 1), SKIPS);
}

/** Passes over the coefficients after position `k`. Returns the new `at`. @inline */
function skipRest(table: usize, buffer: usize, start: i32, position: i32): i32 {
  let at = start;
  let k = position;
  let window = peek(buffer, at);
  let entry = skipEntry(table, window);
  while (true) {
    const reached = k + (entry >> 6);
    if (reached < LAST) {
      k = reached;
    } else if (<u32>(reached - SKIP_ENDS) < <u32>LAST) {
      return at - (entry & 63);
    } else {
      // A long code, or symbols that may belong to the next block: take one alone.
      entry = nextCoefficient(table, window);
      k += (entry >> 8) & 255;
      if (k >= LAST) return at - (entry & 63);
    }
    at -= entry & 63;
    entry = skipEntry(table, window << (<u64>entry));
    window = peek(buffer, at);
  }
}

/** Returns the new `at`. @inline */
export function decodeSequential(component: Component, block: usize, buffer: usize, start: i32): i32 {
  let window = peek(buffer, start);
  const dc = nextSymbol(component.dcTable, window);
  const size = dc & 15;
  component.predictor += extended(window << (<u64>(dc >> 8)), size);
  let at = start - (dc >> 8) - size;

  const table = component.acTable;
  const lastKept = component.lastKept;
  let k = 0;
  if (lastKept > 0) {
    let entry = coefficientEntry(table, window << (<u64>((dc >> 8) + size)));
    do {
      window = peek(buffer, at);
      if (entry == 0) entry = nextCoefficient(table, window);
      at -= entry & 63;
      k += (entry >> 8) & 255;
      store<i16>(block + component.offsetOf(k), entry >> 16);
      entry = coefficientEntry(table, window << (<u64>entry));
    } while (k < lastKept);
  }
  if (k < LAST) at = skipRest(table, buffer, at, k);
  store<i16>(block, component.predictor);
  return at;
}
