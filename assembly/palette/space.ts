// The space in which colours are clustered and matched.
// With premultiplied colour p and alpha a, an error shows as dp on black and as dp - da on white. The mean of those two
// squares is the Euclidean distance between points (p - a / 2, a * sqrt(3) / 2). All coordinates lie within ±255.

export const AXES = 4;
/** A pixel of no more alpha counts as clear: it cannot be seen, and its colour is mostly rounding. */
export const FAINTEST_ALPHA: u32 = 3;
const ALPHA_SCALE: f32 = 0.8660254;
/** The length of (1, 1, 1), along which centres are sorted. */
const DIAGONAL: f32 = 1.7320508;

/** A colour of the picture. */
@unmanaged
export class Point {
  red: f32;
  green: f32;
  blue: f32;
  alpha: f32;
  /** How many pixels have it. */
  weight: f32;
  /** Its nearest centre when it was last looked up, where the next search starts. */
  nearest: i32;
}

/** A colour of the palette. A list of them is sorted by `brightness`. */
@unmanaged
export class Center {
  red: f32;
  green: f32;
  blue: f32;
  alpha: f32;
  brightness: f32;
}

export const POINT_BYTES = <i32>offsetof<Point>();
export const CENTER_BYTES = <i32>offsetof<Center>();

/** @inline */
export function pointAt(points: usize, index: i32): Point {
  return changetype<Point>(points + <usize>(index * POINT_BYTES));
}

/** @inline */
export function centerAt(centers: usize, index: i32): Center {
  return changetype<Center>(centers + <usize>(index * CENTER_BYTES));
}

/** One coordinate of a point or a centre. @inline */
export function coordinate(place: usize, axis: i32): f32 {
  return load<f32>(place + <usize>axis * sizeof<f32>());
}

/** @inline */
export function setCoordinate(place: usize, axis: i32, value: f32): void {
  store<f32>(place + <usize>axis * sizeof<f32>(), value);
}

/** Sets the coordinates of a point or a centre. @inline */
export function placeColor(place: usize, color: u32): void {
  const alpha = <f32>(color >> 24);
  const opacity = alpha * <f32>(1.0 / 255);
  setCoordinate(place, 0, <f32>(color & 255) * opacity - alpha * 0.5);
  setCoordinate(place, 1, <f32>((color >> 8) & 255) * opacity - alpha * 0.5);
  setCoordinate(place, 2, <f32>((color >> 16) & 255) * opacity - alpha * 0.5);
  setCoordinate(place, 3, alpha * ALPHA_SCALE);
}

/** A centre of opaque pixels and a few others stays opaque. */
const NEARLY_OPAQUE: f32 = 253;

export function colorAt(place: usize): u32 {
  const alpha = max<f32>(1, coordinate(place, 3) / ALPHA_SCALE);
  let color = alpha >= NEARLY_OPAQUE ? <u32>255 : <u32>nearest(alpha);
  for (let axis = 2; axis >= 0; axis--) {
    const level = ((coordinate(place, axis) + alpha * 0.5) * 255) / alpha;
    color = (color << 8) | <u32>nearest(min<f32>(255, max<f32>(0, level)));
  }
  return color;
}

/** @inline */
function brightnessOf(place: usize): f32 {
  return (coordinate(place, 0) + coordinate(place, 1) + coordinate(place, 2)) * (1 / DIAGONAL);
}

const SWAPPED = memory.data(CENTER_BYTES);

/** An insertion sort, as centres move little from one call to the next. */
export function sortCenters(centers: usize, count: i32): void {
  for (let index = 0; index < count; index++) {
    const center = centerAt(centers, index);
    const brightness = brightnessOf(changetype<usize>(center));
    center.brightness = brightness;
    let place = index;
    while (place > 0 && centerAt(centers, place - 1).brightness > brightness) place--;
    const target = changetype<usize>(centerAt(centers, place));
    memory.copy(SWAPPED, changetype<usize>(center), CENTER_BYTES);
    memory.copy(target + CENTER_BYTES, target, (index - place) * CENTER_BYTES);
    memory.copy(target, SWAPPED, CENTER_BYTES);
  }
}

/** @inline */
export function squaredDistance(point: Point, center: Center): f32 {
  const red = point.red - center.red;
  const green = point.green - center.green;
  const blue = point.blue - center.blue;
  const alpha = point.alpha - center.alpha;
  return red * red + green * green + (blue * blue + alpha * alpha);
}

/** Searches both ways from `point.nearest`, until brightness alone is further off than the best so far. */
export function nearestCenter(point: Point, centers: usize, count: i32): i32 {
  const brightness = brightnessOf(changetype<usize>(point));
  const start = point.nearest;
  let best = start;
  let least = squaredDistance(point, centerAt(centers, start));
  for (let step = -1; step <= 1; step += 2) {
    for (let index = start + step; <u32>index < <u32>count; index += step) {
      const center = centerAt(centers, index);
      const gap = (center.brightness - brightness) * <f32>step;
      if (gap > 0 && gap * gap >= least) break;
      const distance = squaredDistance(point, center);
      if (distance >= least) continue;
      least = distance;
      best = index;
    }
  }
  point.nearest = best;
  return best;
}
