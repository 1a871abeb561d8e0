// The caller's side of a job that runs on another thread. The job that made the plan here stays open for its lease,
// and everything of the caller's is still used on the caller's thread.

import { Loans } from "../backends/threads/loans.ts";
import { copied } from "../backends/threads/parcel.ts";
import { type Hand, pool } from "../backends/threads/pool.ts";
import type { Job } from "../core/job.ts";
import { entriesForThreads } from "../core/optional.ts";
import { memoryBytes } from "../memory/need.ts";
import type { ByteSource } from "../types.ts";
import type { Belongings, Replay } from "./belongings.ts";
import type { Caller, JobThread, Order } from "./protocol.ts";

/** A job that has waited this long for its caller leaves its core to others. One of them may be what it waits for. */
const PATIENCE_MS = 20;

function callerFor(job: Job, hand: Hand, { kept }: Belongings, loans: Loans, fail: (error: unknown) => void): Caller {
  const failing = (error: unknown): never => {
    fail(error);
    throw error;
  };
  /** If the caller never answers, the process must be free to end, as it would be with the job here. */
  const waitFor = async <T>(answer: () => Promise<T>): Promise<T> => {
    const service = hand.link.service;
    const setWaiting = (isWaiting: boolean): void => {
      if (hand.link.service !== service) return;
      hand.thread.keepAlive(!isWaiting);
      pool.setWaiting(hand, isWaiting);
    };
    const timer = setTimeout(setWaiting, PATIENCE_MS, true);
    try {
      return await answer().catch(failing);
    } finally {
      clearTimeout(timer);
      setWaiting(false);
    }
  };
  return {
    progress(progress) {
      job.checkpoint(progress.stage, progress.fraction).catch(fail);
    },
    invoke: (id, args) =>
      waitFor(async () => void (await job.callOut(() => (kept[id] as (...args: unknown[]) => unknown)(...args)))),
    next: (id) =>
      waitFor(async () => {
        const replay = kept[id] as Replay;
        if (replay.isOfFrames) return copied(await job.callOut(() => replay.next()));
        const coming = replay.next();
        await job.account.fromSource(coming.then(({ value }) => value as Uint8Array | undefined));
        return copied(await coming);
      }),
    read: (id, offset, length) =>
      waitFor(async () => copied(await job.account.fromSource((kept[id] as ByteSource).read(offset, length)))),
    extend: (bytes) => waitFor(() => job.account.extend(bytes)),
    claim: (bytes) => job.account.tryToAdd(bytes),
    lend: (count, workMs) => loans.lend(count, workMs),
  };
}

/** `belongings` holds the operands and then the options. The thread is back in the pool when this settles. */
export async function runAway(job: Job, hand: Hand, name: string, belongings: Belongings): Promise<unknown> {
  const { signal, budget } = job.options;
  const { promise: failure, reject: fail } = Promise.withResolvers<never>();
  failure.catch(() => undefined);
  const loans = new Loans(fail, hand);
  hand.link.service = callerFor(job, hand, belongings, loans, fail);
  const abort = (): void => fail(signal?.reason);
  signal?.addEventListener("abort", abort);
  try {
    const [operands, options] = (await belongings.forTravel()) as [unknown[], object];
    job.requireLive();
    const order: Order = {
      name,
      entries: entriesForThreads(),
      operands,
      // Only the caller's thread opens the GPU.
      options: { ...options, backend: job.engine, limits: job.limits },
      reportedPlanCount: job.planCount,
      cores: pool.cores(),
      budget: budget && { bytes: budget.bytes, grantedBytes: memoryBytes(job.account.stated) - belongings.bytes },
    };
    const result = await Promise.race([failure, hand.linkAs<JobThread>().call("run", order)]);
    job.requireLive();
    return result;
  } finally {
    signal?.removeEventListener("abort", abort);
    hand.link.service = {};
    await Promise.all([pool.giveBack(hand), loans.giveBack()]);
  }
}
