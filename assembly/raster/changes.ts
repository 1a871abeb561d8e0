// What differs between two frames of an animation. Except where bytes are counted, pixels are 8-bit RGBA words.

/** The offset of the first byte that differs, or `bytes` if none does. */
export function firstDifference(a: usize, b: usize, bytes: i32): i32 {
  let at = 0;
  while (at + 8 <= bytes && load<u64>(a + at) == load<u64>(b + at)) at += 8;
  while (at < bytes && load<u8>(a + at) == load<u8>(b + at)) at++;
  return at;
}

/** The offset after the last byte that differs, or 0 if none does. */
export function differenceEnd(a: usize, b: usize, bytes: i32): i32 {
  let end = bytes;
  while (end >= 8 && load<u64>(a + end - 8) == load<u64>(b + end - 8)) end -= 8;
  while (end > 0 && load<u8>(a + end - 1) == load<u8>(b + end - 1)) end--;
  return end;
}

/** Copies the pixels of `now` that differ from `before`, and makes the others clear. Returns whether all those are opaque. */
export function keepChanges(target: usize, now: usize, before: usize, count: i32): bool {
  let alphas: u32 = 0xff000000;
  for (let at: usize = 0; at < <usize>count * 4; at += 4) {
    const pixel = load<u32>(now + at);
    const hasChanged = pixel != load<u32>(before + at);
    store<u32>(target + at, hasChanged ? pixel : 0);
    if (hasChanged) alphas &= pixel;
  }
  return alphas == 0xff000000;
}

/** Copies `now` without the pixels that are clear in `next`. Every pixel is opaque, or 0. */
export function keepLasting(target: usize, now: usize, next: usize, count: i32): void {
  for (let at: usize = 0; at < <usize>count * 4; at += 4)
    store<u32>(target + at, load<u32>(next + at) == 0 ? 0 : load<u32>(now + at));
}

/** Makes each pixel opaque, or 0, whichever is nearer. Returns whether any was neither. */
export function roundAlpha(pixels: usize, count: i32): bool {
  let hadPartial = false;
  for (let at: usize = 0; at < <usize>count * 4; at += 4) {
    const pixel = load<u32>(pixels + at);
    if ((pixel >> 24) - 1 < 254) hadPartial = true;
    store<u32>(pixels + at, pixel >> 31 ? pixel | 0xff000000 : 0);
  }
  return hadPartial;
}

export function isOpaque(pixels: usize, count: i32): bool {
  let alphas: u32 = 0xff000000;
  for (let at: usize = 0; at < <usize>count * 4; at += 4) alphas &= load<u32>(pixels + at);
  return alphas == 0xff000000;
}
