// Rectangles on JPEG 2000's grids. Coordinates go up to 2^32, so nothing here uses bit operators on them.

/** From (x0, y0) up to but not including (x1, y1). */
export interface Box {
  x0: number;
  y0: number;
  x1: number;
  y1: number;
}

/** LL, HL, LH, HH: bit 0 is set for a highpass along rows, and bit 1 for one down columns. */
export const ORIENTATIONS = [0, 1, 2, 3];
export const DETAILS = [1, 2, 3];

export const widthOf = (box: Box): number => Math.max(0, box.x1 - box.x0);
export const heightOf = (box: Box): number => Math.max(0, box.y1 - box.y0);
export const areaOf = (box: Box): number => widthOf(box) * heightOf(box);

export function intersect(a: Box, b: Box): Box {
  return { x0: Math.max(a.x0, b.x0), y0: Math.max(a.y0, b.y0), x1: Math.min(a.x1, b.x1), y1: Math.min(a.y1, b.y1) };
}

/** The rows of `box` from `top` up to `end`. */
export function rowsOf({ x0, y0, x1, y1 }: Box, top: number, end: number): Box {
  return { x0, y0: Math.max(y0, top), x1, y1: Math.min(y1, end) };
}

export function grow({ x0, y0, x1, y1 }: Box, margin: number): Box {
  return { x0: x0 - margin, y0: y0 - margin, x1: x1 + margin, y1: y1 + margin };
}

/** The samples in `box` of a grid with one sample every `dx` by `dy`. */
export function shrink({ x0, y0, x1, y1 }: Box, dx: number, dy = dx): Box {
  return { x0: Math.ceil(x0 / dx), y0: Math.ceil(y0 / dy), x1: Math.ceil(x1 / dx), y1: Math.ceil(y1 / dy) };
}

const half = (position: number): number => Math.floor(position / 2);

/** What one level of the wavelet makes of `box`: even coordinates are lowpass, and odd ones highpass. */
export function subband({ x0, y0, x1, y1 }: Box, orientation: number): Box {
  const across = 1 - (orientation & 1);
  const down = 1 - (orientation >> 1);
  return { x0: half(x0 + across), y0: half(y0 + down), x1: half(x1 + across), y1: half(y1 + down) };
}

/** The numbers of the cells that `box` touches, in a partition that starts at 0. */
export function cellsOf(box: Box, width: number, height = width): Box {
  if (areaOf(box) === 0) return { x0: 0, y0: 0, x1: 0, y1: 0 };
  const { x0, y0, x1, y1 } = box;
  return {
    x0: Math.floor(x0 / width),
    y0: Math.floor(y0 / height),
    x1: Math.ceil(x1 / width),
    y1: Math.ceil(y1 / height),
  };
}

export function cellAt(x: number, y: number, width: number, height = width): Box {
  return { x0: x * width, y0: y * height, x1: (x + 1) * width, y1: (y + 1) * height };
}

/** Cuts `box` along that partition, row by row. */
export function cut(box: Box, width: number, height = width): Box[] {
  const cells = cellsOf(box, width, height);
  const pieces: Box[] = [];
  for (let y = cells.y0; y < cells.y1; y++) {
    for (let x = cells.x0; x < cells.x1; x++) pieces.push(intersect(box, cellAt(x, y, width, height)));
  }
  return pieces;
}

/** The place of (x, y) when `box` is laid out row by row. */
export function indexIn(box: Box, x: number, y: number): number {
  return (y - box.y0) * widthOf(box) + x - box.x0;
}

/** `box` and its `levels` lowpass pictures, coarsest first. */
export function resolutionBoxes(box: Box, levels: number): Box[] {
  const boxes = [box];
  while (boxes.length <= levels) boxes.push(shrink(boxes[boxes.length - 1], 2));
  return boxes.reverse();
}

/** How far a sample reaches in one level of the 9/7 wavelet. */
export const REACH = 4;

/**
 * For each resolution, the part to synthesise so that `wanted` of the last comes out right. A window is transformed as
 * though it were the whole picture, which spoils only its margin.
 */
export function windowsFor(resolutions: Box[], wanted: Box): Box[] {
  const windows: Box[] = [];
  let needed = wanted;
  for (let index = resolutions.length - 1; index >= 0; index--) {
    windows[index] = index > 0 && areaOf(needed) > 0 ? intersect(grow(needed, REACH), resolutions[index]) : needed;
    needed = subband(windows[index], 0);
  }
  return windows;
}
