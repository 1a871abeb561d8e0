// Makes pixels from a row of each plane's samples.
import { footprints, move } from "../../backends/wasm/heap.ts";
import type { Conversion, ConvertRow } from "../../color/conversion.ts";
import { inkConversion, labConversion } from "../../color/grids.ts";
import { rowBytes } from "../../core/rows.ts";
import { corrupt } from "../../errors.ts";
import { type Need, sumNeeds } from "../../memory/need.ts";
import { LABEL, TAG } from "./directory.ts";
import type { Layout } from "./layout.ts";
import type { Tools } from "./plane.ts";

const PALETTE_BYTES = 256 * 4;

/** Writes `count` pixels from pixel `first` of the planes' rows on. It may change those rows, and write 3 bytes more. */
export type MakePixels = (target: number, rows: number[], first: number, count: number) => void;

export interface Inks {
  icc?: Uint8Array;
  raw: boolean;
}

const sampleBytesOf = ({ depth }: Layout): number => (depth > 8 ? 2 : 1);
const colorRowBytes = (layout: Layout): number => layout.segment.width * layout.colorSamples * sampleBytesOf(layout);

function conversionOf({ photometric, depth, shape }: Layout, { icc, raw }: Inks): Conversion | undefined {
  const layout = { targetChannels: shape.channels, depth, inverted: 0 };
  if (photometric === "cmyk") return inkConversion({ ...layout, sourceChannels: 4 }, icc, raw);
  const chroma: [number, number] = [-128, 128 - 2 ** (8 - depth)];
  return /lab/i.test(photometric)
    ? labConversion({ ...layout, sourceChannels: 3 }, [[0, 100], chroma, chroma])
    : undefined;
}

export function pixelsNeed(layout: Layout, inks: Inks): Need {
  return sumNeeds([
    { heap: footprints([colorRowBytes(layout), PALETTE_BYTES]) },
    conversionOf(layout, inks)?.need ?? {},
  ]);
}

async function paletteOf({ directory, bits, shape }: Layout, { job, raster }: Tools): Promise<ConvertRow> {
  const count = 2 ** bits;
  const levels = await directory.numbers(TAG.colorMap, 3 * count);
  if (levels.length < 3 * count) throw corrupt(LABEL, "its palette is missing or short");
  // Levels have 16 bits, but some writers store 8.
  const shift = levels.some((level) => level > 255) ? 8 : 0;
  const colors = Uint8Array.from({ length: PALETTE_BYTES }, (_, at) =>
    at >> 2 < count ? levels[(at % 4) * count + (at >> 2)] >> shift : 0,
  );
  const table = job.arena.put(colors);
  return (target, source, pixels) => raster.applyPalette(target, source, pixels, table, shape.channels);
}

export async function pixelMaker(layout: Layout, inks: Inks, tools: Tools): Promise<MakePixels> {
  const { shape, samples, colorSamples, planes, alpha, depth, photometric, isSigned } = layout;
  const { job, tiff, raster } = tools;
  const sampleBytes = sampleBytesOf(layout);
  const step = samples / planes;
  const lookUp =
    photometric === "palette"
      ? await paletteOf(layout, tools)
      : await conversionOf(layout, inks)?.start(job, job.arena.scope());
  const colors = lookUp ? job.arena.alloc(colorRowBytes(layout)) : 0;
  const signBit = (sample: number): number =>
    isSigned || (photometric === "signedLab" && sample > 0) ? 2 ** (depth - 1) : 0;
  const flips = Array.from(
    { length: colorSamples },
    (_, sample) => (photometric === "whiteIsZero" ? 2 ** depth - 1 : 0) ^ signBit(sample),
  );

  return (target, rows, first, count) => {
    const source = (sample: number): number =>
      rows[sample % planes] + (first * step + (planes > 1 ? 0 : sample)) * sampleBytes;
    for (const [sample, mask] of flips.entries()) if (mask) tiff.flipSamples(source(sample), count, step, depth, mask);
    if (!lookUp && step === shape.channels && planes === 1)
      move(target, source(0), rowBytes({ ...shape, width: count }));
    else {
      const [place, channels] = lookUp ? [colors, colorSamples] : [target, shape.channels];
      for (let sample = 0; sample < colorSamples; sample++)
        raster.copyChannel(place + sample * sampleBytes, channels, source(sample), step, count, depth);
      lookUp?.(target, colors, count);
      if (alpha)
        raster.copyChannel(
          target + (shape.channels - 1) * sampleBytes,
          shape.channels,
          source(colorSamples),
          step,
          count,
          depth,
        );
    }
    if (alpha === "premultiplied" && !lookUp) raster.unpremultiply(target, count, shape.channels, depth);
  };
}
