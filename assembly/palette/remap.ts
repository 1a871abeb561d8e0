// Gives each pixel its palette index, with Floyd and Steinberg's error diffusion on rows that alternate in direction.
// Dither hides bands in smooth parts. In detail it only adds noise and bytes, so it fades where neighbours differ.
import {
  AXES,
  centerAt,
  colorAt,
  coordinate,
  FAINTEST_ALPHA,
  nearestCenter,
  POINT_BYTES,
  Point,
  placeColor,
  setCoordinate,
  sortCenters,
  squaredDistance,
} from "./space";

/** The summed difference from both neighbours, over all channels, at which dither has half its strength. */
const HALF_DITHER_CONTRAST: f32 = 24;
/** Keeps an error from growing where the palette has no colour to pay it off with. */
const MAX_ERROR: f32 = 32;
/** The share of an error that is passed on. Less than all of it keeps specks out of flat colour that is nearly right. */
const DAMPING: f32 = 0.8;
/** A squared error that makes no band, so that passing it on would only cost bytes. */
const INVISIBLE_ERROR: f32 = 6;
const ERROR_BYTES = AXES * sizeof<f32>();

/** A palette, and the rows that it is applied to. @record */
@unmanaged
export class Mapping {
  centers: usize;
  count: i32;
  /** The index of the first centre: 1 if index 0 is for clear pixels, or else 0. */
  first: i32;
  /** From 0 to 1. */
  dither: f32;
  width: i32;
  /** Two rows of `width` + 2 errors, each four f32, zero at first. */
  errors: usize;
}

/** Moves the centres to the 8-bit colours nearest to them, and writes those. */
export function roundCenters(colors: usize, centers: usize, count: i32): void {
  for (let index = 0; index < count; index++) {
    const center = changetype<usize>(centerAt(centers, index));
    placeColor(center, colorAt(center));
  }
  sortCenters(centers, count);
  for (let index = 0; index < count; index++)
    store<u32>(colors + <usize>index * 4, colorAt(changetype<usize>(centerAt(centers, index))));
}

/** @inline */
function difference(a: u32, b: u32): i32 {
  return (
    abs(<i32>(a & 255) - <i32>(b & 255)) +
    abs(<i32>((a >> 8) & 255) - <i32>((b >> 8) & 255)) +
    abs(<i32>((a >> 16) & 255) - <i32>((b >> 16) & 255)) +
    abs(<i32>(a >> 24) - <i32>(b >> 24))
  );
}

/** @inline */
function addError(errors: usize, axis: i32, error: f32): void {
  setCoordinate(errors, axis, coordinate(errors, axis) + error);
}

const WANTED = memory.data(POINT_BYTES);

/** Maps row `y`. Rows come in order. */
export function mapRow(mapping: Mapping, indices: usize, pixels: usize, y: i32): void {
  const width = mapping.width;
  const centers = mapping.centers;
  const dither = mapping.dither;
  const rowBytes = <usize>(width + 2) * ERROR_BYTES;
  const thisRow = mapping.errors + <usize>(y & 1) * rowBytes + ERROR_BYTES;
  const nextRow = mapping.errors + <usize>(~y & 1) * rowBytes + ERROR_BYTES;
  memory.fill(nextRow - ERROR_BYTES, 0, rowBytes);
  const step = y & 1 ? -1 : 1;
  const onward = <usize>(step * ERROR_BYTES);
  const wanted = changetype<Point>(WANTED);
  wanted.nearest = 0;
  for (let x = y & 1 ? width - 1 : 0; <u32>x < <u32>width; x += step) {
    const color = load<u32>(pixels + <usize>x * 4);
    if (color >> 24 <= FAINTEST_ALPHA) {
      store<u8>(indices + <usize>x, 0);
      continue;
    }
    const before = load<u32>(pixels + <usize>max(0, x - 1) * 4);
    const after = load<u32>(pixels + <usize>min(width - 1, x + 1) * 4);
    const contrast = <f32>(difference(color, before) + difference(color, after)) / HALF_DITHER_CONTRAST;
    const strength = dither / (1 + contrast * contrast);
    const here = <usize>x * ERROR_BYTES;
    placeColor(WANTED, color);
    // Opaque pixels stay opaque.
    const axes = color >> 24 == 255 ? AXES - 1 : AXES;
    for (let axis = 0; axis < axes; axis++) addError(WANTED, axis, strength * coordinate(thisRow + here, axis));
    const index = nearestCenter(wanted, centers, mapping.count);
    store<u8>(indices + <usize>x, mapping.first + index);
    const isVisible = dither > 0 && squaredDistance(wanted, centerAt(centers, index)) > INVISIBLE_ERROR;
    for (let axis = 0; axis < axes && isVisible; axis++) {
      const left = coordinate(WANTED, axis) - coordinate(changetype<usize>(centerAt(centers, index)), axis);
      const share = min(MAX_ERROR, max(-MAX_ERROR, left)) * DAMPING * <f32>(1.0 / 16);
      addError(thisRow + here + onward, axis, 7 * share);
      addError(nextRow + here - onward, axis, 3 * share);
      addError(nextRow + here, axis, 5 * share);
      addError(nextRow + here + onward, axis, share);
    }
  }
}
