// What the reruns of the five papers share.
import type { Backend, Grid } from "../../types.ts";

/** A cell that could not be measured here is undefined. */
export type Cell = string | number | undefined;

export interface Table {
  title: string;
  columns: string[];
  rows: Cell[][];
}

export interface Bench {
  /** The picture's luma, resized to one of the paper's sizes. */
  grey(width: number, height: number): Promise<Grid<Uint8Array>>;
  /** The median milliseconds of `work` on an engine. Nothing for a GPU that is absent or only software. */
  time(backend: Backend, work: (backend: Backend) => Promise<unknown>): Promise<number | undefined>;
  /** Whether shaders can run, if only in software. */
  hasAdapter: boolean;
}

export interface Paper {
  citation: string;
  /** The authors' machine, and how this run differs from theirs. */
  notes: string[];
  tables(bench: Bench): Promise<Table[]>;
}

export const ENGINES = ["reference", "simd", "webgpu"] as const;

export const ratioOf = (slow: number | undefined, fast: number | undefined): number | undefined =>
  slow && fast ? slow / fast : undefined;

/** One time for each of `ENGINES`. */
export async function timeAll(
  { time }: Bench,
  work: (backend: Backend) => Promise<unknown>,
): Promise<(number | undefined)[]> {
  const times = [];
  for (const engine of ENGINES) times.push(await time(engine, work));
  return times;
}
