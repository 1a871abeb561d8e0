// Access to the samples of an interleaved row: one byte each up to 8 bits, two above.

/** Any `Shape` will do for this. @record */
@unmanaged
export class PixelFormat {
  channels: i32;
  depth: i32;
}

/** @inline */
export function peakOf(depth: i32): i32 {
  return (1 << depth) - 1;
}

/** @inline */
export function loadSample(row: usize, index: i32, depth: i32): i32 {
  return depth > 8 ? <i32>load<u16>(row + <usize>index * 2) : <i32>load<u8>(row + <usize>index);
}

/** @inline */
export function storeSample(row: usize, index: i32, depth: i32, value: i32): void {
  if (depth > 8) store<u16>(row + <usize>index * 2, <u16>value);
  else store<u8>(row + <usize>index, <u8>value);
}

/** The address of sample `index`. @inline */
export function sampleAt(row: usize, index: i32, depth: i32): usize {
  return row + <usize>(depth > 8 ? index * 2 : index);
}

/** The address of the f32 at `index`. @inline */
export function floatAt(row: usize, index: i32): usize {
  return row + <usize>index * sizeof<f32>();
}
