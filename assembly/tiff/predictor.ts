// TIFF's predictors store each sample less the one a pixel to its left (TIFF 6.0 section 14, and Adobe's technical note 3).

/** @inline */
function accumulate<T>(row: usize, count: i32, step: i32): void {
  const back = <usize>step * sizeof<T>();
  for (let at = row + back, end = row + <usize>count * sizeof<T>(); at < end; at += sizeof<T>())
    store<T>(at, <u32>load<T>(at) + <u32>load<T>(at - back));
}

/** The usual case, with the sums in registers. */
function accumulateRgb(row: usize, count: i32): void {
  let red: u32 = 0;
  let green: u32 = 0;
  let blue: u32 = 0;
  for (const end = row + <usize>count; row < end; row += 3) {
    red += load<u8>(row);
    green += load<u8>(row, 1);
    blue += load<u8>(row, 2);
    store<u8>(row, red);
    store<u8>(row, green, 1);
    store<u8>(row, blue, 2);
  }
}

/** In place, on `count` little-endian samples of 1, 2 or 4 bytes, `step` to a pixel. */
export function undoDifferences(row: usize, count: i32, step: i32, sampleBytes: i32): void {
  if (sampleBytes == 1 && step == 3) accumulateRgb(row, count);
  else if (sampleBytes == 1) accumulate<u8>(row, count, step);
  else if (sampleBytes == 2) accumulate<u16>(row, count, step);
  else accumulate<u32>(row, count, step);
}

/** Makes little-endian samples from `planes`: the highest bytes of all `count` samples, then the next, and so on. */
export function joinFloatBytes(target: usize, planes: usize, count: i32, sampleBytes: i32): void {
  for (let place = sampleBytes - 1; place >= 0; place--)
    for (let index = 0; index < count; index++)
      store<u8>(target + <usize>(index * sampleBytes + place), load<u8>(planes++));
}
