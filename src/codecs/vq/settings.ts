// Turns the caller's options into what the encoder does.

import type { Cost } from "../../backends/webgpu/choice.ts";
import type { Task } from "../../bwv/write.ts";
import { invalidOption } from "../../errors.ts";
import { type Codebook, DEFAULT_BLOCK_SIZE, DEFAULT_CODEWORDS, gridOf, wordCount } from "./blocks.ts";
import { readCodebook } from "./codebook-file.ts";
import { searchesFor } from "./lbg.ts";
import type { VqOptions } from "./options.ts";
import { searchCost, searchMs } from "./search.ts";

/** The index coder has 15 groups, and takes two steps for up to 16 words in each. */
const STAGE_CODEWORDS = 240;
/** From this lambda up, blocks of 8 beat blocks of 4 on photos. */
const LARGE_BLOCK_LAMBDA = 700;
const TRAINING_BLOCKS_PER_WORD = 160;
const MAX_TRAINING_SAMPLES = 2 ** 22;
/** For estimates of time: full stages in a plane, and attempts of a rate search. */
const USUAL = { stages: 2.5, attempts: 5 };

export interface Settings {
  /** The paper's quantiser: one stage, the nearest word for every block, and no regard for the rate. */
  plain: boolean;
  /** Undefined if lambda chooses. */
  side: number | undefined;
  means: boolean;
  /** What lambda is multiplied by for the step of the means. */
  meanShare: number;
  /** Of each stage, at most. */
  codewords: number;
  iterations: number;
  shared?: Codebook;
}

function requireAgreement(name: string, given: number | boolean | undefined, actual: number | boolean): void {
  if (given === undefined || given === actual) return;
  throw invalidOption(`${name} is ${given}, but the codebook was trained with ${actual}. Leave ${name} out.`);
}

export function settingsOf({ options }: Task<VqOptions & { meanShare?: number }>): Settings {
  const { blockSize, codewords, blockMeans, codebook, rateGiven, effort } = options;
  const shared = codebook && readCodebook(codebook);
  if (shared) {
    requireAgreement("blockSize", blockSize, shared.side);
    requireAgreement("blockMeans", blockMeans, shared.means);
    // Training gives fewer words than asked for where the pictures have no use for more.
    if ((codewords ?? Number.POSITIVE_INFINITY) < wordCount(shared))
      requireAgreement("codewords", codewords, wordCount(shared));
  }
  const plain = !rateGiven && (shared !== undefined || codewords !== undefined);
  return {
    plain,
    side: shared?.side ?? blockSize ?? (plain ? DEFAULT_BLOCK_SIZE : undefined),
    means: shared?.means ?? blockMeans ?? !plain,
    meanShare: options.meanShare ?? 1,
    codewords: codewords ?? (plain ? DEFAULT_CODEWORDS : STAGE_CODEWORDS * (effort >= 7 ? 4 : 1)),
    iterations: plain ? 8 + 4 * effort : 2 + Math.ceil(1.5 * effort),
    shared,
  };
}

export function sideFor({ side }: Settings, lambda: number): number {
  return side ?? (lambda >= LARGE_BLOCK_LAMBDA ? 8 : 4);
}

/** The most blocks to train on. */
export function trainingBlocks(codewords: number, side: number): number {
  return Math.min(Math.max(codewords, DEFAULT_CODEWORDS) * TRAINING_BLOCKS_PER_WORD, MAX_TRAINING_SAMPLES / side ** 2);
}

export function costOf(task: Task<VqOptions>, settings: Settings): Cost {
  const { plain, shared, iterations } = settings;
  const side = sideFor(settings, task.lambda);
  const words = Math.max(plain && shared ? 0 : settings.codewords, shared ? wordCount(shared) : 0);
  const passes = plain ? 1 : USUAL.stages * (task.options.targetBytes === undefined ? 1 : USUAL.attempts);
  const searches = plain && shared ? 0 : searchesFor(iterations);
  const counts = task.sizes.map((size) => gridOf(size, side).count);
  const compared = counts.reduce(
    (sum, count) => sum + count + searches * Math.min(count, trainingBlocks(words, side)),
    0,
  );
  const bytes = counts.reduce((sum, count) => sum + count * (side ** 2 + 2), 0);
  return searchCost(
    passes * searchMs(compared, words, side),
    passes * bytes,
    passes * counts.length * (1 + 4 * searches),
  );
}
