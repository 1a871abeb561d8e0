// Codes one picture with each of several formats at each of several qualities.
import { compare, encode } from "@lib/index.js";
import type { Comparison, Image, OutputFormat } from "@lib/types.js";
import type { Options } from "../recipe.ts";
import { forCurves } from "../tools/follows.ts";
import { hasScore, pairOf, pixelsOf, shrunk } from "./pictures.ts";

export interface Survey {
  formats: OutputFormat[];
  qualities: number[];
  /** A larger picture is shrunk to this first. */
  side: number;
}

export interface Point extends Comparison {
  format: OutputFormat;
  quality: number;
  bpp: number;
  dropsAlpha: boolean;
}

export async function* measureCodecs(
  original: Image,
  options: Options,
  survey: Survey,
  signal: AbortSignal,
): AsyncGenerator<Point> {
  const image = await shrunk(original, survey.side, signal);
  const perceptual = hasScore(image);
  for (const format of survey.formats) {
    const own = forCurves(options, format);
    for (const quality of survey.qualities) {
      const { bytes, diagnostics } = await encode(image, { ...own, format, quality, signal });
      const pair = await pairOf(image, await pixelsOf(bytes, { codebook: own.codebook }, signal), options, signal);
      const bpp = (8 * bytes.length) / (image.width * image.height);
      const dropsAlpha = diagnostics.some(({ code }) => code === "alpha-dropped");
      yield { format, quality, bpp, dropsAlpha, ...(await compare(...pair, { perceptual, signal })) };
    }
  }
}
