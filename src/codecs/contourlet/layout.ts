// The parameters of a contourlet file, and its tiles.
import type { Method } from "../../bwv/container.ts";
import { type Fields, numbers } from "../../bwv/fields.ts";
import type { Size } from "../../bwv/planes.ts";
import { roundUp } from "../../core/bytes.ts";
import type { Job } from "../../core/job.ts";
import { corrupt } from "../../errors.ts";
import type { Rect } from "../../types.ts";
import type { Settings } from "./filters.ts";
import { areaOf } from "./program.ts";
import { paddedFor, sideStep } from "./transform.ts";

export const METHOD: Method = { id: 3, version: 1, label: "contourlet file" };

const PYRAMID_CODES = ["9-7", "5-3", "burt"] as const;
const LADDER_CODES = ["pkva", "pkva8", "pkva6"] as const;
const MAX_SCALES = 8;
const MAX_DEPTH = 5;
/** Tiles bound the memory of both coders, and always fit a GPU binding. */
const TILE_SIDE = { least: 256, usual: 1536, most: 2048 };
/** Tiles start on whole samples at every scale. */
const TILE_STEP = 2 ** MAX_SCALES;
/** The directional bank is periodic, and its errors reach about 16 of its samples. Padding keeps them off the far border. */
const GUARD = { finest: 16, most: 64 };
/** Padding may add this many samples to a plane before it counts against `limits.pixels`. */
const FREE_PADDING = 2 ** 24;

export interface Layout extends Settings {
  /** The least padding to the right of each tile, and below it. */
  guard: number;
  tileSide: number;
}

export function layoutFor(settings: Settings): Layout {
  const { directions } = settings;
  const coarsest = directions.findIndex((depth) => depth > 0);
  const guard = coarsest < 0 ? 0 : Math.min(GUARD.most, GUARD.finest << (directions.length - 1 - coarsest));
  return { ...settings, guard, tileSide: Math.max(TILE_SIDE.usual, sideStep(directions)) };
}

export function writeLayout({ tileSide, guard, pyramid, ladder, directions }: Layout): Uint8Array {
  const filters = [PYRAMID_CODES.indexOf(pyramid), LADDER_CODES.indexOf(ladder)];
  return numbers(tileSide, guard, ...filters, directions.length, ...directions);
}

export function readLayout(fields: Fields): Layout {
  const tileSide = fields.number("tile size", TILE_SIDE.least, TILE_SIDE.most);
  const guard = fields.number("padding", 0, GUARD.most);
  const pyramid = PYRAMID_CODES[fields.number("pyramid filter", 0, PYRAMID_CODES.length - 1)];
  const ladder = LADDER_CODES[fields.number("ladder filter", 0, LADDER_CODES.length - 1)];
  const length = fields.number("number of scales", 1, MAX_SCALES);
  const directions = Array.from({ length }, () => fields.number("directional depth", 0, MAX_DEPTH));
  if (tileSide % TILE_STEP !== 0 || tileSide < sideStep(directions))
    throw corrupt(fields.label, `its tile size of ${tileSide} does not suit its scales`);
  return { tileSide, guard, pyramid, ladder, directions };
}

/** The first tile of a plane. No other is larger. */
export function firstTile({ width, height }: Size, { tileSide }: Layout): Size {
  const share = (side: number): number => Math.min(side, roundUp(side / Math.ceil(side / tileSide), TILE_STEP));
  return { width: share(width), height: share(height) };
}

export function tileCount(size: Size, layout: Layout): number {
  const { width, height } = firstTile(size, layout);
  return Math.ceil(size.width / width) * Math.ceil(size.height / height);
}

/** In row order. */
export function* tilesOf(size: Size, layout: Layout): Generator<Rect> {
  const { width, height } = firstTile(size, layout);
  for (let y = 0; y < size.height; y += height) {
    for (let x = 0; x < size.width; x += width)
      yield { x, y, width: Math.min(width, size.width - x), height: Math.min(height, size.height - y) };
  }
}

export function paddedTile({ width, height }: Size, { guard, directions }: Layout): Size {
  return paddedFor({ width: width + guard, height: height + guard }, directions);
}

/** At least the samples of all a plane's padded tiles. */
export function paddedArea(size: Size, layout: Layout): number {
  return tileCount(size, layout) * areaOf(paddedTile(firstTile(size, layout), layout));
}

/** How many times the work of the first tile these planes are. */
export function repeatsOf(sizes: Size[], layout: Layout): number {
  return sizes.reduce((sum, size) => sum + areaOf(size), 0) / areaOf(firstTile(sizes[0], layout));
}

/** A thin picture with deep scales is mostly padding, which takes as long as pixels do. */
export function requireModestPadding(job: Job, size: Size, layout: Layout): void {
  const area = paddedArea(size, layout);
  if (area > 2 * areaOf(size) + FREE_PADDING)
    job.requirePixels(`padded ${METHOD.label}`, size.width, Math.ceil(area / size.width));
}
