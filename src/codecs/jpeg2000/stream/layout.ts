// How a tile divides into components, resolutions, subbands, precincts and code-blocks (T.800 annex B).
// `Block` is what the decoder or the encoder keeps for each code-block.
import {
  areaOf,
  type Box,
  cellAt,
  cellsOf,
  DETAILS,
  heightOf,
  intersect,
  resolutionBoxes,
  shrink,
  subband,
  widthOf,
} from "../box.ts";
import { MAX_CODE_BLOCKS, MAX_PACKET_STEPS, MAX_PRECINCTS, MAX_TILE_RESOLUTIONS, requireAtMost } from "../limits.ts";
import {
  type Canvas,
  type Coding,
  type Component,
  type ComponentStyle,
  MANTISSA_BITS,
  QUANTIZATION,
  type TileStyle,
} from "./parameters.ts";

export interface Band<Block> {
  box: Box;
  orientation: number;
  /** The wavelet levels between it and the full picture. */
  level: number;
  /** Bit-planes of a magnitude, with those of the region shift. */
  planes: number;
  /** The quantiser's step, or 0 on the reversible path. */
  step: number;
  style: ComponentStyle;
  blockWidth: number;
  blockHeight: number;
  /** The numbers of its code-blocks, and the blocks that have data, row by row. */
  grid: Box;
  blocks: (Block | undefined)[];
}

export interface Resolution<Block> {
  box: Box;
  /** LL alone for the first, then HL, LH and HH. */
  bands: Band<Block>[];
  precinctWidth: number;
  precinctHeight: number;
}

export interface TileComponent<Block> extends Component, ComponentStyle {
  box: Box;
  resolutions: Resolution<Block>[];
}

export interface Tile<Block> {
  box: Box;
  style: TileStyle;
  components: TileComponent<Block>[];
}

/** The bits by which a subband's nominal range exceeds the picture's. */
export const gainBits = (orientation: number): number => (orientation & 1) + (orientation >> 1);

/** In a subband a precinct is half as large as in its resolution, and no code-block is larger. */
export function partitionOf(
  coding: Coding,
  resolution: number,
): Record<"precinctWidth" | "precinctHeight" | "blockWidth" | "blockHeight", number> {
  const precinctWidth = 1 << (coding.precincts[resolution] & 15);
  const precinctHeight = 1 << (coding.precincts[resolution] >> 4);
  const split = resolution > 0 ? 2 : 1;
  const blockWidth = Math.min(coding.blockWidth, precinctWidth / split);
  return {
    precinctWidth,
    precinctHeight,
    blockWidth,
    blockHeight: Math.min(coding.blockHeight, precinctHeight / split),
  };
}

function layOutResolution<Block>(box: Box, index: number, depth: number, style: ComponentStyle): Resolution<Block> {
  const { coding, quantization, regionShift } = style;
  const { precinctWidth, precinctHeight, blockWidth, blockHeight } = partitionOf(coding, index);
  const finer = Math.max(0, index - 1);
  const bands = (index === 0 ? [0] : DETAILS).map((orientation): Band<Block> => {
    const derived = quantization.style === QUANTIZATION.derived;
    const packed = quantization.steps[derived ? 0 : 3 * finer + orientation];
    const exponent = (packed >> MANTISSA_BITS) - (derived ? finer : 0);
    const mantissa = 1 + (packed % 2 ** MANTISSA_BITS) / 2 ** MANTISSA_BITS;
    const bandBox = index === 0 ? box : subband(box, orientation);
    const grid = cellsOf(bandBox, blockWidth, blockHeight);
    return {
      box: bandBox,
      orientation,
      level: coding.levels - finer,
      planes: quantization.guardBits + exponent - 1 + regionShift,
      step: coding.reversible ? 0 : mantissa * 2 ** (depth + gainBits(orientation) - exponent),
      style,
      blockWidth,
      blockHeight,
      grid,
      blocks: new Array(areaOf(grid)),
    };
  });
  return { box, bands, precinctWidth, precinctHeight };
}

/** With `most`, each component has only that many of its coarsest resolutions. */
export function layOutTile<Block>(canvas: Canvas, box: Box, style: TileStyle, most = Infinity): Tile<Block> {
  const components = canvas.components.map((component, index): TileComponent<Block> => {
    const own = style.components[index];
    const ownBox = shrink(box, component.dx, component.dy);
    const resolutions = resolutionBoxes(ownBox, own.coding.levels)
      .slice(0, most)
      .map((resolution, number) => layOutResolution<Block>(resolution, number, component.depth, own));
    const [{ depth, signed, dx, dy }, { coding, quantization, regionShift }] = [component, own];
    return { depth, signed, dx, dy, coding, quantization, regionShift, box: ownBox, resolutions };
  });
  return { box, style, components };
}

/** The numbers of a subband's code-blocks that lie in precinct (x, y). */
export function blocksOfPrecinct<Block>(resolution: Resolution<Block>, band: Band<Block>, x: number, y: number): Box {
  const split = band.orientation > 0 ? 2 : 1;
  const cell = cellAt(x, y, resolution.precinctWidth / split, resolution.precinctHeight / split);
  return cellsOf(intersect(cell, band.box), band.blockWidth, band.blockHeight);
}

/** Upper bounds on the parts of one or more tiles. */
export interface Census {
  resolutions: number;
  precincts: number;
  blocks: number;
  packetSteps: number;
}

/** The JavaScript memory that a part takes, rounded up. */
const RESOLUTION_BYTES = 1600;
const PRECINCT_BYTES = 1200;
const BLOCK_BYTES = 200;

/** The most cells of side `cell` that a run of `length` can touch. */
export const mostCells = (length: number, cell: number): number => Math.ceil((length - 1) / cell) + 1;

/** The largest that a tile's part of a component can be, wherever the tile lies. */
export function largestTileComponent(
  { picture, firstTile }: Canvas,
  { dx, dy }: Component,
): { width: number; height: number } {
  return {
    width: Math.ceil(Math.min(widthOf(picture), widthOf(firstTile)) / dx),
    height: Math.ceil(Math.min(heightOf(picture), heightOf(firstTile)) / dy),
  };
}

/** Counts any one tile in `style` without laying it out. `most` is as for `layOutTile`. */
export function censusOf(canvas: Canvas, style: TileStyle, most = Infinity): Census {
  const census = { resolutions: 0, precincts: 0, blocks: 0, packetSteps: 0 };
  style.components.forEach(({ coding }, index) => {
    let { width, height } = largestTileComponent(canvas, canvas.components[index]);
    for (let resolution = coding.levels; resolution >= 0; resolution--) {
      const { precinctWidth, precinctHeight, blockWidth, blockHeight } = partitionOf(coding, resolution);
      const precincts = mostCells(width, precinctWidth) * mostCells(height, precinctHeight);
      if (resolution > 0) [width, height] = [Math.ceil(width / 2), Math.ceil(height / 2)];
      if (resolution >= most) continue;
      census.resolutions++;
      census.precincts += precincts;
      census.blocks += (resolution > 0 ? 3 : 1) * mostCells(width, blockWidth) * mostCells(height, blockHeight);
    }
  });
  census.packetSteps = style.layers * (census.blocks + census.precincts * style.progressions.length);
  return census;
}

export function censusBytes({ resolutions, precincts, blocks }: Census): number {
  return resolutions * RESOLUTION_BYTES + precincts * PRECINCT_BYTES + blocks * BLOCK_BYTES;
}

/** Adds `tiles` tiles to `total`, and refuses a sum that is over a limit. */
export function admit(census: Census, tiles: number, total: Partial<Census> = {}): void {
  const add = (name: keyof Census): number => {
    total[name] = (total[name] ?? 0) + tiles * census[name];
    return total[name];
  };
  requireAtMost(add("resolutions"), MAX_TILE_RESOLUTIONS, "resolutions in all its tiles and components");
  requireAtMost(add("precincts"), MAX_PRECINCTS, "precincts");
  requireAtMost(add("blocks"), MAX_CODE_BLOCKS, "code-blocks");
  requireAtMost(add("packetSteps"), MAX_PACKET_STEPS, "code-blocks and precincts in all its layers");
}
