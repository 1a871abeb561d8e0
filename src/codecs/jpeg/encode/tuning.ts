// The tables of efforts 5 to 9. They were fitted together with the masking of assembly/jpeg/encode/masking.ts, for the least
// bytes at equal SSIMULACRA 2 score with a lesser weight on PSNR. docs/jpeg.md names the pictures.
import { clamp } from "../../../core/bytes.ts";
import { ZIGZAG } from "../tables.ts";
import type { McuGrid } from "./grid.ts";
import type { Quantizer } from "./trellis.ts";

/** Straight lines through points, which go on past the ends. */
interface Curve {
  at: number[];
  values: number[];
}

/** log2 of the steps at level 0, by a frequency's distance from DC. DC's are fine, as blotches show in flat parts. */
const LUMA: Curve = { at: [0, 1, 2, 3, 4.5, 6.5, 10], values: [2.87, 3.54, 4.68, 4.68, 5.03, 5.13, 5.22] };
const CHROMA_DISTANCES = [0, 1, 3, 7, 10];
/** `spread` is how much faster than luma's the steps grow with the level, and `worth` is as in a `Quantizer`. */
const CHROMA = {
  halved: { cb: [2.32, 3.46, 4.65, 5.48, 5.48], cr: [3.24, 3.86, 4.28, 5.7, 5.7], spread: 0.11, worth: 3.62 },
  whole: { cb: [3.47, 5.3, 6.14, 7.08, 7.08], cr: [4.27, 5.02, 6.05, 6.73, 6.73], spread: 0.22, worth: 3.92 },
};
const LUMA_WORTH = 5.95;
/** Luma's `spread` at DC, and at the far frequencies. */
const LUMA_SPREAD = { near: -0.085, far: 0.2 };
const FAR = 7;
/** Outside these levels, which the fit covered, all steps grow alike. */
const FITTED = { finest: -2, coarsest: 1 };
/** Far frequencies of luma are raised by this share, which gives back the contrast that dropped ones take. */
const LUMA_GAIN = 0.033;
/** Halving chroma, and a decoder's doubling of it, dull its frequencies. They are raised beforehand, by up to `most`. */
const SHARPENING = { strength: 0.029, knee: 8, most: 2 };
/** The level that scores about as libjpeg's tables do, by log2 of their percentage. */
const LEVELS: Curve = {
  at: [0, 1, 3, 4, 5.64, 6.64, 7.38, 9, 11.4],
  values: [-6.5, -4.1, -2.5, -1.68, -0.63, 0.05, 0.75, 2.3, 5.7],
};

function valueOn({ at, values }: Curve, position: number): number {
  const upper = clamp(at.findLastIndex((known) => known < position) + 1, 1, at.length - 1);
  const share = (position - at[upper - 1]) / (at[upper] - at[upper - 1]);
  return values[upper - 1] + share * (values[upper] - values[upper - 1]);
}

/** A value for each zigzag position, from its frequencies across and down. */
const byFrequency = (valueAt: (u: number, v: number) => number): number[] =>
  ZIGZAG.map((place) => valueAt(place >> 3, place & 7));

const farness = (u: number, v: number): number => Math.min(1, Math.hypot(u, v) / FAR);

function quantizerAt(percent: number, { h, v: tall, channels }: McuGrid): Quantizer {
  const level = valueOn(LEVELS, Math.log2(Math.max(percent, 1)));
  const fitted = clamp(level, FITTED.finest, FITTED.coarsest);
  const stepOf = (logarithm: number, spread: number): number =>
    clamp(Math.round(2 ** (logarithm + level + spread * fitted)), 1, 255);
  const luma = byFrequency((u, v) =>
    stepOf(valueOn(LUMA, Math.hypot(u, v)), LUMA_SPREAD.near + (LUMA_SPREAD.far - LUMA_SPREAD.near) * farness(u, v)),
  );
  // 4:2:2 lies midway between the two fits.
  const mixed = (pick: (fit: typeof CHROMA.whole) => number): number =>
    pick(CHROMA.whole) + ((pick(CHROMA.halved) - pick(CHROMA.whole)) * (h + tall - 2)) / 2;
  const chroma = (["cb", "cr"] as const).map((name) =>
    byFrequency((u, v) =>
      stepOf(
        mixed((fit) => valueOn({ at: CHROMA_DISTANCES, values: fit[name] }, Math.hypot(u, v))),
        mixed((fit) => fit.spread),
      ),
    ),
  );
  const lumaGains = byFrequency((u, v) => 1 + LUMA_GAIN * farness(u, v) * clamp(level - FITTED.finest + 1, 0, 1));
  const chromaGains = byFrequency((u, v) => {
    const squared = (u * (h - 1)) ** 2 + (v * (tall - 1)) ** 2;
    return Math.min(SHARPENING.most, 1 + (SHARPENING.strength * squared) / (1 + squared / SHARPENING.knee ** 2));
  });
  const tables = [luma, ...chroma];
  const chromaWorth = mixed((fit) => fit.worth);
  return {
    tables: tables.slice(0, channels),
    divisors: tables.map((steps, component) => steps.map((step, k) => step / (component ? chromaGains : lumaGains)[k])),
    worths: [LUMA_WORTH, chromaWorth, chromaWorth],
  };
}

/** Making one takes as long as a small thumbnail's trellis, and a server makes the same again and again. */
let last: { key: string; quantizer: Quantizer } | undefined;

/** For a file that looks about like one with `percent` of libjpeg's tables. */
export function tunedQuantizer(percent: number, grid: McuGrid): Quantizer {
  const key = `${percent} ${grid.h} ${grid.v} ${grid.channels}`;
  if (last?.key !== key) last = { key, quantizer: quantizerAt(percent, grid) };
  return last.quantizer;
}
