// Rate control. A method codes at a `lambda`: the squared error that it will pay to save one bit.
import { clamp } from "../core/bytes.ts";
import { fitToSize } from "../core/rate.ts";

/** Of log2(lambda). At the finest no method drops anything worth having; at the coarsest little is left. */
const FINEST = -2;
const COARSEST = 20;
/** Files of photos halve for about this rise of log2(lambda). */
const OCTAVES_PER_HALVING = 2.2;
/** A file this close under its target ends the search. */
const CLOSE_ENOUGH = 0.99;
/** The search goes on past this many attempts only while nothing fits. */
export const MAX_ATTEMPTS = 9;

/** Follows libjpeg's scaling of its tables, and gives about the PSNR of a JPEG of that quality. */
export function lambdaForQuality(quality: number): number {
  const percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
  return 2 ** FINEST + 0.9 * percent;
}

/** Where a search for this many bits a pixel starts. */
export function lambdaForBpp(bpp: number): number {
  return 2 ** clamp(6 - OCTAVES_PER_HALVING * Math.log2(bpp), FINEST, COARSEST);
}

/** The largest file of at most `targetBytes` that `attempt` makes in a few tries. */
export function searchRate(
  label: string,
  targetBytes: number,
  firstLambda: number,
  attempt: (lambda: number, attemptsMade: number) => Promise<Uint8Array>,
): Promise<Uint8Array> {
  const model = {
    finest: FINEST,
    coarsest: COARSEST,
    octavesPerHalving: OCTAVES_PER_HALVING,
    closeEnough: CLOSE_ENOUGH,
    maxAttempts: MAX_ATTEMPTS,
  };
  return fitToSize(model, { label, targetBytes, first: firstLambda, attempt });
}
