// What a selection needs of each tile: which tiles, which windows of their resolutions, and so which precincts.
import { areaOf, type Box, cellsOf, heightOf, intersect, shrink, subband, widthOf, windowsFor } from "../box.ts";
import { type Band, censusBytes, censusOf, layOutTile, type Resolution, type Tile } from "../stream/layout.ts";
import { BLOCK_STYLE, type Canvas, ORDER, type TileStyle, tileBox, tileCounts } from "../stream/parameters.ts";
import type { Precinct } from "../stream/progression.ts";
import type { CodedBlock } from "./packets.ts";

export interface Selection {
  /** The resolution levels to leave out. */
  reduction: number;
  /** On the picture's grid, shrunk by that many levels. */
  box: Box;
  /** The components that the caller reads. */
  components: number[];
  /** Whether signed samples are moved up by half their range. */
  movesSigned?: boolean;
}

/** One component's part of the selection in one tile. */
export interface ComponentPlan {
  component: number;
  reversible: boolean;
  box: Box;
  /** More than 1 if the tile has too few levels, so that its lowest resolution must be thinned out. */
  spacing: number;
  /** The same part of the last of `kept`. */
  wanted: Box;
  kept: Resolution<CodedBlock>[];
  windows: Box[];
}

/** The JavaScript memory for each further piece of a code-block. */
const PIECE_BYTES = 48;
const USUAL_MOST_PASSES = 48;

/** With the other two of a colour transform that some tile may use. */
export function withCompanions(canvas: Canvas, components: number[]): number[] {
  const colors = canvas.components.length >= 3 && components.some((index) => index < 3) ? [0, 1, 2] : [];
  return [...new Set([...colors, ...components])];
}

/** Whether all the packets of each resolution come before those of the next. */
function goesByResolution({ progressions, layers }: TileStyle): boolean {
  const [{ order, resolutionStart, resolutionEnd }] = progressions;
  const isPlain = progressions.length === 1 && resolutionStart === 0 && resolutionEnd === Number.POSITIVE_INFINITY;
  return isPlain && (order === ORDER.RPCL || order === ORDER.RLCP || (order === ORDER.LRCP && layers === 1));
}

const mostResolutions = ({ components }: TileStyle): number =>
  components.reduce((most, { coding }) => Math.max(most, coding.levels + 1), 0);

/** The coarsest resolutions, among whose packets lie all that are left by `reduction`. */
export function resolutionsToRead(style: TileStyle, reduction: number): number {
  return Math.max(1, mostResolutions(style) - (goesByResolution(style) ? reduction : 0));
}

/** Whether a tile with `total` parts looks as if it had one for each resolution. Only its packets can tell for sure. */
export const hasPartPerResolution = (style: TileStyle, total: number): boolean =>
  goesByResolution(style) && total === mostResolutions(style);

/** How many of those parts should have all the packets that `reduction` leaves. */
export const partsExpected = (style: TileStyle, total: number, reduction: number): number =>
  hasPartPerResolution(style, total) ? resolutionsToRead(style, reduction) : total;

/** What the layout and the packets of one tile hold. */
export function indexBytes(canvas: Canvas, style: TileStyle, fileBytes: number, reduction = 0): number {
  const census = censusOf(canvas, style, resolutionsToRead(style, reduction));
  const isSplit = style.components.some(
    ({ coding }) => coding.blockStyle & (BLOCK_STYLE.bypass | BLOCK_STYLE.terminateAll),
  );
  const pieces = census.blocks * (isSplit ? USUAL_MOST_PASSES : Math.min(style.layers - 1, USUAL_MOST_PASSES));
  return censusBytes(census) + Math.min(pieces, fileBytes) * PIECE_BYTES;
}

/** The columns and rows of the tiles that a selection touches. */
export function tilesOf({ firstTile, picture }: Canvas, { box, reduction }: Selection): Box {
  const scale = 2 ** reduction;
  const full = intersect(picture, {
    x0: box.x0 * scale,
    y0: box.y0 * scale,
    x1: (box.x1 - 1) * scale + 1,
    y1: (box.y1 - 1) * scale + 1,
  });
  const moved = {
    x0: full.x0 - firstTile.x0,
    y0: full.y0 - firstTile.y0,
    x1: full.x1 - firstTile.x0,
    y1: full.y1 - firstTile.y0,
  };
  return cellsOf(moved, widthOf(firstTile), heightOf(firstTile));
}

/** The numbers of those tiles, row by row. */
export function tileNumbers(canvas: Canvas, selection: Selection): number[] {
  const tiles = tilesOf(canvas, selection);
  const [width, { across }] = [widthOf(tiles), tileCounts(canvas)];
  return Array.from(
    { length: areaOf(tiles) },
    (_, at) => (tiles.y0 + Math.floor(at / width)) * across + tiles.x0 + (at % width),
  );
}

export class TilePlan {
  /** Without the resolutions whose packets come after all that are needed. */
  readonly tile: Tile<CodedBlock>;
  /** Those that have samples in the selection. */
  readonly components: ComponentPlan[] = [];
  private readonly windows: Box[][] = [];

  constructor(canvas: Canvas, index: number, style: TileStyle, selection: Selection) {
    const { reduction } = selection;
    this.tile = layOutTile(canvas, tileBox(canvas, index), style, resolutionsToRead(style, reduction));
    for (const component of withCompanions(canvas, selection.components)) {
      const { box: whole, resolutions, coding, dx, dy } = this.tile.components[component];
      const box = intersect(shrink(whole, 2 ** reduction), shrink(selection.box, dx, dy));
      if (areaOf(box) === 0) continue;
      const spacing = 2 ** Math.max(0, reduction - coding.levels);
      const wanted = {
        x0: box.x0 * spacing,
        y0: box.y0 * spacing,
        x1: (box.x1 - 1) * spacing + 1,
        y1: (box.y1 - 1) * spacing + 1,
      };
      const kept = resolutions.slice(0, Math.max(1, coding.levels + 1 - reduction));
      const windows = windowsFor(
        kept.map((resolution) => resolution.box),
        wanted,
      );
      this.windows[component] = windows;
      this.components.push({ component, reversible: coding.reversible, box, spacing, wanted, kept, windows });
    }
  }

  /** The numbers of the code-blocks that are needed of a precinct's share of a subband. */
  blocksIn({ component, resolution }: Precinct<CodedBlock>, band: Band<CodedBlock>, grid: Box): Box {
    const window = this.windows[component]?.[resolution];
    if (!window) return { x0: 0, y0: 0, x1: 0, y1: 0 };
    const needed = resolution > 0 ? subband(window, band.orientation) : window;
    return intersect(grid, cellsOf(needed, band.blockWidth, band.blockHeight));
  }

  needs(precinct: Precinct<CodedBlock>): boolean {
    return precinct.bands.some(({ band, grid }) => areaOf(this.blocksIn(precinct, band, grid)) > 0);
  }
}
