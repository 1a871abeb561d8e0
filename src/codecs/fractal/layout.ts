// How a fractal file divides a plane (docs/bwv.md): into tiles, each with its own quadtrees and its own domains.
import { Level, Tile } from "#kernels/fractal";
import type { Kernels } from "../../backends/wasm/kernels.ts";
import type { Method } from "../../bwv/container.ts";
import { type Fields, numbers } from "../../bwv/fields.ts";
import { paddedSize, type Size } from "../../bwv/planes.ts";
import type { Workspace } from "../../bwv/workspace.ts";
import type { Rect } from "../../types.ts";

export const METHOD: Method = { id: 2, version: 1, label: "fractal file" };
/** A range of level L has a side of 2^L. */
export const LEVELS = [1, 2, 3, 4];
export const MAX_LEVEL = 4;
export const MAX_DOMAIN_STEP = 256;
/** Tiles are made of whole cells. */
const CELL = 2 ** MAX_LEVEL;
const MIN_TILE_CELLS = 4;
/** A tile this large is the whole plane. */
export const WHOLE_PLANE = 2 ** 26;

export interface Layout {
  /** The most cells across or down a tile. */
  tileCells: number;
  rootLevel: number;
  leafLevel: number;
  isometries: number;
  /** For each of LEVELS. */
  domainSteps: number[];
}

export function writeLayout({ tileCells, rootLevel, leafLevel, isometries, domainSteps }: Layout): Uint8Array {
  return numbers(tileCells, rootLevel, leafLevel, isometries, ...domainSteps);
}

export function readLayout(fields: Fields): Layout {
  const tileCells = fields.number("tile size", MIN_TILE_CELLS, WHOLE_PLANE);
  const rootLevel = fields.number("largest range level", 1, MAX_LEVEL);
  const leafLevel = fields.number("smallest range level", 1, rootLevel);
  const isometries = fields.choice("number of isometries", [1, 8]);
  const domainSteps = LEVELS.map(() => fields.number("domain step", 1, MAX_DOMAIN_STEP));
  return { tileCells, rootLevel, leafLevel, isometries, domainSteps };
}

export function levelsOf({ rootLevel, leafLevel }: Layout): number[] {
  return LEVELS.filter((level) => level >= leafLevel && level <= rootLevel);
}

/** The edges of tiles of about equal size. Each has at least two cells, so it has room for the largest domain. */
function edgesOf(length: number, tileCells: number): number[] {
  const cells = length / CELL;
  const count = Math.ceil(cells / tileCells);
  return Array.from({ length: count + 1 }, (_, index) => CELL * Math.floor((index * cells) / count));
}

/** In row order. They cover the padded plane. */
export function tilesOf(size: Size, { tileCells }: Layout): Rect[] {
  const { width, height } = paddedSize(size);
  const [across, down] = [edgesOf(width, tileCells), edgesOf(height, tileCells)];
  return down
    .slice(0, -1)
    .flatMap((y, row) =>
      across.slice(0, -1).map((x, column) => ({ x, y, width: across[column + 1] - x, height: down[row + 1] - y })),
    );
}

/** No tile is larger. */
export function largestTile(size: Size, { tileCells }: Pick<Layout, "tileCells">): Size {
  const { width, height } = paddedSize(size);
  return { width: Math.min(width, tileCells * CELL), height: Math.min(height, tileCells * CELL) };
}

export interface Lattice {
  step: number;
  columns: number;
  count: number;
}

function latticeOf({ width, height }: Size, side: number, step: number): Lattice {
  const [columns, rows] = [width, height].map((length) => Math.floor((length - side) / step) + 1);
  return { step, columns, count: columns * rows };
}

export function rangesOf(tile: Size, level: number): Lattice {
  return latticeOf(tile, 2 ** level, 2 ** level);
}

export function domainsOf(tile: Size, level: number, { domainSteps }: Layout): Lattice {
  return latticeOf(tile, 2 ** (level + 1), domainSteps[level - 1]);
}

/** What the tiles of one plane share. */
export interface PlaneCoding {
  coder: number;
  models: number;
  flags: number;
  /** For each of LEVELS. */
  meanSteps: number[];
}

export function newCoding(
  coder: number,
  meanSteps: number[],
  kernels: Kernels<"fractal">,
  space: Workspace,
): PlaneCoding {
  return {
    coder,
    meanSteps,
    models: space.models(kernels.TILE_MODELS.value),
    flags: space.alloc(kernels.TILE_FLAG_BYTES.value),
  };
}

/** A `Tile` of assembly/fractal/tile.ts. The encoder gives the address of its `matches` for each of LEVELS. */
export function tileRecord(
  tile: Size,
  layout: Layout,
  { coder, models, flags, meanSteps }: PlaneCoding,
  kernels: Kernels<"fractal">,
  space: Workspace,
  matches: number[] = [],
): number {
  const [aboveEdges, leftEdges] = [tile.width, tile.height].map((side) =>
    space.alloc((side / 2) * kernels.EDGE_BYTES.value),
  );
  const record = space.alloc(Tile.bytes + LEVELS.length * Level.bytes);
  Tile.write(record, { ...layout, coder, models, flags, aboveEdges, leftEdges, width: tile.width });
  for (const [index, level] of LEVELS.entries()) {
    const { step, columns, count } = domainsOf(tile, level, layout);
    const domains = { domainStep: step, domainColumns: columns, domainCount: count };
    Level.write(record + Tile.bytes + index * Level.bytes, {
      meanStep: meanSteps[index],
      ...domains,
      matches: matches[index] ?? 0,
    });
  }
  return record;
}
