// The contexts of T.800 annex D and the probability states of annex C. A context is named by its byte offset among them.

const FIRST_SIGN = 9;
export const FIRST_REFINEMENT: usize = 14 * 4;
export const RUN: usize = 17 * 4;
export const UNIFORM: usize = 18 * 4;

/** Table C.2: the probability of the less likely symbol, and the state after a more and after a less likely one. */
// biome-ignore format: a table
const PROBABILITIES = memory.data<u16>([
  0x5601, 0x3401, 0x1801, 0x0ac1, 0x0521, 0x0221, 0x5601, 0x5401, 0x4801, 0x3801, 0x3001, 0x2401, 0x1c01, 0x1601, 0x5601, 0x5401,
  0x5101, 0x4801, 0x3801, 0x3401, 0x3001, 0x2801, 0x2401, 0x2201, 0x1c01, 0x1801, 0x1601, 0x1401, 0x1201, 0x1101, 0x0ac1, 0x09c1,
  0x08a1, 0x0521, 0x0441, 0x02a1, 0x0221, 0x0141, 0x0111, 0x0085, 0x0049, 0x0025, 0x0015, 0x0009, 0x0005, 0x0001, 0x5601,
]);
// biome-ignore format: a table
const AFTER_LIKELY = memory.data<u8>([
  1, 2, 3, 4, 5, 38, 7, 8, 9, 10, 11, 12, 13, 29, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
  25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 45, 46,
]);
// biome-ignore format: a table
const AFTER_UNLIKELY = memory.data<u8>([
  1, 6, 9, 12, 29, 33, 6, 14, 14, 14, 17, 18, 20, 21, 14, 14, 15, 16, 17, 18, 19, 19, 20, 21,
  22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 46,
]);
const STATE_COUNT = 47;

/** For each state and likely symbol, the two packed states that follow. */
const TRANSITIONS = memory.data(STATE_COUNT * 2 * 8, 8);
/** By orientation (LL, HL, LH, HH) and folded neighbourhood. */
const ZERO_CONTEXTS = memory.data(4 * 512);
/** By folded signs: the context, plus 1 if the sign is coded inverted. */
const SIGN_CONTEXTS = memory.data(512);

/** A packed state has the probability in its top half, its offset in TRANSITIONS, and the likely symbol in bit 0. */
function packState(index: i32, likely: i32): u32 {
  return ((<u32>load<u16>(PROBABILITIES + <usize>(index << 1))) << 16) | (index << 4) | (likely << 3) | likely;
}

/** The state that follows a renormalisation. @inline */
export function nextState(state: u32, unlikely: u32): u32 {
  const entry = <usize>(state & 0xfff8);
  return select<u32>(load<u32>(entry, TRANSITIONS + 4), load<u32>(entry, TRANSITIONS), unlikely);
}

export function resetContexts(contexts: usize): void {
  for (let context: usize = 0; context < RUN; context += 4) store<u32>(contexts + context, packState(0, 0));
  store<u32>(contexts, packState(4, 0));
  store<u32>(contexts + RUN, packState(3, 0));
  store<u32>(contexts + UNIFORM, packState(46, 0));
}

/** @inline */
export function zeroContexts(orientation: i32): usize {
  return ZERO_CONTEXTS + <usize>(orientation << 9);
}

/** Folding moves the right column of the neighbourhood to bits 3-5. @inline */
export function zeroContext(table: usize, window: u64, bit: u64): usize {
  const around = <u32>(window >> bit) & 0x71c7;
  return load<u8>(table + ((around | (around >> 9)) & 511));
}

/** The four direct neighbours each give a significance bit above a sign bit: left 0-1, right 2-3, up 5-6, down 7-8. @inline */
export function signContext(significant: u64, negative: u64, bit: u64): u32 {
  const around = (<u32>(significant >> bit) & 0x2142) | ((<u32>(negative >> bit) & 0x2142) >> 1);
  return load<u8>((around | (around >> 10)) & 511, SIGN_CONTEXTS);
}

/** `crowded` has the samples refined for the first time that have a neighbour, and none of `refined`. @inline */
export function refinementContext(refined: u64, crowded: u64, bit: u64): usize {
  return FIRST_REFINEMENT + (<usize>(((refined << 3) >> bit) & 8) | <usize>(((crowded << 2) >> bit) & 4));
}

/** Table D.1, for LL and LH. HL swaps the first two counts. */
function directionalContext(across: i32, down: i32, diagonal: i32): i32 {
  if (across == 2) return 8;
  if (across == 1) return down > 0 ? 7 : diagonal > 0 ? 6 : 5;
  return down > 0 ? 2 + down : min(diagonal, 2);
}

function diagonalContext(direct: i32, diagonal: i32): i32 {
  if (diagonal >= 3) return 8;
  return diagonal == 2 ? 6 + min(direct, 1) : 3 * diagonal + min(direct, 2);
}

function signOf(pair: i32): i32 {
  return pair & 2 ? 1 - 2 * (pair & 1) : 0;
}

function fillTables(): void {
  for (let entry = 0; entry < 2 * STATE_COUNT; entry++) {
    const index = entry >> 1;
    const swaps = <i32>(index == 0 || index == 6 || index == 14);
    store<u32>(TRANSITIONS + <usize>(entry << 3), packState(load<u8>(AFTER_LIKELY + index), entry & 1));
    store<u32>(TRANSITIONS + <usize>(entry << 3), packState(load<u8>(AFTER_UNLIKELY + index), (entry & 1) ^ swaps), 4);
  }
  for (let around = 0; around < 512; around++) {
    const across = popcnt(around & 0b000010010);
    const down = popcnt(around & 0b101000000);
    const diagonal = popcnt(around & 0b000101101);
    store<u8>(zeroContexts(0) + around, directionalContext(across, down, diagonal) << 2);
    store<u8>(zeroContexts(1) + around, directionalContext(down, across, diagonal) << 2);
    store<u8>(zeroContexts(2) + around, directionalContext(across, down, diagonal) << 2);
    store<u8>(zeroContexts(3) + around, diagonalContext(across + down, diagonal) << 2);
    // Table D.3 is symmetric about zero when the two contributions are read as a number in base 3.
    const horizontal = min(max(signOf(around) + signOf(around >> 2), -1), 1);
    const vertical = min(max(signOf(around >> 5) + signOf(around >> 7), -1), 1);
    const lean = 3 * horizontal + vertical;
    store<u8>(SIGN_CONTEXTS + around, ((FIRST_SIGN + abs(lean)) << 2) | <i32>(lean < 0));
  }
}
fillTables();
