// What passes between a job's thread and its caller's.

import type { Lender } from "../backends/threads/loans.ts";
import type { Basics } from "../backends/threads/pool.ts";
import type { LocalFile } from "../io/source.ts";
import type { Progress } from "../types.ts";

/** Stands for something that stays with the caller, by its number. */
export type Handle =
  | { handleOf: "function"; id: number }
  | { handleOf: "items"; id: number; size?: number }
  | { handleOf: "ranges"; id: number; size: number; version?: string; file?: LocalFile };

export interface Order {
  /** A key of `CALLS`. */
  name: string;
  /** With a handle for whatever cannot travel. */
  operands: unknown[];
  options: object;
  /** The modules that switch on the caller's optional formats. */
  entries: string[];
  /** How many of its plans `onPlan` was told before the job moved. */
  reportedPlanCount: number;
  /** How many the caller's pool uses. */
  cores: number;
  /** The memory that the job has under its caller's budget, and that budget's size. */
  budget?: { grantedBytes: number; bytes: number };
}

export interface JobThread extends Basics {
  run(order: Order): Promise<unknown>;
}

export interface Caller extends Lender {
  progress(progress: Progress): void;
  invoke(id: number, args: unknown[]): Promise<void>;
  next(id: number): Promise<IteratorResult<unknown, undefined>>;
  read(id: number, offset: number, length: number): Promise<Uint8Array>;
  /** Waits until the job may hold `bytes` more. */
  extend(bytes: number): Promise<void>;
}
