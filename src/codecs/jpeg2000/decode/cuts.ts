// Cuts a region into cells that take about the same time to decode.
import type { Rect } from "../../../types.ts";
import { areaOf, cellAt, heightOf, indexIn, intersect, widthOf } from "../box.ts";
import { type Band, layOutTile } from "../stream/layout.ts";
import { type Canvas, type TileStyle, tileBox } from "../stream/parameters.ts";
import { type CodedBlock, PIECE_FIELDS, readPackets } from "./packets.ts";
import type { TileData } from "./tile-index.ts";

/** A smaller cell would be mostly cuts. */
const LEAST_CELL_SIDE = 384;
/** Cuts lie half way between the edges of the finest 64 x 64 blocks, where the filters reach only one row of them. */
const CUT_STEP = 128;
/** How far a cell's code-blocks reach past a cut, on average over the levels. */
const OVERLAP = 90;
/** A sample's way through the wavelet takes as long as decoding this many bytes. */
const BYTES_PER_SAMPLE = 0.04;

/** The time that the pixels about a place take, in any unit. */
export type Density = (x: number, y: number) => number;

/**
 * Part 1's time goes with the bytes, so sky takes a third as long as foliage. This reads the packet headers of the second
 * finest resolution that is wanted. Places are on the grid of the finest.
 */
export function densityOf(canvas: Canvas, style: TileStyle, data: TileData, bytes: Uint8Array, scale: number): Density {
  const tile = layOutTile<CodedBlock>(canvas, tileBox(canvas, 0), style);
  const surveyed = tile.components.map(({ resolutions }) => resolutions.length - 2 + Math.round(Math.log2(scale)));
  readPackets(tile, bytes, data, ({ component, resolution }) => resolution === surveyed[component]);
  const bands = tile.components.flatMap(({ resolutions, dx, dy }, index) =>
    (resolutions[surveyed[index]]?.bands ?? []).map((band) => ({ band, dx, dy })),
  );
  const bytesAt = ({ box, grid, blocks, blockWidth, blockHeight }: Band<CodedBlock>, x: number, y: number): number => {
    const [column, row] = [Math.floor(x / blockWidth), Math.floor(y / blockHeight)];
    const area = areaOf(intersect(box, cellAt(column, row, blockWidth, blockHeight)));
    const pieces = (area > 0 && blocks[indexIn(grid, column, row)]?.pieces) || [];
    return pieces.reduce((sum, value, at) => sum + (at % PIECE_FIELDS === PIECE_FIELDS - 1 ? value / area : 0), 0);
  };
  return (x, y) =>
    bands.reduce((sum, { band, dx, dy }) => {
      const shrinkage = scale * 2 ** band.level;
      return sum + bytesAt(band, x / shrinkage / dx, y / shrinkage / dy) / bands.length;
    }, BYTES_PER_SAMPLE);
}

/** Both ends, and every place between them for a cut. `offset` is where 0 lies on the codestream's grid. */
function edgesOf(start: number, length: number, offset: number): number[] {
  const first = (Math.floor((start + offset) / CUT_STEP + 0.5) + 0.5) * CUT_STEP - offset;
  const inner = Array.from(
    { length: Math.ceil((start + length - first) / CUT_STEP) },
    (_, at) => first + at * CUT_STEP,
  );
  return [start, ...inner, start + length];
}

/** `count` runs, as their first and last indices among `edges`. `weights` are of the spans between the edges. */
function runsOf(edges: number[], weights: number[], count: number): [number, number][] {
  const sums = [0];
  for (const weight of weights) sums.push(sums[sums.length - 1] + weight);
  const overlap = OVERLAP / (edges[weights.length] - edges[0]);
  let first = 0;
  return Array.from({ length: count }, (_, index) => {
    // A run at either end has only one cut, and so is longer.
    const share = ((1 + 2 * overlap * (count - 1)) * (index + 1)) / count - overlap * (2 * index + 1);
    const miss = (at: number): number => Math.abs(sums[at] - share * sums[weights.length]);
    const [from, latest] = [first, weights.length - (count - 1 - index)];
    for (first++; first < latest && miss(first + 1) <= miss(first);) first++;
    return [from, index === count - 1 ? weights.length : first];
  });
}

/** The columns and rows of at most `count` cells, as many and as square as can be. */
function gridOf({ width, height }: Rect, count: number): number[] {
  const [mostAcross, mostDown] = [width, height].map((side) => Math.max(1, Math.floor(side / LEAST_CELL_SIDE)));
  const grids = Array.from({ length: Math.min(count, mostAcross) }, (_, index) => [
    index + 1,
    Math.min(mostDown, Math.floor(count / (index + 1))),
  ]);
  const work = ([across, down]: number[]): number => (width / across + CUT_STEP) * (height / down + CUT_STEP);
  return grids.reduce((best, grid) => (work(grid) < work(best) ? grid : best));
}

export const cellCount = (region: Rect, count: number): number => gridOf(region, count).reduce((a, b) => a * b);

/** `cellCount` cells, in rows. */
export function cutIntoCells(
  region: Rect,
  count: number,
  offset: { x0: number; y0: number },
  density: Density,
): Rect[][] {
  const [across, down] = gridOf(region, count);
  const [xs, ys] = [edgesOf(region.x, region.width, offset.x0), edgesOf(region.y, region.height, offset.y0)];
  const weights = ys.slice(1).map((y1, row) =>
    xs.slice(1).map((x1, column) => {
      const box = { x0: xs[column], y0: ys[row], x1, y1 };
      return areaOf(box) * density(offset.x0 + x1 - widthOf(box) / 2, offset.y0 + y1 - heightOf(box) / 2);
    }),
  );
  const total = (values: number[]): number => values.reduce((a, b) => a + b);
  return runsOf(ys, weights.map(total), down).map(([top, bottom]) => {
    const own = weights.slice(top, bottom);
    const columns = xs.slice(1).map((_, column) => total(own.map((row) => row[column])));
    return runsOf(xs, columns, across).map(([left, right]) => ({
      x: xs[left],
      y: ys[top],
      width: xs[right] - xs[left],
      height: ys[bottom] - ys[top],
    }));
  });
}
