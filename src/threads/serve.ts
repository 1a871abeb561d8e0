// What every thread of the pool runs: whole jobs for its parent, or parts for another job.

import { Link } from "../backends/threads/link.ts";
import { mapObjects } from "../backends/threads/parcel.ts";
import { pool } from "../backends/threads/pool.ts";
import type { Port } from "../backends/threads/port.ts";
import { heapStatus } from "../backends/wasm/heap.ts";
import { Job } from "../core/job.ts";
import { type LocalFile, PASSES_ON } from "../io/source.ts";
import { type Lease, MemoryBudget } from "../memory/budget.ts";
import { foreignBytes } from "../memory/foreign.ts";
import { memoryBytes, type Need } from "../memory/need.ts";
import { makeRoom } from "../memory/surplus.ts";
import type { CommonOptions } from "../options/schema.ts";
import type { ByteSource, Progress } from "../types.ts";
import { CALLS, type Work } from "./calls.ts";
import { help, takePartCount } from "./help.ts";
import type { Caller, Handle, JobThread, Order } from "./protocol.ts";

/** Progress within a stage is passed on this often. */
const PROGRESS_MS = 20;
/** What this thread's heaps may have left over from earlier jobs, while it works under a budget. */
const SURPLUS_BYTES = 4 * 2 ** 20;
const NOTHING = { heap: 0, held: 0, foreign: {} };

/** The caller's budget, seen from here. The caller holds the real lease, and ends the job if that is lost. */
class FarBudget extends MemoryBudget {
  private grantedBytes: number;

  constructor(
    private readonly caller: Link<Caller>,
    { bytes, grantedBytes }: NonNullable<Order["budget"]>,
  ) {
    super(bytes);
    this.grantedBytes = grantedBytes;
    makeRoom(NOTHING, grantedBytes + SURPLUS_BYTES);
  }

  override lease(): Lease {
    const growTo = async (need: Need | number): Promise<void> => {
      const bytes = typeof need === "number" ? need : memoryBytes(need);
      const missing = bytes - this.grantedBytes;
      if (missing <= 0) return;
      this.grantedBytes = bytes;
      await this.caller.call("extend", missing);
    };
    const nothing = (): undefined => undefined;
    // An outside codec cannot wait for the answer. If that is no, the caller ends the job.
    const tryToGrowTo = (need: Need): boolean => Boolean(growTo(need).catch(nothing));
    const unchecked = { mayGrowHeapTo: () => true, awaitSource: () => nothing, renew: nothing, requireHeld: nothing };
    return { growTo, advanceTo: growTo, tryToGrowTo, ...unchecked, release: nothing };
  }
}

/** Where the runtime has files. */
let openLocal: ((file: LocalFile) => ByteSource) | undefined;

function standIn(handle: Handle, caller: Link<Caller>): object {
  const { id } = handle;
  if (handle.handleOf === "function") return (...args: unknown[]) => caller.callWithCopies("invoke", id, args);
  if (handle.handleOf === "items")
    return {
      size: handle.size,
      [PASSES_ON]: true,
      [Symbol.asyncIterator]: () => ({ next: () => caller.call("next", id) }),
    };
  if (handle.file && openLocal) return openLocal(handle.file);
  const read = (offset: number, length: number): Promise<Uint8Array> => caller.call("read", id, offset, length);
  return { size: handle.size, version: handle.version, read };
}

function reporter(caller: Link<Caller>): (progress: Progress) => void {
  let last = { stage: "", fraction: 0 };
  let toldAt = 0;
  return (progress) => {
    const isNews = progress.stage !== last.stage && (toldAt === 0 || progress.fraction === 1);
    const isEnd = progress.fraction === 1 && last.fraction < 1;
    if (!isNews && !isEnd && performance.now() - toldAt < PROGRESS_MS) return;
    [last, toldAt] = [progress, performance.now()];
    caller.tell("progress", progress);
  };
}

async function run(order: Order, caller: Link<Caller>, signal: AbortSignal): Promise<unknown> {
  const [operands, given] = mapObjects([order.operands, order.options], (object) =>
    "handleOf" in object ? standIn(object as Handle, caller) : undefined,
  ) as [unknown[], CommonOptions];
  for (const entry of order.entries) await import(/* @vite-ignore */ entry);
  pool.cores = () => order.cores;
  const budget = order.budget && new FarBudget(caller, order.budget);
  let planCount = 0;
  const onPlan: CommonOptions["onPlan"] =
    given.onPlan && ((plan) => ++planCount > order.reportedPlanCount && given.onPlan?.(plan));
  const options = { ...given, signal, budget, onPlan, onProgress: reporter(caller) };
  await using job = new Job(options, {
    claim: (bytes) => caller.call("claim", bytes),
    lend: (count, workMs) => caller.call("lend", count, workMs),
  });
  return await (CALLS as Record<string, Work>)[order.name](job, options as never, ...(operands as never[]));
}

export function serve(port: Port, opener?: typeof openLocal): void {
  openLocal = opener;
  const caller = new Link<Caller>(port);
  let end = async (): Promise<unknown> => undefined;
  const service: JobThread = {
    ready: () => undefined,
    run(order) {
      const ending = new AbortController();
      const result = run(order, caller, ending.signal);
      end = () => {
        ending.abort();
        return result.catch(() => undefined);
      };
      return result;
    },
    help(channel) {
      end = help(channel);
    },
    async rest() {
      await end();
      end = async () => undefined;
      return { bytes: heapStatus().size + foreignBytes(), parts: takePartCount() };
    },
    shrink: () => makeRoom(NOTHING, 0),
  };
  caller.service = service;
}
