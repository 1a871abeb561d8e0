// Which files are decoded wholly on the GPU, and what that takes, for the planner.
import type { Cost } from "../../../backends/webgpu/choice.ts";
import { rasterBytes } from "../../../core/rows.ts";
import { fitsGpu } from "../../../core/surface.ts";
import { areaOf } from "../box.ts";
import type { ChannelPlan } from "../decode/channels.ts";
import type { PixelSelection } from "../decode/pixels.ts";
import { indexBytes, tilesOf } from "../decode/tile-plan.ts";
import { censusOf } from "../stream/layout.ts";
import { BLOCK_STYLE, type Canvas, type ComponentStyle, type TileStyle } from "../stream/parameters.ts";

/** Of any other file the blocks are decoded on the CPU, and sending them up takes as long as SIMD's wavelet. */
export const WAVELET_COST: Cost = { kernel: "jpeg2000.decode", simdMs: 0, transferBytes: 0, isOnlyOnRequest: true };

const SIMD_NS = { byte: 8, sample: 3 };
/** One invocation's way through a block takes as long as this many round trips, and so do a tile's dispatches. */
const ROUND_TRIPS = { block: 12, tile: 2 };
/** The shader keeps two rows of a block in its registers. */
const MAX_BLOCK_SIDE = 128;
/** A block's place and pieces, as JavaScript holds them until they have gone up. */
const BLOCK_BYTES = 400;

function isPlain(
  { channels, depth, sycc, premultiplied, model, foreignSpace }: ChannelPlan,
  { components }: Canvas,
): boolean {
  return (
    !(sycc || premultiplied || model || foreignSpace) &&
    channels.length === components.length &&
    channels.every(
      (one, index) => one.component === index && !one.palette && one.dx * one.dy === 1 && one.depth === depth,
    )
  );
}

/** Whether the shaders make these pixels of a picture whose tiles have `styles`. */
export function suitsGpu(
  canvas: Canvas,
  styles: TileStyle[],
  plan: ChannelPlan,
  { selection, box, shape }: PixelSelection,
): boolean {
  const suits = ({ coding, regionShift }: ComponentStyle, _: number, [first]: ComponentStyle[]): boolean =>
    (coding.blockStyle & (BLOCK_STYLE.highThroughput | BLOCK_STYLE.mixed)) === BLOCK_STYLE.highThroughput &&
    Math.max(coding.blockWidth, coding.blockHeight) <= MAX_BLOCK_SIDE &&
    coding.levels >= selection.reduction &&
    coding.reversible === first.coding.reversible &&
    regionShift === 0;
  const isAllDecoded = areaOf(box) === areaOf(selection.box);
  return (
    isAllDecoded && fitsGpu(shape) && isPlain(plan, canvas) && styles.every(({ components }) => components.every(suits))
  );
}

export function surfaceCost(canvas: Canvas, { selection, shape }: PixelSelection, fileBytes: number): Cost {
  const samples = shape.width * shape.height * shape.channels;
  // Low resolutions have more than their share of the bytes, but seldom more than one for each of the pixels' own.
  const share = (areaOf(selection.box) * 4 ** selection.reduction) / areaOf(canvas.picture);
  const bytes = Math.min(fileBytes * share, rasterBytes(shape));
  return {
    kernel: "htj2k.decode",
    simdMs: (samples * SIMD_NS.sample + bytes * SIMD_NS.byte) / 1e6,
    transferBytes: bytes,
    givesBytes: rasterBytes(shape),
    roundTrips: ROUND_TRIPS.block + ROUND_TRIPS.tile * areaOf(tilesOf(canvas, selection)),
  };
}

/** What a surface holds: unlike the CPU's decoder, it keeps every tile that it has read. */
export function surfaceBytes(
  canvas: Canvas,
  styles: TileStyle[],
  { selection }: PixelSelection,
  fileBytes: number,
): number {
  const tileBytes = (style: TileStyle): number =>
    indexBytes(canvas, style, fileBytes) + censusOf(canvas, style).blocks * BLOCK_BYTES;
  return areaOf(tilesOf(canvas, selection)) * styles.reduce((most, style) => Math.max(most, tileBytes(style)), 0);
}
