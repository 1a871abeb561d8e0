// Square blocks of a picture, in any of 8 isometries, and the sums that the search needs of them.
// An isometry has three bits: 1 mirrors the source across, 2 mirrors it down, and 4 swaps the result's axes.
// A block's id is its number in its lattice times 8, plus an isometry.

/** A scale is a multiple of 1/SCALE_UNIT, at most MAX_SCALE of them either way. */
export const SCALE_BITS = 3;
export const SCALE_UNIT = 1 << SCALE_BITS;
export const MAX_SCALE = 12;

/** Blocks at regular places in a plane of bytes. @record */
@unmanaged
export class Lattice {
  source: usize;
  stride: i32;
  /** Between the samples of a block: 1 for ranges, 2 for domains. */
  pitch: i32;
  side: i32;
  /** Between blocks. */
  step: i32;
  columns: i32;

  /** @inline */
  corner(index: i32): usize {
    return this.source + ((index / this.columns) * this.stride + (index % this.columns)) * this.step;
  }
}

/** Of a block with `size` samples whose spread is size * sum(d^2) - sum(d)^2. All but `sum` are 0 if it is flat. @record */
@unmanaged
export class Terms {
  sum: i32;
  /** SCALE_UNIT / spread. */
  inverse: f32;
  /** spread / (2 * SCALE_UNIT), cut to 20 bits: its product with a scale is exact, fused into an addition or not. */
  half: f32;
  /** A little over 1 / (4 * half). No gain is more than the covariance squared times this. */
  ceiling: f32;
}
export const TERM_BYTES = 16;

/** Gathered blocks are at least one vector apart. @inline */
export function blockBytes(size: i32): i32 {
  return max(size, 16);
}

/** From a block's corner to the first sample of an isometry, given the distances between columns and rows. @inline */
export function isometryStart(isometry: i32, side: i32, across: i32, down: i32): i32 {
  return (side - 1) * ((isometry & 1 ? across : 0) + (isometry & 2 ? down : 0));
}

/** From a sample of an isometry to the next in its row. With `isometry ^ 4`, to the next in its column. @inline */
export function isometryStep(isometry: i32, across: i32, down: i32): i32 {
  if (isometry & 4) return isometry & 2 ? -down : down;
  return isometry & 1 ? -across : across;
}

/** One row of the means of 2x2 squares, one square at every sample. Domains are every second sample of these. */
export function averageRow(target: usize, source: usize, stride: i32, count: i32): void {
  let left = <i32>load<u8>(source) + load<u8>(source + stride);
  for (let x = 0; x < count; x++) {
    const right = <i32>load<u8>(source + x, 1) + load<u8>(source + stride + x, 1);
    store<u8>(target + x, (left + right + 2) >> 2);
    left = right;
  }
}

/** Copies the blocks named by `ids` to the zeroed `samples`, and works out their `terms`. */
export function gatherBlocks(samples: usize, terms: usize, address: usize, ids: usize, count: i32): void {
  const lattice = changetype<Lattice>(address);
  const side = lattice.side;
  const down = lattice.pitch * lattice.stride;
  for (let index = 0; index < count; index++) {
    const id = load<i32>(ids + 4 * index);
    const stepX = isometryStep(id, lattice.pitch, down);
    const stepY = isometryStep(id ^ 4, lattice.pitch, down);
    let row = lattice.corner(id >>> 3) + isometryStart(id, side, lattice.pitch, down);
    let target = samples + index * blockBytes(side * side);
    let sum = 0;
    let squares = 0;
    for (let y = 0; y < side; y++, row += stepY) {
      for (let x = 0, at = row; x < side; x++, at += stepX) {
        const sample = <i32>load<u8>(at);
        store<u8>(target++, sample);
        sum += sample;
        squares += sample * sample;
      }
    }
    // Both products may wrap, but their difference is below 2^30.
    const spread = <f32>(side * side * squares - sum * sum);
    const term = changetype<Terms>(terms + index * TERM_BYTES);
    term.sum = sum;
    term.inverse = spread > 0 ? <f32>SCALE_UNIT / spread : 0;
    term.half = reinterpret<f32>(reinterpret<i32>(spread / (2 * <f32>SCALE_UNIT)) & ~15);
    term.ceiling = spread > 0 ? <f32>0.2505 / term.half : 0;
  }
}
