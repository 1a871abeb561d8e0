// Chooses each call's thread. Every job starts on its caller's, where it reads the header and makes its plan, so a bad
// file or a small job never starts a thread. One that is long, or has company, then starts again on a thread of the pool.

import { type Hand, type JobKind, pool } from "../backends/threads/pool.ts";
import { waitInLine } from "../backends/threads/turns.ts";
import { type Job, runJob } from "../core/job.ts";
import { isOnOtherThreads } from "../core/optional.ts";
import { memoryBytes, type Need } from "../memory/need.ts";
import type { CommonOptions } from "../options/groups/common.ts";
import { runAway } from "./away.ts";
import { Belongings } from "./belongings.ts";
import { CALLS, type Work } from "./calls.ts";

/** The stated times from which a job moves. A shorter one gives way to the event loop every few milliseconds instead. */
const MOVES_FROM_MS = {
  alone: 400,
  /** Even if copying its pixels there adds much to the time that it takes on all cores. */
  always: 1000,
  /** An outside codec cannot be interrupted. */
  foreign: 40,
  /** Of all the jobs at hand, where a thread must be started, and of this one in any case. */
  together: 150,
  each: 1,
};
/** A copy is worth making for a job that takes this long on all cores. */
const SHARED_MS_PER_COPIED_BYTE = 3e-6;
/** A larger copy, such as that of a raw clip, is made only where it pays. */
const MOST_UNPAID_BYTES = 128 * 2 ** 20;
/** Further calls read their headers one a turn of the event loop. */
const MOST_PLANS_AT_ONCE = 4;

let jobsAtHand = 0;
/** The time of the jobs that have had company since there was last none at hand. */
let crowdedMs = 0;
let movesLoneJobs = true;

/** For a program that has nothing else for its event loop to do, and would only wait for a thread to start. */
export function keepLoneJobsHere(isKept = true): void {
  movesLoneJobs = !isKept;
}

const usesThirdParty = (need: Need): boolean => Object.keys(need.foreign ?? {}).length > 0;
const isLongJob = (job: Job, need: Need): boolean =>
  job.timeOf(need) >= (usesThirdParty(need) ? MOVES_FROM_MS.foreign : MOVES_FROM_MS.alone);

function shouldMove(job: Job, need: Need, copiedBytes: number): boolean {
  const [ms, isForeign, isLong] = [job.timeOf(need), usesThirdParty(need), isLongJob(job, need)];
  if (job.usesGpu || job.staysHere) return false;
  // A timeout can stop third-party code only on a pool thread, which takes precedence over `threads: 1`.
  if (isForeign && isLong && job.options.timeoutMs !== undefined) return true;
  if (job.options.threads === 1) return false;
  const paysForCopy =
    isForeign ||
    (ms >= MOVES_FROM_MS.always && copiedBytes <= MOST_UNPAID_BYTES) ||
    ms / pool.cores() >= copiedBytes * SHARED_MS_PER_COPIED_BYTE;
  if (jobsAtHand === 1) return movesLoneJobs && isLong && paysForCopy;
  crowdedMs += ms;
  const paysForThreads = pool.idle.length > 0 || crowdedMs + ms * (jobsAtHand - 1) >= MOVES_FROM_MS.together;
  return isLong || (ms >= MOVES_FROM_MS.each && paysForThreads);
}

/** Unwinds a job's first attempt. */
class Move extends Error {}

async function runAnywhere(job: Job, name: string, operands: unknown[], options: CommonOptions): Promise<unknown> {
  const { signal: _, budget: __, onProgress: ___, ...portable } = options;
  const belongings = new Belongings([operands, portable]);
  const [ownOperands, ownOptions] = belongings.values as [never[], object];
  const { replays } = belongings;
  let hand: Hand | undefined;
  let canRewind = true;
  const tryToMove = async (need: Need, kind: JobKind): Promise<void> => {
    // Each thread has outside codecs' heaps of its own, so under a budget they add up like any other memory.
    const away = { held: memoryBytes(need) + belongings.bytes };
    const isPortable = belongings.canTravel && Object.keys(need.foreign ?? {}).every(isOnOtherThreads);
    if (!canRewind || !isPortable || !job.account.fits(away)) return;
    await job.account.reserve(away);
    hand = await pool.take(job.options.signal, kind);
    if (!hand) return job.requireLive();
    for (const replay of replays) replay.settle(true);
    throw new Move();
  };
  if (options.threads !== 1 || options.timeoutMs !== undefined)
    job.moveToThread = (need) => tryToMove(need, "isolated");
  job.pinToThread = () => {
    for (const replay of replays) replay.settle(false);
    canRewind = replays.length === 0;
  };
  job.beforeStart = async (need) => {
    if (shouldMove(job, need, belongings.bytes)) await tryToMove(need, isLongJob(job, need) ? "long" : "short");
    job.pinToThread?.();
    job.requireLive();
  };
  try {
    if (jobsAtHand > MOST_PLANS_AT_ONCE) await waitInLine();
    try {
      return await (CALLS as Record<string, Work>)[name](job, { ...options, ...ownOptions } as never, ...ownOperands);
    } catch (error) {
      if (!hand) throw error;
    }
    job.dropWork();
    return await runAway(job, hand, name, belongings);
  } finally {
    for (const replay of replays) replay.close();
  }
}

type Operands<Call> = Call extends (job: Job, options: never, ...operands: infer Rest) => unknown ? Rest : never;

/** Runs one of `CALLS` as a job, with checked options. */
export function call<Name extends keyof typeof CALLS>(
  name: Name,
  options: Parameters<(typeof CALLS)[Name]>[1],
  ...operands: Operands<(typeof CALLS)[Name]>
): ReturnType<(typeof CALLS)[Name]> {
  const { threads, backend, timeoutMs } = options as CommonOptions;
  const staysHere = (threads === 1 && timeoutMs === undefined) || backend === "webgpu" || !pool.isUsable;
  return runJob(options, async (job) => {
    if (staysHere) return (CALLS[name] as Work)(job, options as never, ...(operands as unknown[] as never[]));
    if (jobsAtHand++ === 0) crowdedMs = 0;
    return runAnywhere(job, name, operands, options).finally(() => jobsAtHand--);
  }) as ReturnType<(typeof CALLS)[Name]>;
}
