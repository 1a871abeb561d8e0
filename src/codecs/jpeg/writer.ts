// Writes 8-bit JPEG, sequential or progressive.

import { footprint } from "../../backends/wasm/heap.ts";
import type { WriteOptions, Writer } from "../../core/codec.ts";
import { createLowEffortFallback } from "../../core/codec.ts";
import { percentOf } from "../../core/rate.ts";
import { rasterBytes, stripBytes } from "../../core/rows.ts";
import { createDiagnostic } from "../../diagnostics.ts";
import { BlockwaveError } from "../../errors.ts";
import { timeFor } from "../../memory/need.ts";
import { metadataBytes } from "../../metadata/policy.ts";
import type { Shape } from "../../types.ts";
import { BandStore, bandsOf } from "./encode/bands.ts";
import { Encoder, gpuCostOf, strategyOf } from "./encode/encoder.ts";
import { BLOCK_BYTES, gridOf, type McuGrid } from "./encode/grid.ts";
import { scaledTables } from "./encode/quantization.ts";
import { ScanCoder } from "./encode/scans.ts";
import { withSubsampling } from "./encode/subsampling.ts";
import { Transformer } from "./encode/transform.ts";
import type { JpegOptions } from "./options.ts";

/** libjpeg's limit, a little under the format's own, so that every viewer opens the file. */
const MAX_SIDE = 65500;
const BLOCK_NS_BY_EFFORT = [300, 400, 400, 400, 400, 2000, 4000, 4000, 6000, 6000];
/** Of a search for a size. */
const USUAL_ATTEMPTS = 6;
/** The efforts that are taken where none is given and size matters more than time. */
const TUNED_EFFORT = { sequential: 5, progressive: 7 };
/** A portrait frame of 800 x 1422 is within it. */
const MAX_TUNED_THUMBNAIL_PIXELS = 1_200_000;
const HEADER_BYTES = 16384;
/** Twice the spread of the coefficients of black and white noise, which makes the largest files. */
const NOISE_SPAN = 400;

/** The file of noise at this quality, which photos stay far below. A size search may try quality 100. */
function fileBytes(grid: McuGrid, { quality, targetBytes, metadata }: WriteOptions<JpegOptions>): number {
  const [quantTable] = scaledTables(percentOf(quality));
  const blockBytes = quantTable.reduce((sum, step) => sum + (1 + Math.log2(1 + NOISE_SPAN / step)) / 8, 0);
  const extras = HEADER_BYTES + metadataBytes(metadata);
  const atQuality = (grid.bytes / BLOCK_BYTES) * blockBytes + extras;
  return targetBytes === undefined ? atQuality : Math.max(atQuality, 2 * Math.min(targetBytes, grid.bytes));
}

const looksFirst = ({ channels }: Shape, { subsampling }: JpegOptions): boolean =>
  channels > 1 && subsampling === "auto";

export const writer: Writer<JpegOptions> = {
  holds: () => ["icc", "exif", "xmp", "iptc", "density"],
  layout: ({ channels }) => ({ channels: channels > 2 ? 3 : 1, depth: 8 }),

  gpuCost: gpuCostOf,

  preferences({ width, height }, { effort, targetScore, isThumbnail, progressive }) {
    const tuned = { effort: isThumbnail && !progressive ? TUNED_EFFORT.sequential : TUNED_EFFORT.progressive };
    if (targetScore !== undefined) return { ...tuned, subsampling: "auto" };
    return isThumbnail && effort === undefined && width * height <= MAX_TUNED_THUMBNAIL_PIXELS ? tuned : undefined;
  },

  need(shape, options) {
    if (Math.max(shape.width, shape.height) > MAX_SIDE) {
      const message = `A JPEG has at most ${MAX_SIDE} pixels a side, not ${shape.width} x ${shape.height}. Shrink it or use another format.`;
      throw new BlockwaveError("too-large", message);
    }
    const grid = gridOf(shape, options);
    const { isPlain, hasStandardCodes, keepsExact } = strategyOf(options);
    const blocks =
      isPlain && hasStandardCodes ? footprint(grid.rowBytes) : footprint(grid.bytes) * (keepsExact ? 2 : 1);
    const banding = isPlain ? 0 : BandStore.WORKING_SET + bandsOf(grid).length * footprint(0);
    const attempts = options.targetBytes === undefined ? 1 : USUAL_ATTEMPTS;
    return {
      heap:
        footprint(looksFirst(shape, options) ? stripBytes(shape) : 0) +
        Transformer.workingSet(grid) +
        ScanCoder.WORKING_SET +
        blocks +
        banding,
      // The file is held twice while its pieces are joined.
      held: 2 * fileBytes(grid, options) + (looksFirst(shape, options) ? rasterBytes(shape) : 0),
      cpuMs:
        (attempts * BLOCK_NS_BY_EFFORT[options.effort] * grid.bytes) / BLOCK_BYTES / 1e6 +
        timeFor(shape, { sample: 1 }),
      timeAdvice: "Lower effort, give quality instead of a size, or ask for a smaller result.",
    };
  },

  frugal(options, shape) {
    if (looksFirst(shape, options)) {
      const message = "To stay within its memory, this job took subsampling 420 without looking at the picture.";
      const diagnostic = createDiagnostic("memory-fallback", message, { setting: "subsampling" });
      return { options: { ...options, subsampling: "420" }, diagnostic };
    }
    // One pass holds a row of blocks rather than all of them.
    return strategyOf(options).isPlain ? createLowEffortFallback(options) : undefined;
  },

  async write(source, given, job) {
    const { rows, options } = looksFirst(source, given)
      ? await withSubsampling(source, given, job)
      : { rows: source, options: given };
    const coder = new ScanCoder(gridOf(rows, options), await job.kernels("jpeg"), job);
    return new Encoder(coder, options).encode(rows);
  },
};
