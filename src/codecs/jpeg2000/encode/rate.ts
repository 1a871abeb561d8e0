// From a quality or a size to the pieces of a codestream.
// An HT block has one pass, so its size is set by the quantiser's step alone, which a search finds. T.800 blocks are coded
// a little finer than that step and then cut.
import { clamp } from "../../../core/bytes.ts";
import { areaOf } from "../box.ts";
import type { Shortcut } from "./band-encoder.ts";
import type { Coded, Encoder } from "./encoder.ts";
import { codestream } from "./file.ts";
import type { Chain } from "./packets.ts";
import { isCut } from "./setup.ts";
import { Truncation } from "./truncation.ts";

/** At this step every coefficient is zero. */
export const COARSEST_STEP = 2 ** 14;
/** A quarter of a sample's unit, where rounding gives nearly every sample back. */
export const finestStep = (depth: number): number => 2 ** -(depth + 2);

/** T.800 blocks get this part of HT's step. Cuts then fall near the end of a bit-plane, where they cost least. */
export const FINER = 0.4;
/** In squared steps of HT a byte: the slope to cut at for the same error, and that below which coding stops. */
const CUT_SLOPE = 1.7;
const LEAST_SLOPE = 0.7;

/** How steeply size falls with the step on photographs, in logarithms, and the step that gives 1 bit a sample. */
const USUAL_EXPONENT = 0.9;
const STEP_AT_ONE_BIT = 3 / 256;
const MAX_TRIALS = 14;
/** How far below the target a search may stop, at efforts 0 to 9. */
const TOLERANCES = [0.05, 0.03, 0.02, 0.01, 0.005, 0.004, 0.003, 0.002, 0.001, 0.0005];
/** For the T.800 coder the step need only be about right. */
const ROUGH_TOLERANCE = 0.25;
const MAX_FITTINGS = 6;
/** Of the blocks' bytes in a file, the part that must gain at least LEAST_SLOPE. */
const LEAST_STEEP_SHARE = 0.9;

/** The most that one run keeps, for a codestream of `target` bytes in a picture of `blocks` blocks. */
export function keepBytesFor(target: number, blocks: number, highThroughput: boolean): number {
  return highThroughput ? target + 12 * blocks : 4 * target + 700 * blocks;
}

/** Narrows down the step by secants on logarithms, within a bracket once there is one. */
class StepSearch {
  step: number;
  private over: [step: number, size: number] | undefined;
  private under: [step: number, size: number] | undefined;
  private last: [step: number, size: number] | undefined;
  private readonly finest: number;

  constructor(
    private readonly aim: number,
    { setup }: Encoder,
  ) {
    const { picture, components } = setup.canvas;
    const samples = components.reduce((sum, { dx, dy }) => sum + areaOf(picture) / (dx * dy), 0);
    this.finest = finestStep(Math.max(...components.map(({ depth }) => depth)));
    this.step = clamp(STEP_AT_ONE_BIT * (samples / 8 / aim) ** USUAL_EXPONENT, this.finest, COARSEST_STEP);
  }

  /** Takes the size at `step` and moves on. False if there is no other step to try. */
  learn(size: number): boolean {
    const { step, last, aim } = this;
    this.last = [step, size];
    if (size > aim) this.over = this.last;
    else this.under = this.last;
    const measured = last ? Math.log(last[1] / size) / Math.log(step / last[0]) : USUAL_EXPONENT;
    let next = step * (size / aim) ** (1 / clamp(measured, 0.05, 3));
    const [low, high] = [this.over?.[0], this.under?.[0]];
    if (low && high && !(next > low && next < high)) next = Math.sqrt(low * high);
    this.step = clamp(clamp(next, step / 64, step * 64), this.finest, COARSEST_STEP);
    return Math.abs(this.step / step - 1) > 1e-5;
  }
}

const piecesOf = (encoder: Encoder, { tiles, finished }: Coded): Chain => codestream(encoder.setup, tiles, finished);

/** The largest that fits, or else the smallest. */
async function searchHt(encoder: Encoder, target: number, blocks: number, effort: number): Promise<Chain> {
  const tolerance = TOLERANCES[effort];
  const search = new StepSearch(target * (1 - tolerance / 2), encoder);
  let best: { coded: Coded; pieces: Chain } | undefined;
  for (let trial = 0; trial < MAX_TRIALS; trial++) {
    const coded = await encoder.run(
      { highThroughput: true, step: search.step, keepBytes: keepBytesFor(target, blocks, true) },
      true,
    );
    const pieces = piecesOf(encoder, coded);
    const isBetter = pieces.length <= target && pieces.length > (best?.pieces.length ?? 0);
    (isBetter ? best?.coded : coded)?.pass.store.release();
    if (isBetter) best = { coded, pieces };
    if ((best && best.pieces.length >= target * (1 - tolerance)) || !search.learn(pieces.length)) break;
  }
  return best?.pieces ?? piecesOf(encoder, await encoder.run({ highThroughput: true, step: COARSEST_STEP }));
}

/** The step at which HT blocks would have about `target` bytes. */
async function roughStep(encoder: Encoder, target: number): Promise<number> {
  const search = new StepSearch(target, encoder);
  for (let trial = 0; trial < MAX_TRIALS; trial++) {
    const { length } = piecesOf(
      encoder,
      await encoder.run({ highThroughput: true, step: search.step, keepBytes: -1 }, true),
    );
    if (!search.learn(length) || Math.abs(Math.log(length / target)) < ROUGH_TOLERANCE) break;
  }
  return search.step;
}

/** Packet headers depend on the cuts, so the budget for the blocks is corrected until the whole fits closely. */
function cutToFit(encoder: Encoder, coded: Coded, truncation: Truncation, target: number): Chain {
  let best: Chain | undefined;
  for (let [round, budget] = [1, target]; ; round++) {
    truncation.apply(Math.max(budget, 0));
    const pieces = piecesOf(encoder, coded);
    const spare = target - pieces.length;
    if (spare >= 0 && pieces.length >= (best?.length ?? 0)) best = pieces;
    const isClose = spare >= 0 && (spare <= target / 4096 || budget >= truncation.total);
    if (best && (isClose || round >= MAX_FITTINGS)) return best;
    if (spare < 0 && budget <= 0) return pieces;
    budget = Math.min(budget, truncation.total) + spare * 2 ** Math.max(0, round - MAX_FITTINGS);
  }
}

/** Whether blocks coded at `step` had enough good passes to choose from. If not, a finer step makes a better file. */
function hadChoice(truncation: Truncation, pieces: Chain, target: number, step: number): boolean {
  const isFull = pieces.length >= 0.99 * target || truncation.total > pieces.length;
  const blockBytes = pieces.length - pieces.headerBytes;
  return isFull && truncation.bytesAbove(LEAST_SLOPE * (step / FINER) ** 2) >= LEAST_STEEP_SHARE * blockBytes;
}

async function searchArithmetic(encoder: Encoder, target: number, blocks: number): Promise<Chain> {
  const finest = finestStep(Math.max(...encoder.setup.canvas.components.map(({ depth }) => depth)));
  const keepBytes = keepBytesFor(target, blocks, false);
  let step = FINER * (await roughStep(encoder, target));
  for (let wasTooFine = false; ;) {
    const coded = await encoder.run({ highThroughput: false, step, keepBytes, leastGain: LEAST_SLOPE / FINER ** 2 });
    const truncation = coded.pass.isWhole ? new Truncation(encoder.setup, coded.tiles) : undefined;
    const pieces = truncation && cutToFit(encoder, coded, truncation, target);
    if (pieces && (hadChoice(truncation, pieces, target, step) || step <= finest || wasTooFine)) return pieces;
    coded.pass.store.release();
    wasTooFine ||= !pieces;
    step *= pieces ? 0.5 : 2;
  }
}

/** Makes the file. The ranges of `pieces` lie in `bytes`, or else on the heap. */
export type Finish = (pieces: Chain, bytes?: Uint8Array) => Uint8Array;

export interface Rate {
  /** For the codestream alone. It overrides `step`. */
  target: number | undefined;
  /** As for `styleFor`. */
  step: number;
  effort: number;
  /** An upper bound on the picture's code-blocks. */
  blocks: number;
}

/** Returns the pieces, or the file if the GPU had all its bytes in one place and `finish` has made it from those. */
export async function encodeAtRate(encoder: Encoder, rate: Rate, finish: Finish): Promise<Chain | Uint8Array> {
  const { canvas } = encoder.setup;
  const { target, step, effort, blocks } = rate;
  if (target !== undefined) {
    const least = Math.max(target, 1);
    return canvas.highThroughput ? searchHt(encoder, least, blocks, effort) : searchArithmetic(encoder, least, blocks);
  }
  if (!canvas.highThroughput) return cutAtSlope(encoder, step);
  const shortcut: Shortcut = (tiles) => {
    const pieces = codestream(encoder.setup, tiles);
    return (bytes) => finish(pieces, bytes);
  };
  const coded = await encoder.run({ highThroughput: true, step, shortcut });
  if (coded.pass.file) return coded.pass.file;
  await encoder.job.checkpoint("encode", coded.pass.progress.to);
  const pieces = piecesOf(encoder, coded);
  await encoder.job.checkpoint("encode", coded.pass.progress.to);
  return pieces;
}

async function cutAtSlope(encoder: Encoder, step: number): Promise<Chain> {
  const { coding } = encoder.setup;
  const coded = await encoder.run({
    highThroughput: false,
    step: FINER * step,
    leastGain: coding.reversible ? 0 : LEAST_SLOPE / FINER ** 2,
  });
  if (isCut(encoder.setup)) {
    const truncation = new Truncation(encoder.setup, coded.tiles);
    truncation.apply(coding.reversible ? truncation.total : truncation.bytesAbove(CUT_SLOPE * step ** 2));
  }
  return piecesOf(encoder, coded);
}
