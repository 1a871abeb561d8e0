// Finds the smallest file that has a SSIMULACRA 2 score. The search runs on the logarithms of a setting and of the points
// that a file lacks to 100, where the one is nearly a straight line of the other.
import { clamp } from "./bytes.ts";

/** A setting of a writer, on a scale of levels that coarsens as it rises. */
export interface Dial<Options> {
  finest: number;
  coarsest: number;
  /** About the level at which a photo scores `USUAL_SCORE`. */
  usual: number;
  optionsAt(level: number): Options;
}

const USUAL_SCORE = 76;
/** The points that a file lacks double for about this rise of the level. */
const LEVELS_PER_DOUBLING = 1.8;
/** A file that is no further above its target ends the search. */
const CLOSE_ENOUGH = 0.6;
/** One that is further above it is worth more attempts, and the variants. */
const TOO_FAR = 2;
/** It also counts as this much larger than it is, so that a close file of about its size wins. */
const TOO_FAR_WEIGHT = 1.05;
const LEAST_STRIDE = 0.05;
/** The search goes on past this many attempts only while nothing passes. Variants are a better use of time than the second. */
const MAX_ATTEMPTS = { usual: 7, tooFar: 12 };

/** A level is log2 of one more than libjpeg's percentage. */
export const QUALITY_DIAL: Dial<{ quality: number }> = {
  finest: 0,
  coarsest: Math.log2(1 + 5000),
  usual: 5.5,
  optionsAt(level) {
    const percent = 2 ** level - 1;
    return { quality: percent > 100 ? Math.max(1, 5000 / percent) : 100 - percent / 2 };
  },
};

export const COLORS_DIAL: Dial<{ colors: number }> = {
  finest: 0,
  coarsest: 7,
  usual: 1.5,
  optionsAt: (level) => ({ colors: Math.round(2 ** (8 - level)) }),
};

export interface Scored {
  file: Uint8Array;
  score: number;
}

interface Point {
  level: number;
  /** log2 of the points that it lacks over those aimed at. */
  excess: number;
}

const lackOf = (score: number): number => Math.log2(100.1 - score);

export const expectedLevel = ({ usual, finest, coarsest }: Dial<unknown>, score: number): number =>
  clamp(usual + LEVELS_PER_DOUBLING * (lackOf(score) - lackOf(USUAL_SCORE)), finest, coarsest);

export interface ScoreSearch {
  target: number;
  attempt(options: object): Promise<Scored>;
  /** Told of each file that is not returned. */
  discard(file: Uint8Array): void;
  /** Options that move the places where the score jumps, tried in turn while the best file is far above the target. */
  variants?: object[];
}

/** Between two attempts that enclose the target, or else onward from the last. */
function nextLevel(dial: Dial<object>, passed: Point | undefined, failed: Point | undefined, attempts: number): number {
  if (passed && failed) {
    // Where a setting moves in steps, a line through two of them misleads, so later attempts keep nearer the middle.
    const margin = Math.min(0.5, 0.05 * 2 ** (attempts - 1));
    return (
      passed.level +
      (failed.level - passed.level) * clamp(passed.excess / (passed.excess - failed.excess), margin, 1 - margin)
    );
  }
  const { level, excess } = (passed ?? failed) as Point;
  const stride = Math.max(Math.abs(excess) * LEVELS_PER_DOUBLING, LEAST_STRIDE) * 2 ** (attempts - 1);
  return clamp(level + (passed ? stride : -stride), dial.finest, dial.coarsest);
}

/** The smallest passing file of a few attempts, or where none passes the best. */
export async function fitToScore(
  dial: Dial<object>,
  { target, attempt, discard, variants = [] }: ScoreSearch,
): Promise<Scored> {
  const aim = Math.min(target + CLOSE_ENOUGH / 2, 100);
  const isTooFar = ({ score }: Scored): boolean => score > target + TOO_FAR;
  const costOf = (one: Scored): number => one.file.length * (isTooFar(one) ? TOO_FAR_WEIGHT : 1);
  const isBetter = (a: Scored, b: Scored): boolean =>
    Math.min(a.score, b.score) >= target ? costOf(a) < costOf(b) : a.score > b.score;
  let best: (Scored & { level: number }) | undefined;

  async function searchWith(variant: object, enough: number): Promise<void> {
    const tried = new Set<string>();
    let [passed, failed]: (Point | undefined)[] = [];
    for (let level = best?.level ?? expectedLevel(dial, aim); ; level = nextLevel(dial, passed, failed, tried.size)) {
      // A level near one end may round to that end's setting, though others lie between the two.
      if (passed && failed && tried.has(JSON.stringify(dial.optionsAt(level))))
        level = (passed.level + failed.level) / 2;
      const options = dial.optionsAt(level);
      // It has met the end of the dial, or two neighbouring whole numbers.
      if (tried.has(JSON.stringify(options))) return;
      tried.add(JSON.stringify(options));
      const made = { ...(await attempt({ ...variant, ...options })), level };
      const point = { level, excess: lackOf(made.score) - lackOf(aim) };
      if (made.score >= target) passed = point;
      else failed = point;
      const loser = !best || isBetter(made, best) ? best : made;
      if (loser !== made) best = made;
      if (loser) discard(loser.file);
      const { score } = best as Scored;
      const most = MAX_ATTEMPTS[isTooFar(best as Scored) && variants.length === 0 ? "tooFar" : "usual"];
      if (score >= target && (score <= target + enough || tried.size >= most)) return;
    }
  }

  await searchWith({}, CLOSE_ENOUGH);
  for (const variant of variants) {
    if (best && isTooFar(best) && best.level < dial.coarsest) await searchWith(variant, TOO_FAR);
  }
  return best as Scored;
}
