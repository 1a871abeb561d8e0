// Changes the size of a plane by a power of two, for methods that decode at other scales.

/** The samples that there are from some place on. The last column and row repeat. @record */
@unmanaged
export class Extent {
  stride: i32;
  columns: i32;
  rows: i32;
}

/** One row of `width` means of squares of 2^shift samples. */
export function shrinkRow(target: usize, width: i32, source: usize, extent: Extent, shift: i32): void {
  const stride = extent.stride;
  const columns = extent.columns;
  const rows = extent.rows;
  const side = 1 << shift;
  for (let x = 0; x < width; x++) {
    let sum = (side * side) >> 1;
    for (let down = 0; down < side; down++) {
      const row = source + min(down, rows - 1) * stride;
      for (let across = 0; across < side; across++) sum += load<u8>(row + min((x << shift) + across, columns - 1));
    }
    store<u8>(target + x, sum >> (2 * shift));
  }
}

/** One row of `width` samples, each source sample 2^shift times. */
export function repeatRow(target: usize, width: i32, source: usize, shift: i32): void {
  for (let x = 0; x < width; x++) store<u8>(target + x, load<u8>(source + (x >> shift)));
}
