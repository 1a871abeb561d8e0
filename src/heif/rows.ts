// Decodes part of a HEIF picture, a row of tiles at a time. Each tile goes to the outside decoder as a file of its own,
// so that the decoder never holds more than one, and sees nothing of the container that it might not know.
import { footprint, footprints, move, view } from "../backends/wasm/heap.ts";
import type { Job } from "../core/job.ts";
import { pixelBytes, RowCursor, type Rows, rowBytes, rowsFrom, type Strip, stripBytes } from "../core/rows.ts";
import { corrupt } from "../errors.ts";
import { type Need, sumNeeds, timeFor } from "../memory/need.ts";
import type { Rect, Shape } from "../types.ts";
import { u32 } from "./boxes.ts";
import { buildHeif } from "./build.ts";
import { type Container, type Item, lengthOf, readItem } from "./items.ts";
import { isCodePoints } from "./metadata.ts";
import type { DecodedTile, Grid, Picture, TileCodec } from "./picture.ts";

/** Beside the configuration, these choose among the layers of a coded picture. */
const LAYER_PROPERTIES = ["a1op", "lsel"];
const MAX_PIXEL_BYTES = 8;

export interface Decoding {
  container: Container;
  codec: TileCodec;
  job: Job;
}

const shapeOf = ({ isGrey }: Grid, { width, height }: Rect, depth: number): Shape => ({
  width,
  height,
  channels: isGrey ? 1 : 3,
  depth,
});

function gridNeed(grid: Grid, rect: Rect, depth: number, { container, codec }: Decoding): Need {
  const { tileSize } = grid;
  const longest = grid.tiles.reduce((most, tile) => Math.max(most, lengthOf(tile, container)), 0);
  const spanned = (start: number, length: number, side: number): number =>
    Math.ceil((start + length) / side) - Math.floor(start / side);
  const count = spanned(rect.x, rect.width, tileSize.width) * spanned(rect.y, rect.height, tileSize.height);
  const one = codec.need(tileSize, grid, longest);
  const band = rowBytes(shapeOf(grid, rect, depth)) * Math.min(rect.height, tileSize.height);
  const heap = footprints([band, rect.width * MAX_PIXEL_BYTES, rect.width * MAX_PIXEL_BYTES]);
  return sumNeeds([
    { ...one, cpuMs: count * (one.cpuMs ?? 0) },
    { heap, held: 2 * longest },
  ]);
}

export function pictureNeed({ color, alpha, shape }: Picture, rect: Rect, decoding: Decoding): Need {
  const grids = [color, ...(alpha ? [alpha] : [])].map((grid) => gridNeed(grid, rect, shape.depth, decoding));
  const part = { ...shape, ...rect };
  return sumNeeds([...grids, { heap: alpha ? footprint(stripBytes(part)) : 0, cpuMs: timeFor(part, { sample: 2 }) }]);
}

function fileOf(tile: Item, data: Uint8Array, grid: Grid, isAlpha: boolean, codec: TileCodec): Uint8Array {
  const own = [codec.configurationType, ...LAYER_PROPERTIES].flatMap(
    (type) => tile.properties.find((box) => box.type === type) ?? [],
  );
  // They give the matrix from YCbCr to RGB.
  const points = isAlpha ? undefined : grid.properties.find(isCodePoints);
  const channels = grid.isGrey ? 1 : 3;
  const properties = [
    ...own,
    { type: "ispe", body: u32(0, grid.tileSize.width, grid.tileSize.height) },
    { type: "pixi", body: Uint8Array.of(0, 0, 0, 0, channels, ...new Array<number>(channels).fill(grid.depth)) },
    ...(points ? [points] : []),
  ];
  return buildHeif(codec.format, [{ type: tile.type, data, properties }]);
}

async function gridRows(
  grid: Grid,
  rect: Rect,
  { depth, isAlpha, partial }: { depth: number; isAlpha: boolean; partial: boolean },
  decoding: Decoding,
): Promise<Rows> {
  const { container, codec, job } = decoding;
  const { tileSize, tiles, columns } = grid;
  const kernels = await job.kernels("pixels");
  const shape = shapeOf(grid, rect, depth);
  const stride = rowBytes(shape);
  const band = job.arena.alloc(stride * Math.min(rect.height, tileSize.height));
  const [row, converted] = [0, 1].map(() => job.arena.alloc(rect.width * MAX_PIXEL_BYTES));

  /** `part` lies in the tile, and goes to `target`. */
  function copy(target: number, part: Rect, tile: DecodedTile): void {
    if (tile.width < part.x + part.width || tile.height < part.y + part.height)
      throw corrupt(codec.label, `a tile of ${tile.width} x ${tile.height} is smaller than it claims`);
    const isAlike = tile.channels === shape.channels && tile.depth === depth;
    const bytes = part.width * pixelBytes(tile);
    for (let y = 0; y < part.height; y++) {
      const start = (part.y + y) * tile.stride + part.x * pixelBytes(tile);
      view.u8(isAlike ? target + y * stride : row, bytes).set(tile.data.subarray(start, start + bytes));
      if (isAlike) continue;
      // The kernel writes past its row, where the first tile's next row lies already.
      kernels.convertRow(converted, row, part.width, shape, tile, 0);
      move(target + y * stride, converted, part.width * pixelBytes(shape));
    }
  }

  let top = rect.y;
  async function next(): Promise<Strip> {
    const height = Math.min(rect.y + rect.height - top, tileSize.height - (top % tileSize.height));
    for (let left = rect.x; left < rect.x + rect.width;) {
      const width = Math.min(rect.x + rect.width - left, tileSize.width - (left % tileSize.width));
      const part = { x: left % tileSize.width, y: top % tileSize.height, width, height };
      const target = band + (left - rect.x) * pixelBytes(shape);
      const tile = tiles[Math.floor(top / tileSize.height) * columns + Math.floor(left / tileSize.width)];
      const data = await readItem(tile, container);
      const isSound =
        data &&
        (await codec.decode(fileOf(tile, data, grid, isAlpha, codec), grid, job, (pixels) =>
          copy(target, part, pixels),
        ));
      if (!isSound) job.missingPixels(codec.label, partial, data && "its pixel data cannot be decoded");
      for (let y = 0; !isSound && y < height; y++) view.u8(target + y * stride, width * pixelBytes(shape)).fill(0);
      left += width;
      await job.checkpoint("decode", (top - rect.y + (height * (left - rect.x)) / rect.width) / rect.height);
    }
    top += height;
    return { address: band, stride, rows: height };
  }
  return { ...shape, next };
}

/** `rect` lies in the picture before it is cropped. */
export async function pictureRows(picture: Picture, rect: Rect, partial: boolean, decoding: Decoding): Promise<Rows> {
  const { job } = decoding;
  const { channels, depth } = picture.shape;
  const color = await gridRows(picture.color, rect, { depth, isAlpha: false, partial }, decoding);
  if (!picture.alpha) return color;
  const [colors, alphas] = [
    color,
    await gridRows(picture.alpha, rect, { depth, isAlpha: true, partial }, decoding),
  ].map((rows) => new RowCursor(rows));
  const [pixels, raster] = [await job.kernels("pixels"), await job.kernels("raster")];
  const shape = { width: rect.width, height: rect.height, channels, depth };
  return rowsFrom(shape, job, async (target) => {
    pixels.convertRow(target, (await colors.take(1)).address, rect.width, shape, color, 0);
    raster.copyChannel(target + pixelBytes(color), channels, (await alphas.take(1)).address, 1, rect.width, depth);
    if (picture.isPremultiplied) raster.unpremultiply(target, rect.width, channels, depth);
  });
}
