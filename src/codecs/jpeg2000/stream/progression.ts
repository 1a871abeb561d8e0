// The order of a tile's packets (T.800 B.12). Each of the five orders is a way to sort the precincts.
import { areaOf, type Box, cellsOf } from "../box.ts";
import { type Band, blocksOfPrecinct, type Tile } from "./layout.ts";
import { ORDER } from "./parameters.ts";

/** A precinct's share of one subband. */
export interface PrecinctBand<Block> {
  band: Band<Block>;
  grid: Box;
}

export interface Precinct<Block> {
  component: number;
  resolution: number;
  /** Where it starts on the picture's grid, or the tile's edge if that is later. */
  x: number;
  y: number;
  /** Only those with code-blocks. */
  bands: PrecinctBand<Block>[];
}

type Compare = (a: Precinct<unknown>, b: Precinct<unknown>) => number;

const byResolution: Compare = (a, b) => a.resolution - b.resolution;
const byPosition: Compare = (a, b) => a.y - b.y || a.x - b.x;

/** Ties keep the order of `precinctsOf`. */
const COMPARE: Record<number, Compare> = {
  [ORDER.LRCP]: byResolution,
  [ORDER.RLCP]: byResolution,
  [ORDER.RPCL]: (a, b) => byResolution(a, b) || byPosition(a, b),
  [ORDER.PCRL]: byPosition,
  [ORDER.CPRL]: (a, b) => a.component - b.component || byPosition(a, b),
};

/** By component, then resolution, then row by row. */
export function precinctsOf<Block>(tile: Tile<Block>): Precinct<Block>[] {
  const precincts: Precinct<Block>[] = [];
  tile.components.forEach(({ resolutions, dx, dy, coding }, component) => {
    resolutions.forEach((own, resolution) => {
      const cells = cellsOf(own.box, own.precinctWidth, own.precinctHeight);
      const scale = 2 ** (coding.levels - resolution);
      for (let row = cells.y0; row < cells.y1; row++) {
        for (let column = cells.x0; column < cells.x1; column++) {
          const x = Math.max(tile.box.x0, column * own.precinctWidth * scale * dx);
          const y = Math.max(tile.box.y0, row * own.precinctHeight * scale * dy);
          const bands: PrecinctBand<Block>[] = [];
          for (const band of own.bands) {
            const grid = areaOf(cells) === 1 ? band.grid : blocksOfPrecinct(own, band, column, row);
            if (areaOf(grid) > 0) bands.push({ band, grid });
          }
          precincts.push({ component, resolution, x, y, bands });
        }
      }
    });
  });
  return precincts;
}

/** Splits sorted precincts into the runs that the loop over layers goes round. */
function layerLoops<Item extends Precinct<unknown>>(precincts: Item[], order: number): Item[][] {
  if (order === ORDER.LRCP) return [precincts];
  const loops: Item[][] = [];
  precincts.forEach((precinct, index) => {
    if (order !== ORDER.RLCP || precinct.resolution !== precincts[index - 1]?.resolution) loops.push([]);
    loops[loops.length - 1].push(precinct);
  });
  return loops;
}

/** A progression passes over the packets of those before it. */
export function* packetsOf<Item extends Precinct<unknown>>(
  tile: Tile<unknown>,
  precincts: Item[],
): Generator<{ precinct: Item; layer: number }> {
  const layersDone = new Map<Item, number>();
  const isOnly = tile.style.progressions.length === 1;
  for (const { order, layerEnd, resolutionStart, resolutionEnd, componentStart, componentEnd } of tile.style
    .progressions) {
    const layers = Math.min(layerEnd, tile.style.layers);
    const chosen = precincts.filter((precinct) => {
      const { resolution, component } = precinct;
      const inRange = resolution >= resolutionStart && resolution < resolutionEnd;
      return (
        inRange && component >= componentStart && component < componentEnd && (layersDone.get(precinct) ?? 0) < layers
      );
    });
    chosen.sort(COMPARE[order]);
    for (const loop of layers === 1 ? [chosen] : layerLoops(chosen, order)) {
      for (let layer = 0; layer < layers; layer++) {
        for (const precinct of loop) if (isOnly || layer >= (layersDone.get(precinct) ?? 0)) yield { precinct, layer };
      }
    }
    if (!isOnly) for (const precinct of chosen) layersDone.set(precinct, layers);
  }
}
