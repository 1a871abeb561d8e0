// Finds the finest setting of an encoder whose file fits a size. A setting is any positive number that coarsens as it
// rises, such as a step or a Lagrange multiplier. The search runs on logarithmic axes, where sizes are nearly straight.
import { targetTooSmall } from "../errors.ts";
import { clamp } from "./bytes.ts";

/** libjpeg's percentage of its tables for a quality, which other formats follow too. */
export function percentOf(quality: number): number {
  return quality < 50 ? Math.floor(5000 / quality) : 200 - 2 * quality;
}

/** Levels are log2 of the setting. */
export interface RateModel {
  finest: number;
  coarsest: number;
  /** Files of photos halve for about this rise of the level. */
  octavesPerHalving: number;
  /** A file of this share of its target ends the search. */
  closeEnough: number;
  /** The search goes on past this many attempts only while nothing fits. */
  maxAttempts: number;
}

/** What an attempt makes is a file, or anything else that has a length in bytes. */
export interface RateSearch<File> {
  label: string;
  targetBytes: number;
  /** How many of those are taken already, by other parts of the file. */
  spent?: number;
  first: number;
  attempt(setting: number, attemptsMade: number): Promise<File>;
  /** Told of each file that is not returned. */
  discard?(file: File): void;
}

interface Point {
  level: number;
  /** log2 of the size over the size aimed at. */
  excess: number;
}

/** Between two attempts that enclose the target, along the line through them; otherwise onward from the only one. */
function nextLevel(model: RateModel, over: Point | undefined, under: Point | undefined, attempts: number): number {
  if (over && under)
    return over.level + (under.level - over.level) * clamp(over.excess / (over.excess - under.excess), 0.1, 0.9);
  const { level, excess } = (over ?? under) as Point;
  const stride = Math.max(Math.abs(excess) * model.octavesPerHalving, 0.02) * 2 ** (attempts - 1);
  return clamp(level + Math.sign(excess) * stride, model.finest, model.coarsest);
}

/** The largest fitting file of a few attempts. Throws `targetTooSmall` if the coarsest file is too large. */
export async function fitToSize<File extends { length: number }>(
  model: RateModel,
  { label, targetBytes: allBytes, spent = 0, first, attempt, discard }: RateSearch<File>,
): Promise<File> {
  const targetBytes = allBytes - spent;
  const aim = Math.max(1, (targetBytes * (1 + model.closeEnough)) / 2);
  let best: File | undefined;
  let over: Point | undefined;
  let under: Point | undefined;
  let smallest = Number.POSITIVE_INFINITY;
  for (let attempts = 1, level = Math.log2(first); ; level = nextLevel(model, over, under, attempts++)) {
    const file = await attempt(2 ** level, attempts - 1);
    const point = { level, excess: Math.log2(file.length / aim) };
    const fits = file.length <= targetBytes;
    smallest = Math.min(smallest, file.length);
    if (fits) under = point;
    else over = point;
    const loser = fits && file.length > (best?.length ?? 0) ? best : file;
    if (loser !== file) best = file;
    if (loser) discard?.(loser);
    if (
      best &&
      (best.length >= model.closeEnough * targetBytes ||
        attempts >= model.maxAttempts ||
        (fits && level <= model.finest))
    )
      return best;
    if (!best && level >= model.coarsest) throw targetTooSmall(label, allBytes, spent + smallest);
  }
}

/** For an encoder whose quality is a whole number from 0 to 100: the file of the highest that fits, by bisection. */
export async function fitQuality(
  label: string,
  targetBytes: number,
  encodeAt: (quality: number) => Promise<Uint8Array>,
): Promise<Uint8Array> {
  let best: Uint8Array | undefined;
  let smallest = 0;
  for (let [low, high] = [0, 100]; low <= high;) {
    const quality = (low + high) >> 1;
    const file = await encodeAt(quality);
    if (file.length <= targetBytes) [best, low] = [file, quality + 1];
    else [smallest, high] = [file.length, quality - 1];
  }
  if (!best) throw targetTooSmall(label, targetBytes, smallest);
  return best;
}
