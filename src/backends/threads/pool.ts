// The threads of this process or page. Each loads the whole library and has a heap of its own. It runs one whole job
// at a time, or helps one job with its parts.

import { afterIdling, coreCount, spawnThread } from "#threads";
import { BlockwaveError, messageOf } from "../../errors.ts";
import { Link, type Service } from "./link.ts";
import type { Thread } from "./port.ts";

/** What every thread answers. src/threads/serve.ts has the rest. */
export interface Basics {
  /** Answered once its code is loaded. */
  ready(): void;
  /** Does parts of a job for whoever holds the other end of `port`. */
  help(port: MessagePort): void;
  /** Ends what it is doing. Returns the size of its heaps, and how many calls of parts it has answered. */
  rest(): Promise<{ bytes: number; parts: number }>;
  /** Drops its heaps. */
  shrink(): void;
}

/** An idle thread is stopped after this long, which gives its memory back. */
const IDLE_MS = 10_000;
/** A thread that has not come to rest by then is inside an outside codec, and is stopped. */
const REST_MS = 100;
/** The work that pays for starting helpers at all, and for each one. */
const START_MS = { first: 250, each: 40 };
/** Jobs that wait for their callers leave their cores to others, up to this many threads a core. */
const MOST_THREADS_PER_CORE = 4;

/** A job that has run this long shares its core with "short" and "isolated" jobs, instead of making them wait. */
const LONG_RUNNING_MS = 250;

/** "short" and "long" go by the estimate. An "isolated" job has none yet, and must not run on its caller's thread. */
export type JobKind = "short" | "long" | "isolated";

export class Hand {
  isLongRunning = false;
  longRunningTimer: ReturnType<typeof setTimeout> | undefined;
  /** Whether its job is waiting for the caller, and so needs no core. */
  isWaiting = false;
  state: "job" | "help" | "idle" = "idle";
  /** The size of its heaps when it last came to rest. */
  bytes = 0;
  isReady = false;
  /** Resolves to false if it could not start. */
  readonly started: Promise<boolean>;
  /** Told if it stops. */
  onLoss: ((error: Error) => void) | undefined;
  cancelIdling: (() => void) | undefined;
  readonly link: Link<Basics>;

  constructor(readonly thread: Thread) {
    this.link = new Link(thread);
    this.started = this.link.call("ready").then(
      () => (this.isReady = true),
      () => false,
    );
  }

  shrink(): void {
    this.bytes = 0;
    this.link.tell("shrink");
  }

  /** The link, for a caller that knows what else the thread answers. */
  linkAs<Far extends Service<Far>>(): Link<Far> {
    return this.link as unknown as Link<Far>;
  }
}

export class Pool {
  /** What threads have been given. Tests read it, since work done here instead would give the same results. */
  readonly counts = { started: 0, jobs: 0, parts: 0 };
  private readonly hands = new Set<Hand>();
  /** Jobs that wait for a core. */
  private readonly queue = new Map<(hand: Hand | undefined) => void, JobKind>();
  private cannotStart = false;
  /** The work that helpers could have shared since there was last no thread. */
  private offeredMs = 0;

  constructor(
    private readonly spawn: () => Thread,
    public cores: () => number,
  ) {}

  get isUsable(): boolean {
    return !this.cannotStart && this.cores() > 0;
  }

  get idle(): Hand[] {
    return [...this.hands].filter(({ state }) => state === "idle");
  }

  /** Waits for a core, and gives a thread that has started. Undefined if there is none to be had, or `signal` comes first. */
  async take(signal?: AbortSignal, kind: JobKind = "long"): Promise<Hand | undefined> {
    if (signal?.aborted) return undefined;
    const { promise, resolve } = Promise.withResolvers<Hand | undefined>();
    const cancel = (): unknown => this.queue.delete(resolve) && resolve(undefined);
    signal?.addEventListener("abort", cancel);
    this.queue.set(resolve, kind);
    this.serveQueue();
    const hand = await promise;
    signal?.removeEventListener("abort", cancel);
    if (!hand || !(await hand.started)) return undefined;
    hand.longRunningTimer = setTimeout(() => {
      hand.isLongRunning = true;
      this.serveQueue();
    }, LONG_RUNNING_MS);
    this.counts.jobs++;
    return hand;
  }

  /** Up to `count` threads for the cores that no job needs. The borrower's own core is one. */
  async lend(count: number, workMs: number, borrower?: Hand): Promise<Hand[]> {
    this.offeredMs += workMs;
    const earned = this.offeredMs < START_MS.first ? 0 : Math.floor(this.offeredMs / START_MS.each);
    const mayStart = Math.max(0, earned - this.hands.size);
    const others = this.working.filter((hand) => hand !== borrower).length + this.queue.size;
    const wanted = Math.min(count, this.cores() - others, this.idle.length + mayStart);
    const lent = Array.from({ length: Math.max(0, wanted) }, () => this.claim("help") ?? []).flat();
    const started = await Promise.all(lent.map(({ started }) => started));
    return lent.filter((_, index) => started[index]);
  }

  setWaiting(hand: Hand, isWaiting: boolean): void {
    hand.isWaiting = isWaiting;
    if (isWaiting) this.serveQueue();
  }

  /** Takes a thread back. Its job's memory is free when this resolves. */
  async giveBack(hand: Hand): Promise<void> {
    hand.onLoss = undefined;
    clearTimeout(hand.longRunningTimer);
    if (!this.hands.has(hand)) return;
    hand.thread.keepAlive(true);
    const timer = setTimeout(() => this.stop(hand), REST_MS);
    const rest = await hand.link.call("rest").catch(() => undefined);
    clearTimeout(timer);
    if (!rest || !this.hands.has(hand)) return void (await this.stop(hand));
    Object.assign(hand, { state: "idle", isWaiting: false, isLongRunning: false, bytes: rest.bytes });
    this.counts.parts += rest.parts;
    hand.link.service = {};
    hand.thread.keepAlive(false);
    hand.cancelIdling = afterIdling(IDLE_MS, () => this.stop(hand));
    this.serveQueue();
  }

  async stop(hand: Hand, cause: unknown = "it was stopped"): Promise<void> {
    if (this.hands.delete(hand)) {
      const error = new BlockwaveError(
        "internal",
        `A thread of this job ended: ${messageOf(cause)}. Try again, or with threads: 1.`,
      );
      if (this.hands.size === 0) this.offeredMs = 0;
      hand.cancelIdling?.();
      hand.link.close(error);
      hand.onLoss?.(error);
      this.serveQueue();
    }
    await hand.thread.stop();
  }

  /** Stops the idle threads. The others finish their jobs first. */
  async close(): Promise<void> {
    this.cannotStart = false;
    this.offeredMs = 0;
    await Promise.all(this.idle.map((hand) => this.stop(hand)));
  }

  private get working(): Hand[] {
    return [...this.hands].filter(({ state, isWaiting }) => state !== "idle" && !isWaiting);
  }

  /** Helpers do not hold a new job up: the system shares the cores between them. */
  private serveQueue(): void {
    const coreCount = Math.max(1, this.cores());
    for (const [resolve, kind] of this.queue) {
      const running = this.working.filter(({ state }) => state === "job");
      if (running.filter(({ isLongRunning }) => !isLongRunning).length >= coreCount) return;
      if (kind === "long" && running.length >= coreCount) continue;
      const hand = this.claim("job");
      if (!hand && kind === "isolated" && this.isUsable) continue;
      this.queue.delete(resolve);
      resolve(hand);
    }
  }

  private claim(state: "job" | "help"): Hand | undefined {
    const hand = this.idle[0] ?? this.start();
    if (!hand) return undefined;
    hand.state = state;
    hand.cancelIdling?.();
    hand.thread.keepAlive(true);
    return hand;
  }

  /** Where threads cannot be started, as under a strict content security policy, all work stays with its caller. */
  private start(): Hand | undefined {
    if (this.cannotStart || this.hands.size >= MOST_THREADS_PER_CORE * this.cores()) return undefined;
    try {
      const hand = new Hand(this.spawn());
      hand.thread.onFailure((cause) => {
        this.cannotStart ||= !hand.isReady;
        this.stop(hand, cause);
      });
      this.hands.add(hand);
      this.counts.started++;
      return hand;
    } catch {
      this.cannotStart = true;
      return undefined;
    }
  }
}

export const pool = new Pool(spawnThread, coreCount);
