// The three coding passes of T.800 annex D, decoding. Each takes the coder and returns it.
import { BYPASS, CAUSAL, RESET, SAMPLES, SEGMENTATION_SYMBOLS, STREAMS, strideOf } from "../block";
import { RUN, refinementContext, resetContexts, signContext, UNIFORM, zeroContext, zeroContexts } from "./contexts";
import {
  CENTER,
  CONTEXTS,
  firstGroup,
  GROUP_BYTES,
  Group,
  LATER_NEIGHBORS,
  NEXT_COLUMN,
  placeOf,
  resetGroups,
  runStarts,
  significanceWindow,
  signWindow,
  storeWindows,
  stripeBytes,
  withNeighbors,
} from "./groups";
import { consume, consumeRaw, isNearEnd, loadSegment, peek, peekRaw, startArithmetic, startRaw } from "./mq-decode";

/** With BYPASS, significance and refinement passes from this one on are raw bits. */
const FIRST_RAW_PASS = 10;
const SEGMENTATION_SYMBOL: u32 = 0b1010;

/** Insignificant samples with a significant neighbour. @inline */
function significancePass(
  coder: u64,
  width: i32,
  height: i32,
  plane: i32,
  table: usize,
  causal: bool,
  raw: bool,
  scratch: usize,
): u64 {
  const contexts = scratch + CONTEXTS;
  for (let y = 0; y < height; y += 4) {
    let samples = scratch + SAMPLES + <usize>y * strideOf(width);
    for (let group = changetype<Group>(firstGroup(scratch, width, y)); group.inside; samples += 32) {
      let significant = significanceWindow(group);
      const open = group.inside & ~(significant >> CENTER);
      let pending = withNeighbors(significant) & open;
      if (pending) {
        let negative = signWindow(group);
        let visited = pending;
        do {
          const bit = ctz(pending);
          pending &= pending - 1;
          const context = contexts + zeroContext(table, significant, bit);
          const state = load<u32>(context);
          const symbol = raw ? peekRaw(coder) : peek(coder, state);
          coder = raw ? consumeRaw(coder) : consume(coder, state, context);
          if (!symbol) continue;
          const lean = signContext(significant, negative, bit);
          const signState = load<u32>(contexts + (lean & ~1));
          const sign = raw ? peekRaw(coder) : peek(coder, signState) ^ (lean & 1);
          coder = raw ? consumeRaw(coder) : consume(coder, signState, contexts + (lean & ~1));
          store<u32>(samples + placeOf(scratch, bit), (sign << 31) | (3 << plane));
          significant |= ((<u64>1) << CENTER) << bit;
          negative |= ((<u64>sign) << CENTER) << bit;
          pending |= (LATER_NEIGHBORS << bit) & open;
          visited |= pending;
        } while (pending);
        group.visited = visited;
        storeWindows(group, significant, negative, stripeBytes(width), causal);
      }
      group = changetype<Group>(changetype<usize>(group) + GROUP_BYTES);
    }
  }
  return coder;
}

/** Samples that were significant before this plane. @inline */
function refinementPass(coder: u64, width: i32, height: i32, plane: i32, raw: bool, scratch: usize): u64 {
  for (let y = 0; y < height; y += 4) {
    let samples = scratch + SAMPLES + <usize>y * strideOf(width);
    for (let group = changetype<Group>(firstGroup(scratch, width, y)); group.inside; samples += 32) {
      let pending = (group.significant >> CENTER) & group.inside & ~group.visited;
      if (pending) {
        const refined = group.refined;
        const crowded = withNeighbors(significanceWindow(group)) & ~refined;
        group.refined = pending;
        do {
          const bit = ctz(pending);
          pending &= pending - 1;
          const context = scratch + CONTEXTS + refinementContext(refined, crowded, bit);
          const state = load<u32>(context);
          const symbol = raw ? peekRaw(coder) : peek(coder, state);
          coder = raw ? consumeRaw(coder) : consume(coder, state, context);
          const sample = samples + placeOf(scratch, bit);
          store<u32>(sample, load<u32>(sample) + ((2 * symbol - 1) << plane));
        } while (pending);
      }
      group = changetype<Group>(changetype<usize>(group) + GROUP_BYTES);
    }
  }
  return coder;
}

/** All other samples. */
function cleanupPass(coder: u64, width: i32, height: i32, plane: i32, table: usize, causal: bool, scratch: usize): u64 {
  const contexts = scratch + CONTEXTS;
  for (let y = 0; y < height; y += 4) {
    let samples = scratch + SAMPLES + <usize>y * strideOf(width);
    for (let group = changetype<Group>(firstGroup(scratch, width, y)); group.inside; samples += 32) {
      let pending = group.inside & ~((group.significant >> CENTER) | group.visited);
      group.visited = 0;
      if (pending) {
        let significant = significanceWindow(group);
        let negative = signWindow(group);
        let runs = runStarts(pending, significant);
        do {
          let bit = ctz(pending);
          if ((runs >> bit) & 1) {
            const state = load<u32>(contexts + RUN);
            const broken = peek(coder, state);
            coder = consume(coder, state, contexts + RUN);
            if (!broken) {
              pending &= (<u64>-16) << bit;
              continue;
            }
            const uniform = load<u32>(contexts + UNIFORM);
            bit += peek(coder, uniform) << 1;
            coder = consume(coder, uniform, contexts + UNIFORM);
            bit += peek(coder, uniform);
            coder = consume(coder, uniform, contexts + UNIFORM);
            pending &= (<u64>-2) << bit;
          } else {
            pending &= pending - 1;
            const context = contexts + zeroContext(table, significant, bit);
            const state = load<u32>(context);
            const symbol = peek(coder, state);
            coder = consume(coder, state, context);
            if (!symbol) continue;
          }
          const lean = signContext(significant, negative, bit);
          const signState = load<u32>(contexts + (lean & ~1));
          const sign = peek(coder, signState) ^ (lean & 1);
          coder = consume(coder, signState, contexts + (lean & ~1));
          store<u32>(samples + placeOf(scratch, bit), (sign << 31) | (3 << plane));
          significant |= ((<u64>1) << CENTER) << bit;
          negative |= ((<u64>sign) << CENTER) << bit;
          runs &= ~(NEXT_COLUMN << bit);
        } while (pending);
        storeWindows(group, significant, negative, stripeBytes(width), causal);
      }
      group = changetype<Group>(changetype<usize>(group) + GROUP_BYTES);
    }
  }
  return coder;
}

// The arithmetic forms get functions of their own, and so registers of their own.

function codedSignificancePass(
  coder: u64,
  width: i32,
  height: i32,
  plane: i32,
  table: usize,
  causal: bool,
  scratch: usize,
): u64 {
  return significancePass(coder, width, height, plane, table, causal, false, scratch);
}

function codedRefinementPass(coder: u64, width: i32, height: i32, plane: i32, scratch: usize): u64 {
  return refinementPass(coder, width, height, plane, false, scratch);
}

/** Decodes the segments that `table` lists into the scratch samples. Returns false if a segmentation symbol is wrong. */
export function decodePasses(
  data: usize,
  table: usize,
  segments: i32,
  width: i32,
  height: i32,
  topPlane: i32,
  orientation: i32,
  style: i32,
  scratch: usize,
): bool {
  const contexts = scratch + CONTEXTS;
  const zeros = zeroContexts(orientation);
  const causal = (style & CAUSAL) != 0;
  resetGroups(scratch, width, height);
  resetContexts(contexts);
  for (let segment = 0, pass = 0; segment < segments; segment++, table += 8) {
    const raw = (style & BYPASS) != 0 && pass >= FIRST_RAW_PASS && pass % 3 != 0;
    loadSegment(data, load<i32>(table, 4), scratch + STREAMS);
    data += load<usize>(table, 4);
    let coder = raw ? startRaw() : startArithmetic();
    for (const end = pass + load<i32>(table); pass < end; pass++) {
      const plane = topPlane - (pass + 2) / 3;
      if (pass % 3 == 1) {
        if (raw) coder = significancePass(coder, width, height, plane, zeros, causal, true, scratch);
        else coder = codedSignificancePass(coder, width, height, plane, zeros, causal, scratch);
      } else if (pass % 3 == 2) {
        if (raw) coder = refinementPass(coder, width, height, plane, true, scratch);
        else coder = codedRefinementPass(coder, width, height, plane, scratch);
      } else {
        coder = cleanupPass(coder, width, height, plane, zeros, causal, scratch);
        // OpenJPEG's rate control can cut a block a byte short, so a symbol that close to a cut says nothing about damage.
        const mayBeCut = plane > 0 && segment == segments - 1;
        for (let shift = style & SEGMENTATION_SYMBOLS ? 3 : -1; shift >= 0; shift--) {
          const uniform = load<u32>(contexts + UNIFORM);
          const isWrong = peek(coder, uniform) != ((SEGMENTATION_SYMBOL >> shift) & 1);
          if (isWrong && !(mayBeCut && isNearEnd())) return false;
          coder = consume(coder, uniform, contexts + UNIFORM);
        }
      }
      if (style & RESET) resetContexts(contexts);
    }
  }
  return true;
}
