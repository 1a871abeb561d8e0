// Writes GIF. A frame stores the rectangle that changed, in which the pixels that did not are transparent.
// Its colours are exact if they fit a palette, and it uses the first frame's palette if that has them all.
import { LZW_TABLE_BYTES } from "#kernels/raster";
import { footprint, footprints, view } from "../../backends/wasm/heap.ts";
import type { Kernels } from "../../backends/wasm/kernels.ts";
import {
  changedRect,
  copyChanges,
  copyRect,
  eachRowOf,
  type Neighbors,
  neighborsNeed,
  ONE_PIXEL,
  union,
  wholeOf,
  withNeighbors,
} from "../../core/changes.ts";
import type { ClipWriter, WriteOptions, Writer, WriterNeed } from "../../core/codec.ts";
import { clipOfStill } from "../../core/codec.ts";
import type { Job } from "../../core/job.ts";
import { ExactColors, isClear, MAX_COLORS, quantize, quantizerNeed } from "../../core/palette.ts";
import { rasterBytes } from "../../core/rows.ts";
import { BlockwaveError } from "../../errors.ts";
import { sumNeeds } from "../../memory/need.ts";
import { DEFAULT_DITHER, type PaletteOptions } from "../../options/groups/palette.ts";
import type { Rect, Shape } from "../../types.ts";
import { BLOCK, MS_PER_TICK } from "./blocks.ts";
import { indexBits, type PackedFrame, packFrame, packStart } from "./pack.ts";

const MAX_SIDE = 65535;
const MIN_ROOT_BITS = 2;
/** A frame's blocks and palette, beside its codes. */
const FRAME_BYTES = 2048;
const CLEAR = 0;
/** Browsers show a frame of fewer ticks for 100 ms, as they do one of up to 10 ms in any format. */
const LEAST_TICKS = 2;

type Options = WriteOptions<PaletteOptions>;
type Placing = Omit<PackedFrame, "colors" | "transparentIndex" | "rootBits">;

const codeBytes = ({ width, height }: Shape): number => Math.ceil(1.51 * width * height) + 16;

/** Some decoders clear a rectangle to transparent only if its frame has a transparent index. */
const withClearFor = ({ disposal }: Placing, colors: Uint32Array): Uint32Array =>
  disposal === "clear" && !colors.includes(CLEAR) && colors.length < MAX_COLORS
    ? Uint32Array.of(...colors, CLEAR)
    : colors;

class FrameCoder {
  /** The first frame's palette, with its spare entries. */
  screenColors: Uint32Array | undefined;
  private readonly patch: number;
  private readonly indices: number;
  private readonly codes: number;
  private readonly table: number;

  constructor(
    private readonly shape: Shape,
    private readonly options: Options,
    private readonly kernels: Kernels<"raster">,
    private readonly job: Job,
  ) {
    [this.patch, this.indices, this.codes, this.table] = FrameCoder.blocks(shape).map((bytes) =>
      job.arena.alloc(bytes),
    );
  }

  static blocks(shape: Shape): number[] {
    return [rasterBytes(shape), shape.width * shape.height, codeBytes(shape), LZW_TABLE_BYTES];
  }

  async code({ previous, current, next, ticks }: Neighbors): Promise<Uint8Array> {
    const { shape, kernels, patch } = this;
    // A frame can only cover pixels. Those that the next one lacks go by clearing this one's rectangle.
    if (next) kernels.keepLasting(patch, current, next, shape.width * shape.height);
    const vanishing = next ? changedRect(patch, current, shape, kernels) : undefined;
    const changed = previous ? changedRect(previous, current, shape, kernels) : wholeOf(shape);
    const rect = changed && vanishing ? union(changed, vanishing) : (changed ?? vanishing ?? ONE_PIXEL);
    const placing: Placing = { ...rect, ticks, disposal: vanishing ? "clear" : "keep" };

    // Transparent pixels amid changed ones can break up LZW's strings, so where both ways are exact, both are tried.
    copyRect(patch, current, rect, shape);
    const whole = await this.codeExactly(placing);
    if (previous) copyChanges(patch, { previous, current }, rect, shape, kernels);
    const changes =
      (previous ? await this.codeExactly(placing) : undefined) ?? whole ?? (await this.codeReduced(placing));
    if (vanishing) eachRowOf(rect, shape, (offset) => view.u8(current + offset, 4 * rect.width).fill(CLEAR));
    return whole && whole.length < changes.length ? whole : changes;
  }

  /** The screen's palette with a place for clear pixels, if it has all of `colors`. */
  private screenColorsFor(colors: Uint32Array): Uint32Array | undefined {
    const { screenColors } = this;
    const [wanted, present] = [new Set(colors), new Set(screenColors)];
    if (!screenColors || !colors.every((color) => isClear(color) || present.has(color))) return undefined;
    if (!wanted.has(CLEAR) || present.has(CLEAR)) return screenColors;
    const spare = screenColors.findIndex((color) => !wanted.has(color));
    return spare < 0 ? undefined : screenColors.with(spare, CLEAR);
  }

  /** The patch with all its colours, if it has few enough. */
  private async codeExactly(placing: Placing): Promise<Uint8Array | undefined> {
    const { job, patch, indices, options } = this;
    const count = placing.width * placing.height;
    const [kernels, scope] = [await job.kernels("palette"), job.arena.scope()];
    const exact = new ExactColors(kernels, scope, options.colors);
    let frame: Uint8Array | undefined;
    if (exact.add(patch, count)) {
      const colors = withClearFor(placing, exact.colors);
      const shared = this.screenColorsFor(colors);
      // A few colours of a large palette take shorter codes from one of their own.
      const isOwnShorter = shared && indexBits(colors) < indexBits(shared);
      for (const palette of [...(shared ? [shared] : []), ...(!shared || isOwnShorter ? [colors] : [])]) {
        exact.lookUp(indices, patch, count, palette);
        const packed = this.pack(placing, palette, palette === shared, colors.includes(CLEAR));
        if (!frame || packed.length < frame.length) frame = packed;
      }
    }
    scope.release();
    return frame;
  }

  private async codeReduced(placing: Placing): Promise<Uint8Array> {
    const { colors = MAX_COLORS, dither = DEFAULT_DITHER, effort } = this.options;
    const pixels = { ...placing, address: this.patch };
    const most = Math.min(colors, MAX_COLORS - Number(placing.disposal === "clear"));
    const palette = withClearFor(
      placing,
      await quantize(this.indices, pixels, { colors: most, dither, effort }, this.job),
    );
    return this.pack(placing, palette, false, palette.includes(CLEAR));
  }

  private pack(placing: Placing & Rect, palette: Uint32Array, isShared: boolean, hasClear: boolean): Uint8Array {
    const isOwn = this.screenColors !== undefined && !isShared;
    this.screenColors ??= Uint32Array.from({ length: 2 ** indexBits(palette) }, (_, index) => palette[index] ?? CLEAR);
    const rootBits = Math.max(MIN_ROOT_BITS, indexBits(palette));
    const length = this.kernels.compressLzw(
      this.codes,
      this.indices,
      placing.width * placing.height,
      rootBits,
      this.table,
    );
    const index = hasClear ? palette.indexOf(CLEAR) : undefined;
    const frame = { ...placing, rootBits, colors: isOwn ? palette : undefined, transparentIndex: index };
    return packFrame(frame, view.u8(this.codes, length));
  }
}

function need(shape: Shape, { effort }: Options, frames: WriterNeed): WriterNeed {
  const { width, height } = shape;
  if (Math.max(width, height) > MAX_SIDE) {
    const advice = "Shrink it or use another format.";
    throw new BlockwaveError(
      "too-large",
      `A GIF has at most ${MAX_SIDE} pixels a side, not ${width} x ${height}. ${advice}`,
    );
  }
  const frameBytes = 1.01 * codeBytes(shape) + FRAME_BYTES;
  const own = { heap: footprints(FrameCoder.blocks(shape)) + ExactColors.BYTES, held: frameBytes };
  return { ...sumNeeds([own, frames, quantizerNeed(shape, effort)]), sinkBytes: frameBytes };
}

const clips: ClipWriter<PaletteOptions> = {
  layout: () => ({ channels: 4, depth: 8 }),
  need: (shape, options) => need(shape, options, neighborsNeed(shape)),

  async write(clip, options, job, sink) {
    const kernels = await job.kernels("raster");
    const coder = new FrameCoder(clip, options, kernels, job);
    const prepare = (address: number): void => {
      if (kernels.roundAlpha(address, clip.width * clip.height))
        job.warn(
          "alpha-quantized",
          "A GIF's pixels are clear or opaque, so those between were made one or the other.",
          { levelCount: 2 },
        );
    };
    for await (const frames of withNeighbors(clip, { tickMs: MS_PER_TICK, prepare }, job)) {
      const isTooShort = frames.durationMs > MS_PER_TICK && frames.ticks < LEAST_TICKS;
      if (isTooShort)
        job.warn(
          "frame-timing-changed",
          "A GIF shows at most 50 frames a second, so this one was slowed. Use webp or png for more.",
          { label: "GIF" },
        );
      const frame = await coder.code(isTooShort ? { ...frames, ticks: LEAST_TICKS } : frames);
      if (!frames.previous)
        await sink.write(packStart(clip, coder.screenColors as Uint32Array, frames.next ? clip.loop : 1));
      await sink.write(frame);
    }
    return Uint8Array.of(BLOCK.end);
  },
};

export const writer: Writer<PaletteOptions> = {
  layout: clips.layout,
  holds: () => [],
  need: (shape, options) => need(shape, options, { heap: footprint(rasterBytes(shape)) }),
  clips,

  write: (rows, ...rest) => clips.write(clipOfStill(rows), ...rest),
};
