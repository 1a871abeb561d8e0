// What turns rows of some colour space into sRGB, for readers and for the pipeline.
import type { Job } from "../core/job.ts";
import type { Scope } from "../memory/arena.ts";
import type { Need } from "../memory/need.ts";
import type { Curve } from "./curves.ts";

/** Converts `pixels` pixels between two places on the heap. */
export type ConvertRow = (target: number, source: number, pixels: number) => void;

export interface Conversion {
  /** Its tables. The caller has the rows, and states the time. */
  need: Need;
  start(job: Job, scope: Scope): Promise<ConvertRow>;
}

const lastIndexOf = (depth: number): number => Math.min(65535, 16 * 2 ** depth - 1);

export const outputTableBytes = (depth: number): number => (lastIndexOf(depth) + 1) * Uint16Array.BYTES_PER_ELEMENT;

/** The samples of `output`, by the square root of its argument, which spends the entries where gamma curves are steep. */
export function outputTable(output: Curve, depth: number): { samples: Uint16Array; lastIndex: number } {
  const lastIndex = lastIndexOf(depth);
  const samples = new Uint16Array(lastIndex + 1);
  for (let index = 0; index <= lastIndex; index++)
    samples[index] = Math.round(output((index / lastIndex) ** 2) * (2 ** depth - 1));
  return { samples, lastIndex };
}
