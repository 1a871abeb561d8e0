// Affine transforms and the measures of a path that its rasterisation time depends on.

/** a, b, c, d, e, f, as in SVG's `matrix()`. */
export type Matrix = [number, number, number, number, number, number];

export interface Bounds {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export const IDENTITY: Matrix = [1, 0, 0, 1, 0, 0];
export const EMPTY_BOUNDS: Bounds = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };

export const parseNumbers = (text = ""): number[] => text.match(/-?[\d.]+(?:e[+-]?\d+)?/g)?.map(Number) ?? [];

/** The transform that applies `inner` first. */
export function multiplyMatrices([a, b, c, d, e, f]: Matrix, inner: Matrix): Matrix {
  const [a2, b2, c2, d2, e2, f2] = inner;
  return [a * a2 + c * b2, b * a2 + d * b2, a * c2 + c * d2, b * c2 + d * d2, a * e2 + c * f2 + e, b * e2 + d * f2 + f];
}

/** The factors by which `matrix` stretches its x and y axes. */
export const getScales = ([a, b, c, d]: Matrix): [number, number] => [Math.hypot(a, b), Math.hypot(c, d)];

export const getWidth = ({ left, right }: Bounds): number => Math.max(0, right - left);
export const getHeight = ({ top, bottom }: Bounds): number => Math.max(0, bottom - top);
export const getArea = (bounds: Bounds): number => getWidth(bounds) * getHeight(bounds) || 0;

export const uniteBounds = (a: Bounds, b: Bounds): Bounds => ({
  left: Math.min(a.left, b.left),
  top: Math.min(a.top, b.top),
  right: Math.max(a.right, b.right),
  bottom: Math.max(a.bottom, b.bottom),
});

export const intersectBounds = (a: Bounds, b: Bounds): Bounds => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

export const expandBounds = ({ left, top, right, bottom }: Bounds, margin: number): Bounds => ({
  left: left - margin,
  top: top - margin,
  right: right + margin,
  bottom: bottom + margin,
});

/** In pixels. Curves count as their control polygons, which are never shorter. */
export interface PathMetrics {
  bounds: Bounds;
  segmentCount: number;
  length: number;
  /** The length of the segments, each at most the diagonal of the clip. */
  visibleLength: number;
  /** How many times the path crosses a pixel row inside the clip. */
  rowCrossingCount: number;
  /** The same for pixel columns. */
  columnCrossingCount: number;
}

/** `pathData` has only absolute M, L, Q, C and Z commands, with single spaces, as resvg writes it. */
export function measurePath(pathData: string, [a, b, c, d, e, f]: Matrix, clip: Bounds): PathMetrics {
  const bounds = { ...EMPTY_BOUNDS };
  const metrics = { bounds, segmentCount: 0, length: 0, visibleLength: 0, rowCrossingCount: 0, columnCrossingCount: 0 };
  const diagonal = Math.hypot(getWidth(clip), getHeight(clip));
  const clampRow = (row: number): number => Math.min(clip.bottom, Math.max(clip.top, row));
  const clampColumn = (column: number): number => Math.min(clip.right, Math.max(clip.left, column));
  let [x, y, startX, startY] = [0, 0, 0, 0];
  const addSegment = (nextX: number, nextY: number): void => {
    const length = Math.sqrt((nextX - x) ** 2 + (nextY - y) ** 2);
    metrics.segmentCount++;
    metrics.length += length;
    metrics.visibleLength += Math.min(length, diagonal);
    metrics.rowCrossingCount += Math.abs(clampRow(nextY) - clampRow(y));
    metrics.columnCrossingCount += Math.abs(clampColumn(nextX) - clampColumn(x));
  };
  const tokens = pathData.split(" ");
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index];
    if (token === "Z") addSegment(startX, startY);
    if (token === "Z" || token === "M" || token === "L" || token === "Q" || token === "C") continue;
    const [userX, userY] = [Number(token), Number(tokens[index + 1])];
    const [nextX, nextY] = [a * userX + c * userY + e, b * userX + d * userY + f];
    if (tokens[index++ - 1] === "M") [startX, startY] = [nextX, nextY];
    else addSegment(nextX, nextY);
    [x, y] = [nextX, nextY];
    bounds.left = Math.min(bounds.left, x);
    bounds.right = Math.max(bounds.right, x);
    bounds.top = Math.min(bounds.top, y);
    bounds.bottom = Math.max(bounds.bottom, y);
  }
  return metrics;
}

export function transformRect(x: number, y: number, width: number, height: number, matrix: Matrix): Bounds {
  const corners = `M ${x} ${y} L ${x + width} ${y} L ${x + width} ${y + height} L ${x} ${y + height}`;
  return measurePath(corners, matrix, EMPTY_BOUNDS).bounds;
}
