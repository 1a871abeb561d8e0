// The same contract as tally.reference.ts, four samples a turn.

/** Four bytes as i32. @inline */
function loadFour(bytes: usize): v128 {
  return i32x4.extend_low_i16x8_u(i16x8.extend_low_i8x16_u(v128.load32_zero(bytes)));
}

/** The sum of the lanes. @inline */
function total(lanes: v128): i64 {
  const halves = i32x4.add(lanes, v128.shuffle<i32>(lanes, lanes, 2, 3, 0, 1));
  return i32x4.extract_lane(halves, 0) + i32x4.extract_lane(halves, 1);
}

/** See the reference. @inline */
export function addBlock(sums: usize, block: usize, word: usize, size: i32): i64 {
  let squares = i32x4.splat(0);
  let drift = squares;
  for (let at = 0; at < size; at += 4) {
    const samples = loadFour(block + at);
    const differences = i32x4.sub(samples, loadFour(word + at));
    v128.store(sums + 4 * at, i32x4.add(v128.load(sums + 4 * at), samples));
    squares = i32x4.add(squares, i32x4.mul(differences, differences));
    drift = i32x4.add(drift, differences);
  }
  return (total(drift) << 32) | total(squares);
}
