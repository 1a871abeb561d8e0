// Finds a palette. The box of points with the largest squared error is cut at its mean, across the direction in which
// it varies most, until there are enough. Lloyd's k-means then refines the boxes' means. Sums are f64, as weights reach 2^28.
import {
  AXES,
  centerAt,
  coordinate,
  nearestCenter,
  POINT_BYTES,
  pointAt,
  setCoordinate,
  sortCenters,
  squaredDistance,
} from "./space";

const MAX_COLORS = 256;
const POWER_ITERATIONS = 6;

/** The points from `first` to before `end`. */
@unmanaged
class Box {
  error: f64;
  first: i32;
  end: i32;
}

const BOXES = memory.data(MAX_COLORS * <i32>offsetof<Box>());
/** For each box, the direction to cut across. */
const DIRECTIONS = memory.data(MAX_COLORS * AXES * sizeof<f32>());
const COVARIANCE = memory.data(AXES * AXES * sizeof<f64>());
const PRODUCT = memory.data(AXES * sizeof<f64>());
const SWAPPED = memory.data(POINT_BYTES);
/** For each centre, its points' weighted coordinates and then their weight. */
const SUMS = memory.data(MAX_COLORS * (AXES + 1) * sizeof<f64>());

/** @inline */
function boxAt(index: i32): Box {
  return changetype<Box>(BOXES + <usize>index * offsetof<Box>());
}

/** @inline */
function addTo(sums: usize, index: i32, value: f64): void {
  store<f64>(sums + <usize>index * sizeof<f64>(), sumAt(sums, index) + value);
}

/** @inline */
function sumAt(sums: usize, index: i32): f64 {
  return load<f64>(sums + <usize>index * sizeof<f64>());
}

/** @inline */
function addPoint(sums: usize, point: usize, weight: f64): void {
  for (let axis = 0; axis < AXES; axis++) addTo(sums, axis, weight * <f64>coordinate(point, axis));
  addTo(sums, AXES, weight);
}

/** @inline */
function setToMean(center: usize, sums: usize): void {
  for (let axis = 0; axis < AXES; axis++) setCoordinate(center, axis, <f32>(sumAt(sums, axis) / sumAt(sums, AXES)));
}

/** The covariance's main eigenvector, by power iteration from the axis that varies most. */
function findDirection(direction: usize): void {
  let widest = 0;
  for (let axis = 1; axis < AXES; axis++)
    if (sumAt(COVARIANCE, axis * (AXES + 1)) > sumAt(COVARIANCE, widest * (AXES + 1))) widest = axis;
  for (let axis = 0; axis < AXES; axis++) setCoordinate(direction, axis, axis == widest ? 1 : 0);
  for (let turn = 0; turn < POWER_ITERATIONS; turn++) {
    memory.fill(PRODUCT, 0, AXES * sizeof<f64>());
    let largest: f64 = 1e-30;
    for (let row = 0; row < AXES; row++) {
      for (let column = 0; column < AXES; column++) {
        const entry = sumAt(COVARIANCE, max(row, column) * AXES + min(row, column));
        addTo(PRODUCT, row, entry * <f64>coordinate(direction, column));
      }
      largest = max(largest, abs(sumAt(PRODUCT, row)));
    }
    for (let axis = 0; axis < AXES; axis++) setCoordinate(direction, axis, <f32>(sumAt(PRODUCT, axis) / largest));
  }
}

/** Makes box `index`, with its mean as centre `index`. */
function measureBox(index: i32, first: i32, end: i32, points: usize, centers: usize): void {
  const mean = changetype<usize>(centerAt(centers, index));
  memory.fill(SUMS, 0, (AXES + 1) * sizeof<f64>());
  for (let at = first; at < end; at++)
    addPoint(SUMS, changetype<usize>(pointAt(points, at)), pointAt(points, at).weight);
  setToMean(mean, SUMS);

  memory.fill(COVARIANCE, 0, AXES * AXES * sizeof<f64>());
  for (let at = first; at < end; at++) {
    const point = changetype<usize>(pointAt(points, at));
    for (let row = 0; row < AXES; row++) {
      const weighted = (coordinate(point, row) - coordinate(mean, row)) * pointAt(points, at).weight;
      for (let column = 0; column <= row; column++)
        addTo(COVARIANCE, row * AXES + column, weighted * (coordinate(point, column) - coordinate(mean, column)));
    }
  }
  const box = boxAt(index);
  box.first = first;
  box.end = end;
  box.error = 0;
  for (let axis = 0; axis < AXES && end - first > 1; axis++) box.error += sumAt(COVARIANCE, axis * (AXES + 1));
  findDirection(DIRECTIONS + <usize>(index * AXES) * sizeof<f32>());
}

/** Moves the points beyond the mean to the end of the box, and returns where they start. */
function partition(index: i32, points: usize, centers: usize): i32 {
  const mean = changetype<usize>(centerAt(centers, index));
  const direction = DIRECTIONS + <usize>(index * AXES) * sizeof<f32>();
  let end = boxAt(index).end;
  for (let at = boxAt(index).first; at < end;) {
    const point = changetype<usize>(pointAt(points, at));
    let side: f32 = 0;
    for (let axis = 0; axis < AXES; axis++)
      side += (coordinate(point, axis) - coordinate(mean, axis)) * coordinate(direction, axis);
    if (side <= 0) {
      at++;
      continue;
    }
    const last = changetype<usize>(pointAt(points, --end));
    memory.copy(SWAPPED, point, POINT_BYTES);
    memory.copy(point, last, POINT_BYTES);
    memory.copy(last, SWAPPED, POINT_BYTES);
  }
  return end;
}

/** Writes up to `wanted` centres, 1 to 256, for at least one point. Returns their number. It reorders the points. */
export function splitBoxes(centers: usize, wanted: i32, points: usize, count: i32): i32 {
  measureBox(0, 0, count, points, centers);
  let boxes = 1;
  while (boxes < wanted) {
    let worst = 0;
    for (let index = 1; index < boxes; index++) if (boxAt(index).error > boxAt(worst).error) worst = index;
    const box = boxAt(worst);
    if (box.error <= 0) break;
    const middle = partition(worst, points, centers);
    if (middle == box.first || middle == box.end) {
      box.error = 0; // Its points are too close for f32 to part.
      continue;
    }
    measureBox(boxes++, middle, box.end, points, centers);
    measureBox(worst, box.first, middle, points, centers);
  }
  sortCenters(centers, boxes);
  // Neighbours in the list come from one box, so each search starts from the last one's answer.
  for (let at = 0, last = 0; at < count; at++) {
    pointAt(points, at).nearest = last;
    last = nearestCenter(pointAt(points, at), centers, boxes);
  }
  return boxes;
}

/** One round of k-means. Returns the squared error of all pixels before it. */
export function refineCenters(centers: usize, centerCount: i32, points: usize, count: i32): f64 {
  const stride = <usize>(AXES + 1) * sizeof<f64>();
  memory.fill(SUMS, 0, <usize>MAX_COLORS * stride);
  let error: f64 = 0;
  for (let at = 0; at < count; at++) {
    const point = pointAt(points, at);
    const index = nearestCenter(point, centers, centerCount);
    addPoint(SUMS + <usize>index * stride, changetype<usize>(point), point.weight);
    error += point.weight * squaredDistance(point, centerAt(centers, index));
  }
  for (let index = 0; index < centerCount; index++) {
    const sums = SUMS + <usize>index * stride;
    if (sumAt(sums, AXES) > 0) setToMean(changetype<usize>(centerAt(centers, index)), sums);
  }
  sortCenters(centers, centerCount);
  return error;
}
