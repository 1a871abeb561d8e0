// The same sums, four columns a turn in f32. The scratch holds a plane for each mean, with a margin on both sides.
// s is taken about its usual value of 1, which keeps the variances and rounds them far less.
import { sumFloatLanes } from "../core/lanes";
import { CONTRAST_FLOOR, RADIUS, Ring, rowOf, TAP_0, TAP_1, TAP_2, TAP_3, TAP_4 } from "./maps.reference";

const MARGIN: usize = RADIUS * 4;

/** The blur, from the centre and the sums of the samples at each distance. @inline */
function weighed(center: v128, one: v128, two: v128, three: v128, four: v128): v128 {
  const outer = f32x4.add(f32x4.mul(four, f32x4.splat(TAP_4)), f32x4.mul(three, f32x4.splat(TAP_3)));
  const inner = f32x4.add(f32x4.mul(two, f32x4.splat(TAP_2)), f32x4.mul(one, f32x4.splat(TAP_1)));
  return f32x4.add(f32x4.add(outer, inner), f32x4.mul(center, f32x4.splat(TAP_0)));
}

/** @inline */
function squared(lanes: v128): v128 {
  return f32x4.mul(lanes, lanes);
}

/** @inline */
function about(level: v128, at: usize): v128 {
  return f32x4.sub(v128.load(at), level);
}

/** @inline */
function squares(above: v128, below: v128): v128 {
  return f32x4.add(squared(above), squared(below));
}

/** The means of a plane less `level`, and of the squares of that, down the columns. */
function blurDown(means: usize, meanSquares: usize, ring: Ring, plane: usize, level: v128): void {
  const r0 = rowOf(ring, 0) + plane;
  const r1 = rowOf(ring, 1) + plane;
  const r2 = rowOf(ring, 2) + plane;
  const r3 = rowOf(ring, 3) + plane;
  const r4 = rowOf(ring, 4) + plane;
  const r5 = rowOf(ring, 5) + plane;
  const r6 = rowOf(ring, 6) + plane;
  const r7 = rowOf(ring, 7) + plane;
  const r8 = rowOf(ring, 8) + plane;
  const end = <usize>ring.width * 4;
  let at: usize = 0;
  do {
    const s0 = about(level, r0 + at);
    const s1 = about(level, r1 + at);
    const s2 = about(level, r2 + at);
    const s3 = about(level, r3 + at);
    const s4 = about(level, r4 + at);
    const s5 = about(level, r5 + at);
    const s6 = about(level, r6 + at);
    const s7 = about(level, r7 + at);
    const s8 = about(level, r8 + at);
    const mean = weighed(s4, f32x4.add(s3, s5), f32x4.add(s2, s6), f32x4.add(s1, s7), f32x4.add(s0, s8));
    const meanSquare = weighed(squared(s4), squares(s3, s5), squares(s2, s6), squares(s1, s7), squares(s0, s8));
    v128.store(means + at, mean, MARGIN);
    v128.store(meanSquares + at, meanSquare, MARGIN);
    at += 16;
  } while (at < end);
  for (let side: usize = 0; side < 2; side++) {
    v128.store(means + side * (MARGIN + end), f32x4.neg(level));
    v128.store(meanSquares + side * (MARGIN + end), squared(level));
  }
}

/** `left` is the first of nine columns. @inline */
function blurAcross(left: usize): v128 {
  return weighed(
    v128.load(left, 16),
    f32x4.add(v128.load(left, 12), v128.load(left, 20)),
    f32x4.add(v128.load(left, 8), v128.load(left, 24)),
    f32x4.add(v128.load(left, 4), v128.load(left, 28)),
    f32x4.add(v128.load(left), v128.load(left, 32)),
  );
}

/** @inline */
function addLanes(total: usize, lanes: v128): void {
  store<f64>(total, load<f64>(total) + sumFloatLanes(lanes));
}

export function addMaps(totals: usize, ring: Ring): void {
  const end = <usize>ring.width * 4;
  const pitch = end + 3 * MARGIN;
  const scratch = ring.scratch;
  blurDown(scratch, scratch + 2 * pitch, ring, 0, f32x4.splat(1));
  blurDown(scratch + pitch, scratch + 3 * pitch, ring, ring.planeBytes, f32x4.splat(0));

  const rowS = rowOf(ring, RADIUS);
  const rowD = rowS + ring.planeBytes;
  const zero = f32x4.splat(0);
  let ssim1 = zero;
  let added1 = zero;
  let lost1 = zero;
  let ssim4 = zero;
  let added4 = zero;
  let lost4 = zero;
  let at: usize = 0;
  do {
    const isInside = i32x4.lt_s(i32x4(0, 4, 8, 12), i32x4.splat(<i32>(end - at)));
    const meanS = blurAcross(scratch + at);
    const meanD = blurAcross(scratch + pitch + at);
    const shift = squared(meanD);
    const varianceS = f32x4.sub(blurAcross(scratch + 2 * pitch + at), squared(meanS));
    const varianceD = f32x4.sub(blurAcross(scratch + 3 * pitch + at), shift);
    const spread = f32x4.add(f32x4.add(varianceS, varianceD), f32x4.splat(2 * CONTRAST_FLOOR));
    const ratio = f32x4.div(f32x4.add(varianceD, varianceD), spread);
    const ssim = f32x4.pmax(v128.and(f32x4.sub(f32x4.add(shift, ratio), f32x4.mul(shift, ratio)), isInside), zero);
    const detailS = f32x4.sub(about(f32x4.splat(1), rowS + at), meanS);
    const detailD = f32x4.sub(v128.load(rowD + at), meanD);
    const before = f32x4.abs(f32x4.add(detailS, detailD));
    const after = f32x4.abs(f32x4.sub(detailS, detailD));
    const edge = v128.and(f32x4.div(f32x4.sub(after, before), f32x4.add(before, f32x4.splat(2))), isInside);
    const added = f32x4.pmax(edge, zero);
    const lost = f32x4.sub(added, edge);
    ssim1 = f32x4.add(ssim1, ssim);
    added1 = f32x4.add(added1, added);
    lost1 = f32x4.add(lost1, lost);
    ssim4 = f32x4.add(ssim4, squared(squared(ssim)));
    added4 = f32x4.add(added4, squared(squared(added)));
    lost4 = f32x4.add(lost4, squared(squared(lost)));
    at += 16;
  } while (at < end);
  addLanes(totals, ssim1);
  addLanes(totals + 8, added1);
  addLanes(totals + 16, lost1);
  addLanes(totals + 24, ssim4);
  addLanes(totals + 32, added4);
  addLanes(totals + 40, lost4);
}
