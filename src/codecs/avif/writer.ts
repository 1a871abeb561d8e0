// Writes AVIF of 8 bits, with alpha. libavif codes the picture, and our own container adds the metadata.
import { footprint } from "../../backends/wasm/heap.ts";
import { concat, latin1 } from "../../core/bytes.ts";
import type { WriteOptions, Writer } from "../../core/codec.ts";
import type { Job } from "../../core/job.ts";
import { libraryOf } from "../../core/optional.ts";
import { fitQuality } from "../../core/rate.ts";
import { hasAlpha, toRgba } from "../../core/rows.ts";
import { BlockwaveError } from "../../errors.ts";
import { type Box, u32 } from "../../heif/boxes.ts";
import { buildHeif, type NewItem } from "../../heif/build.ts";
import { readContainer, readItem } from "../../heif/items.ts";
import { XMP_TYPE } from "../../heif/metadata.ts";
import { Input } from "../../io/input.ts";
import { orientationOf } from "../../metadata/exif.ts";
import { metadataBytes } from "../../metadata/policy.ts";
import type { Metadata, Shape } from "../../types.ts";
import { encoder, LABEL } from "./libavif.ts";
import { decodingNeed } from "./reader.ts";

const SPEED_BY_EFFORT = [10, 10, 9, 9, 8, 7, 6, 5, 4, 3];
const NS_PER_PIXEL_BY_EFFORT = [500, 500, 500, 500, 1200, 3000, 8000, 15_000, 20_000, 30_000];
/** libavif's quality that gives photos about the SSIM of a JPEG of quality 0, 10 and so on to 100. */
const QUALITY_LIKE_JPEG = [0, 19, 29, 36, 41, 45, 50, 55, 64, 78, 99];
/** From this quality on, colour keeps its full size. */
const FULL_CHROMA_QUALITY = 95;
const SUBSAMPLING = { "420": 1, "444": 3 };
const EXACT = 100;
const LIBRARY_BYTES = 10 * 2 ** 20;
const HEAP_BYTES_PER_PIXEL = { "420": 32, "444": 56, alpha: 16 };
/** The steps of a bisection from 0 to 100. */
const ATTEMPTS = 7;
/** Of AV1, and of the library's heap. */
const LIMIT = { side: 65536, pixels: 32_000_000 };

const subsamplingOf = ({ lossless, quality, targetBytes }: WriteOptions): keyof typeof SUBSAMPLING =>
  lossless || (targetBytes === undefined && quality >= FULL_CHROMA_QUALITY) ? "444" : "420";

function libavifQuality(quality: number): number {
  const step = Math.min(Math.floor(quality / 10), QUALITY_LIKE_JPEG.length - 2);
  const [low, high] = QUALITY_LIKE_JPEG.slice(step);
  return Math.round(low + ((high - low) * (quality - 10 * step)) / 10);
}

/** By orientation, from 1: the quarter turns anticlockwise, and then the mirror, of which 0 swaps top and bottom. */
const TURNS = [[0], [0, 1], [2], [0, 0], [1, 0], [3], [3, 0], [1]];

/** Readers of AVIF go by these, and not by EXIF. */
function turnProperties(exif: Uint8Array | undefined): Box[] {
  const [irot, imir] = TURNS[orientationOf(exif) - 1];
  return Object.entries({ irot: irot || undefined, imir }).flatMap(([type, value]) =>
    value === undefined ? [] : [{ type, body: Uint8Array.of(value) }],
  );
}

async function withMetadata(file: Uint8Array, { icc, exif, xmp }: Metadata, job: Job): Promise<Uint8Array> {
  if (!icc && !exif && !xmp) return file;
  const container = await readContainer(new Input(file, job), LABEL, job.account);
  const items: NewItem[] = [];
  for (const item of container.items.values()) {
    const data = (await readItem(item, container)) as Uint8Array;
    items.push({ ...item, contentType: undefined, data, role: item === container.primary ? undefined : "auxl" });
  }
  if (icc) items[0].properties.push({ type: "colr", body: concat([latin1("prof"), icc]) });
  for (const { properties } of items) properties.push(...turnProperties(exif));
  if (exif) items.push({ type: "Exif", data: concat([u32(0), exif]), properties: [], role: "cdsc" });
  if (xmp) items.push({ type: "mime", contentType: XMP_TYPE, data: xmp, properties: [], role: "cdsc" });
  return buildHeif("avif", items);
}

function requireAvifSize({ width, height }: Shape): void {
  if (Math.max(width, height) <= LIMIT.side && width * height <= LIMIT.pixels) return;
  const limit = `${LIMIT.side} pixels a side and ${LIMIT.pixels} in all`;
  throw new BlockwaveError(
    "too-large",
    `AVIF is written up to ${limit}, not ${width} x ${height}. Use a smaller picture or another format.`,
  );
}

/** libavif has 63 quantisers, some five points of score apart. These settings each give another such ladder. */
const VARIANTS = [
  {},
  { chromaDeltaQ: true },
  { sharpness: 7 },
  { sharpness: 2 },
  { sharpness: 4, chromaDeltaQ: true },
].flatMap((coding) =>
  [{ subsample: SUBSAMPLING["444"] }, { enableSharpYUV: true }].map((color) => ({ ...coding, ...color })),
);

export const writer: Writer<{ libavif?: object }> = {
  variants: VARIANTS.map((libavif) => ({ libavif })),
  layout: (shape) => ({ channels: hasAlpha(shape) ? 4 : 3, depth: 8 }),

  need(shape, options) {
    libraryOf("avif");
    requireAvifSize(shape);
    const pixels = shape.width * shape.height;
    // The search for a score may come to full colour at any quality.
    const subsampling = options.targetScore === undefined ? subsamplingOf(options) : "444";
    const perPixel = HEAP_BYTES_PER_PIXEL[subsampling] + (hasAlpha(shape) ? HEAP_BYTES_PER_PIXEL.alpha : 0);
    const passes = (options.targetBytes === undefined ? 1 : ATTEMPTS) * (perPixel / HEAP_BYTES_PER_PIXEL["420"]);
    return {
      ...encoder.need(LIBRARY_BYTES + pixels * perPixel),
      heap: footprint(4 * shape.width),
      // The pixels, and the file before and after it is given its metadata.
      held: pixels * (4 + (subsampling === "444" ? 8 : 1)) + 2 * metadataBytes(options.metadata) + 4096,
      cpuMs: (passes * pixels * NS_PER_PIXEL_BY_EFFORT[options.effort]) / 1e6,
      timeAdvice: "Lower effort, give quality instead of a size, or ask for a smaller result.",
    };
  },

  rereadNeed: (shape) => decodingNeed(shape, 8, shape.width * shape.height),

  async write(rows, options, job) {
    const { lossless, targetBytes, effort, metadata } = options;
    const rgba = await toRgba(rows, job);
    const encodeAt = async (quality: number): Promise<Uint8Array> => {
      await job.checkpoint("encode", 0);
      const settings = {
        quality,
        qualityAlpha: -1,
        speed: SPEED_BY_EFFORT[effort],
        subsample: SUBSAMPLING[subsamplingOf(options)],
        bitDepth: 8,
        ...{
          denoiseLevel: 0,
          tileColsLog2: 0,
          tileRowsLog2: 0,
          sharpness: 0,
          tune: 0,
          chromaDeltaQ: false,
          enableSharpYUV: false,
        },
        ...options.libavif,
      };
      const file = await encoder.attempt(job, (library) => library.encode(rgba, rows.width, rows.height, settings));
      if (!file) throw new BlockwaveError("too-large", "libavif could not encode a picture this large. Shrink it.");
      return withMetadata(file, metadata, job);
    };
    if (targetBytes !== undefined) return fitQuality(LABEL, targetBytes, encodeAt);
    return encodeAt(lossless ? EXACT : libavifQuality(options.quality));
  },
};
