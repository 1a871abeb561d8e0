// Writes PNG in pieces. A picture whose colours fit a palette gets one.

import type { WriteOptions, Writer } from "../../core/codec.ts";
import { createLowEffortFallback } from "../../core/codec.ts";
import type { Job } from "../../core/job.ts";
import { eachStrip, type Rows, rasterRows, shapeOf } from "../../core/rows.ts";
import { createConflictError } from "../../errors.ts";
import type { Sink } from "../../io/sink.ts";
import { sumNeeds } from "../../memory/need.ts";
import { DEFAULT_DITHER, type PaletteOptions } from "../../options/groups/palette.ts";
import type { Shape } from "../../types.ts";
import { clips } from "./animate.ts";
import { compressingNeed, mostCompressedBytes, RowCompressor } from "./compress.ts";
import { COLOR_TYPES, PALETTE_TYPE } from "./format.ts";
import { type Indexed, indexIfFew, indexingNeed, reduceColors, reducingNeed } from "./indexed.ts";
import { colorTypeOf, Packer, startBytes } from "./pack.ts";

type Options = WriteOptions<PaletteOptions>;

/** Grey needs no palette, and effort 0 streams whatever the picture. */
const mayFitPalette = ({ channels, depth }: Shape, { effort }: Options): boolean =>
  channels > 2 && depth === 8 && effort > 0;

function indicesOf({ indices, colors }: Indexed, { width, height }: Shape): Rows {
  const depth = COLOR_TYPES[PALETTE_TYPE].depths.find((bits) => 2 ** bits >= colors.length) as number;
  return rasterRows({ width, height, channels: 1, depth, address: indices, stride: width });
}

async function write(source: Rows, options: Options, job: Job, sink: Sink): Promise<Uint8Array> {
  const { colors, dither = DEFAULT_DITHER, effort, metadata } = options;
  let found: Indexed | Rows = source;
  if (colors) found = await reduceColors(source, { colors, dither, effort }, job);
  else if (mayFitPalette(source, options)) found = await indexIfFew(source, job);
  const [rows, palette] = "indices" in found ? [indicesOf(found, source), found] : [found];

  const packer = await Packer.open(job);
  await sink.write(packer.start(rows, metadata, palette));
  const emit = async (data: Uint8Array): Promise<void> => {
    await sink.write(packer.chunk("IDAT", data));
    await job.checkpoint("encode", done / rows.height);
  };
  const compressor = new RowCompressor(
    shapeOf(rows),
    { effort, isIndexed: palette !== undefined, emit },
    packer,
    job.arena.scope(),
  );
  let done = 0;
  await eachStrip(rows, async ({ address, stride, rows: count }) => {
    for (let row = 0; row < count; row++, done++) {
      const pending = compressor.add(address + row * stride);
      if (pending) await pending;
    }
  });
  return packer.chunk("IEND");
}

export const writer: Writer<PaletteOptions> = {
  layout({ channels, depth }, { colors }) {
    if (colors) return { channels: 4, depth: 8 };
    return { channels, depth: COLOR_TYPES[colorTypeOf(channels)].depths.includes(depth) ? depth : depth < 8 ? 8 : 16 };
  },
  holds: () => ["icc", "exif", "xmp", "iptc", "density", "gamma", "chromaticities"],

  need(shape, options) {
    const { colors, effort, lossless, metadata } = options;
    if (colors && lossless) throw createConflictError("lossless", "colors");
    const stored: Shape = colors ? { ...shape, channels: 1 } : shape;
    const palette = colors ? reducingNeed(shape, effort) : mayFitPalette(shape, options) ? indexingNeed(shape) : {};
    const need = sumNeeds([Packer.NEED, compressingNeed(stored, effort), palette, { held: startBytes(metadata) }]);
    return { ...need, sinkBytes: mostCompressedBytes(stored) + startBytes(metadata) };
  },

  frugal: (options, shape) =>
    mayFitPalette(shape, options) && !options.colors ? createLowEffortFallback(options) : undefined,
  write,
  clips,
};
