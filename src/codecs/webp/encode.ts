// One still picture through libwebp's encoder.
import { defaultOptions } from "@jsquash/webp/meta.js";
import type { WriteOptions } from "../../core/codec.ts";
import type { Job } from "../../core/job.ts";
import { hasAlpha } from "../../core/rows.ts";
import { BlockwaveError } from "../../errors.ts";
import type { Need } from "../../memory/need.ts";
import type { Shape } from "../../types.ts";
import { encoder, requireWebpSize } from "./libwebp.ts";
import { chunksOfFile, type Still, stillOf } from "./riff.ts";

const RGBA = 4;
const METHOD_BY_EFFORT = [0, 1, 2, 3, 4, 4, 5, 5, 6, 6];
/** What libwebp allocates for a pixel of a detailed photo. Alpha goes through the lossless coder, even in a lossy file. */
const HEAP_BYTES_PER_PIXEL = { lossy: 15, lossless: 48, hardest: 60 };
const LIBRARY_BYTES = 4 * 2 ** 20;
/** The lossless coder's histograms stop growing with the picture at this size. */
const HISTOGRAM_BYTES = { perPixel: 40, most: 14 * 2 ** 20 };
/** At the last method, libwebp tries every transform on alpha. */
const NS_PER_PIXEL = { lossy: 400, lossless: 900, hardest: 12_000 };
/** The steps of a bisection from 0 to 100. */
const ATTEMPTS = 7;
/** In lossless mode, libwebp's quality is how hard it tries. */
const LOSSLESS_QUALITY = 75;

export function encodingNeed(shape: Shape, { lossless, effort, targetBytes }: WriteOptions): Need {
  requireWebpSize(shape);
  const pixels = shape.width * shape.height;
  const isHardest = hasAlpha(shape) && !lossless && effort >= METHOD_BY_EFFORT.indexOf(6);
  const kind = isHardest ? "hardest" : lossless || hasAlpha(shape) ? "lossless" : "lossy";
  const histograms = kind === "lossy" ? 0 : Math.min(HISTOGRAM_BYTES.most, pixels * HISTOGRAM_BYTES.perPixel);
  return {
    ...encoder.need(LIBRARY_BYTES + histograms + pixels * HEAP_BYTES_PER_PIXEL[kind]),
    // The pixels, and the file before and after it is given its container.
    held: pixels * (RGBA + (kind === "lossy" ? 1 : 2 * RGBA)) + 1024,
    cpuMs: ((targetBytes === undefined ? 1 : ATTEMPTS) * pixels * NS_PER_PIXEL[kind]) / 1e6,
    timeAdvice: "Lower effort, give quality instead of a size, or ask for a smaller result.",
  };
}

export async function encodeStill(
  { width, height, data }: { width: number; height: number; data: Uint8Array },
  { lossless = false, quality, effort }: Pick<WriteOptions, "lossless" | "quality" | "effort">,
  job: Job,
): Promise<Still> {
  const settings = {
    ...defaultOptions,
    quality: lossless ? LOSSLESS_QUALITY : quality,
    method: METHOD_BY_EFFORT[effort],
    lossless: Number(lossless),
    exact: Number(lossless),
  };
  const file = await encoder.run(job, (library) => library.encode(data, width, height, settings));
  if (file) return stillOf(chunksOfFile(file));
  throw new BlockwaveError("too-large", "libwebp could not encode a picture this large. Shrink it or lower quality.");
}
