// The transform of a cube: 8 x 8 samples of up to eight frames. Each frame's block takes the 2D DCT. The frames are then cut
// into segments of 8, 4, 2 or 1, and each segment takes a DCT along time. Still parts gain from long segments. Where
// something moves, short ones keep it from leaving a ghost in the frames round it.
import { BASIS_BITS, basis, descale } from "../jpeg/basis";
import { BLOCK_BYTES } from "../jpeg/block";
import { costOf, loadBlock, multiplyRows, ROW_BYTES, storeBlock, transposeBlock } from "./block";

/** A cube is eight blocks of coefficients, by columns as in JPEG, and then a u32 of orders. */
export const CUBE_BYTES = 1040;
export const ORDERS_AT: usize = 1024;
/** For each order from 0 to 3, the forward matrix of a cube cut into such segments; then the four inverses. */
export const MATRICES_BYTES = 1024;
/** What a segment's DC costs, which is predicted, in the units of `costOf`. */
export const SEGMENT_COST = 110;

/** By order: 2^14 / sqrt(length), which makes the still codecs' basis orthonormal. */
const NORMS = memory.data<i32>([16384, 11585, 8192, 5793]);
const MATRICES = memory.data(MATRICES_BYTES, 16);
/** The cube's blocks after segments of each order, and its own inverse matrix. */
const CANDIDATES = memory.data(4 * 8 * <i32>BLOCK_BYTES, 16);
const MIXED = memory.data(<i32>BLOCK_BYTES, 16);
/** The least cost of the frames of each segment so far. */
const COSTS = memory.data(8 * sizeof<i32>());

/** `orders` has two bits for each frame: log2 of the length of its segment. @inline */
export function orderAt(orders: u32, frame: i32): i32 {
  return (orders >> (2 * frame)) & 3;
}

/** `orders` with a segment from `frame` on. @inline */
export function withSegment(orders: u32, frame: i32, order: i32): u32 {
  const mask: u32 = ((1 << (2 << order)) - 1) << (2 * frame);
  return (orders & ~mask) | ((0x5555 * order) & mask);
}

/** @inline */
export function normOf(order: i32): i32 {
  return load<i32>(NORMS + <usize>order * 4);
}

/** @inline */
function matrixOf(order: i32, isInverse: bool): usize {
  return MATRICES + <usize>(order + 4 * <i32>isInverse) * BLOCK_BYTES;
}

export function fillMatrices(target: usize): void {
  for (let order = 0; order < 4; order++) {
    const last = (1 << order) - 1;
    for (let slot = 0; slot < 8; slot++) {
      for (let frame = slot & ~last; frame <= (slot | last); frame++) {
        const weight = descale(basis(frame & last, slot & last, last + 1) * normOf(order), BASIS_BITS);
        store<i16>(target + <usize>(128 * order + 16 * slot + 2 * frame), weight);
        store<i16>(target + <usize>(128 * order + 16 * frame + 2 * slot), weight, 512);
      }
    }
  }
}

/** One plane of a slice, whose rows have no padding. @record */
@unmanaged
export class Volume {
  samples: usize;
  frameBytes: usize;
  width: i32;
  height: i32;
  frames: i32;
}

/** @inline */
function transformBlock(block: usize, matrix: usize): void {
  multiplyRows(block, block, ROW_BYTES, matrix);
  transposeBlock(block);
  multiplyRows(block, block, ROW_BYTES, matrix);
}

/** @inline */
function transformInTime(target: usize, source: usize, matrix: usize): void {
  for (let at: usize = 0; at < BLOCK_BYTES; at += ROW_BYTES)
    multiplyRows(target + at, source + at, BLOCK_BYTES, matrix);
}

/** @inline */
function candidateAt(order: i32, slot: i32): usize {
  return CANDIDATES + <usize>(8 * order + slot) * BLOCK_BYTES;
}

/** From short segments to long: one takes the place of its two halves if it costs no more. None passes the last frame. */
function chooseOrders(frames: i32, factor: i32): u32 {
  let orders: u32 = 0;
  for (let order = 0; 1 << order <= frames; order++) {
    const length = 1 << order;
    if (order > 0) transformInTime(candidateAt(order, 0), CANDIDATES, matrixOf(order, false));
    for (let first = 0; first + length <= frames; first += length) {
      let cost = SEGMENT_COST;
      for (let slot = first; slot < first + length; slot++)
        cost += costOf(candidateAt(order, slot), factor, <i32>(slot == first));
      const halves = order > 0 ? load<i32>(COSTS + 4 * first) + load<i32>(COSTS + 4 * first + 2 * length) : cost;
      if (cost <= halves) orders = withSegment(orders, first, order);
      store<i32>(COSTS + 4 * first, min(cost, halves));
    }
  }
  return orders;
}

/** Makes the cubes of row `row`, for coding with `step`, which is in the coefficients' units and at least 8. */
export function forwardCubes(cubes: usize, volume: Volume, row: i32, step: i32): void {
  fillMatrices(MATRICES);
  const width = volume.width;
  const rows = min(8, volume.height - 8 * row);
  for (let x = 0; x < width; x += 8, cubes += CUBE_BYTES) {
    let source = volume.samples + <usize>(8 * row * width + x);
    for (let frame = 0; frame < volume.frames; frame++, source += volume.frameBytes) {
      loadBlock(candidateAt(0, frame), source, width, min(8, width - x), rows);
      transformBlock(candidateAt(0, frame), matrixOf(3, false));
    }
    const orders = chooseOrders(volume.frames, (1 << 17) / step);
    for (let slot = 0; slot < volume.frames; slot++)
      copyRows(cubes + <usize>slot * BLOCK_BYTES, candidateAt(orderAt(orders, slot), slot), BLOCK_BYTES);
    store<u32>(cubes, orders, ORDERS_AT);
  }
}

/** `memory.copy` is a call out of WebAssembly, too slow for so little. @inline */
function copyRows(target: usize, source: usize, bytes: usize): void {
  for (let at: usize = 0; at < bytes; at += ROW_BYTES) {
    store<u64>(target + at, load<u64>(source + at));
    store<u64>(target + at, load<u64>(source + at, 8), 8);
  }
}

/** Makes the samples of row `row` from its cubes. */
export function inverseCubes(volume: Volume, cubes: usize, row: i32): void {
  fillMatrices(MATRICES);
  const width = volume.width;
  const rows = min(8, volume.height - 8 * row);
  for (let x = 0; x < width; x += 8, cubes += CUBE_BYTES) {
    const orders = load<u32>(cubes, ORDERS_AT);
    for (let frame = 0; frame < 8; frame++) {
      const at = <usize>frame * ROW_BYTES;
      copyRows(MIXED + at, matrixOf(orderAt(orders, frame), true) + at, ROW_BYTES);
    }
    transformInTime(CANDIDATES, cubes, MIXED);
    let target = volume.samples + <usize>(8 * row * width + x);
    for (let frame = 0; frame < volume.frames; frame++, target += volume.frameBytes) {
      transformBlock(candidateAt(0, frame), matrixOf(3, true));
      storeBlock(target, width, candidateAt(0, frame), min(8, width - x), rows);
    }
  }
}
