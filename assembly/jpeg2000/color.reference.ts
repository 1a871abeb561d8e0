// Between pixels and the rows that the wavelet works on (T.800 annex G). Rows hold `count` 32-bit samples: i32 on the
// reversible path and f32 on the other. Nothing past `count` is touched.

export const RED_SHARE: f32 = 0.299;
export const GREEN_SHARE: f32 = 0.587;
export const BLUE_SHARE: f32 = 0.114;
export const CB_TO_BLUE: f32 = 1.772;
export const CR_TO_RED: f32 = 1.402;
export const CB_TO_GREEN: f32 = 0.344136;
export const CR_TO_GREEN: f32 = 0.714136;

/** Spreads pixels of `channels` samples, two bytes each if `wide`, over i32 rows `rowGap` bytes apart. */
export function deinterleave(pixels: usize, rows: usize, rowGap: usize, count: i32, channels: i32, wide: bool): void {
  for (let channel = 0; channel < channels; channel++) {
    const row = rows + <usize>channel * rowGap;
    for (let x = 0; x < count; x++) {
      const index = <usize>(x * channels + channel);
      store<i32>(row + <usize>(x << 2), wide ? load<u16>(pixels + 2 * index) : load<u8>(pixels + index));
    }
  }
}

/** A row for each channel. All four must be readable, however many channels there are. @record */
@unmanaged
export class ChannelRows {
  a: usize;
  b: usize;
  c: usize;
  d: usize;
}

/** The inverse of `deinterleave`, for pixels `from` up to `to`. Samples are in range. */
export function interleave(pixels: usize, rows: ChannelRows, from: i32, to: i32, channels: i32, wide: bool): void {
  for (let channel = 0; channel < channels; channel++) {
    const row = channel == 0 ? rows.a : channel == 1 ? rows.b : channel == 2 ? rows.c : rows.d;
    for (let x = from; x < to; x++) {
      const index = <usize>(x * channels + channel);
      const sample = load<i32>(row + <usize>(x << 2));
      if (wide) store<u16>(pixels + 2 * index, sample);
      else store<u8>(pixels + index, sample);
    }
  }
}

/** Subtracts `offset` from i32 samples, and turns them into f32 unless `reversible`. */
export function center(row: usize, count: i32, offset: i32, reversible: bool): void {
  for (let at = row; at < row + <usize>(count << 2); at += 4) {
    if (reversible) store<i32>(at, load<i32>(at) - offset);
    else store<f32>(at, <f32>(load<i32>(at) - offset));
  }
}

/** The inverse of `center`: rounds, holds to [-half, half) and adds `offset`. */
export function restore(row: usize, count: i32, half: i32, offset: i32, reversible: bool): void {
  for (let at = row; at < row + <usize>(count << 2); at += 4) {
    const value = reversible ? load<i32>(at) : <i32>nearest(load<f32>(at));
    store<i32>(at, min(max(value, -half), half - 1) + offset);
  }
}

/** The reversible or irreversible colour transform, in place: R, G, B become Y, Cb, Cr. */
export function decorrelate(a: usize, b: usize, c: usize, count: i32, reversible: bool): void {
  for (let at: usize = 0; at < <usize>(count << 2); at += 4) {
    if (reversible) {
      const red = load<i32>(a + at);
      const green = load<i32>(b + at);
      const blue = load<i32>(c + at);
      store<i32>(a + at, (red + 2 * green + blue) >> 2);
      store<i32>(b + at, blue - green);
      store<i32>(c + at, red - green);
    } else {
      const red = load<f32>(a + at);
      const blue = load<f32>(c + at);
      const luma = RED_SHARE * red + GREEN_SHARE * load<f32>(b + at) + BLUE_SHARE * blue;
      store<f32>(a + at, luma);
      store<f32>(b + at, (blue - luma) * (1 / CB_TO_BLUE));
      store<f32>(c + at, (red - luma) * (1 / CR_TO_RED));
    }
  }
}

/** The inverse of `decorrelate`. */
export function correlate(a: usize, b: usize, c: usize, count: i32, reversible: bool): void {
  for (let at: usize = 0; at < <usize>(count << 2); at += 4) {
    if (reversible) {
      const cb = load<i32>(b + at);
      const cr = load<i32>(c + at);
      const green = load<i32>(a + at) - ((cb + cr) >> 2);
      store<i32>(a + at, cr + green);
      store<i32>(b + at, green);
      store<i32>(c + at, cb + green);
    } else {
      const luma = load<f32>(a + at);
      const cb = load<f32>(b + at);
      const cr = load<f32>(c + at);
      store<f32>(a + at, luma + CR_TO_RED * cr);
      store<f32>(b + at, luma - CB_TO_GREEN * cb - CR_TO_GREEN * cr);
      store<f32>(c + at, luma + CB_TO_BLUE * cb);
    }
  }
}

/** The whole way for the commonest pixels: RGB of up to 8 bits, through the colour transform. */
export function splitRgb(pixels: usize, rows: usize, rowGap: usize, count: i32, half: i32, reversible: bool): void {
  deinterleave(pixels, rows, rowGap, count, 3, false);
  for (let channel: usize = 0; channel < 3; channel++) center(rows + channel * rowGap, count, half, reversible);
  decorrelate(rows, rows + rowGap, rows + 2 * rowGap, count, reversible);
}

/** The way back, for RGB of exactly 8 bits. It uses up the three rows. */
export function joinRgb(pixels: usize, a: usize, b: usize, c: usize, count: i32, reversible: bool): void {
  correlate(a, b, c, count, reversible);
  for (let channel = 0; channel < 3; channel++) {
    const row = channel == 0 ? a : channel == 1 ? b : c;
    restore(row, count, 128, 128, reversible);
    for (let x = 0; x < count; x++) store<u8>(pixels + <usize>(3 * x + channel), load<i32>(row + <usize>(x << 2)));
  }
}
