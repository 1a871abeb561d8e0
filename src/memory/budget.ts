// One memory budget for jobs that run side by side, with a bounded queue.
// It is written for workerd, which kills a request that waits only on another request's promise, and may drop a
// cancelled request without running its `finally`. So each waiter polls on a timer of its own, and everything expires.
import { BlockwaveError, invalidOption } from "../errors.ts";
import { type Memory, memoryBytes, type Need, sumNeeds } from "./need.ts";
import { hasRoom, makeRoom } from "./surplus.ts";

export interface BudgetOptions {
  /** Jobs that may wait at once. Default 64. */
  maxWaiting?: number;
  /** How long a job waits before it is refused as `busy`. Default 10 s. */
  maxWaitMs?: number;
  /** How long a job may hold memory. Default 90 s. */
  leaseMs?: number;
  /** How long a job may wait for its source while others wait for its memory. Default 2 s. */
  stallMs?: number;
}

export interface Lease {
  /** Waits until the job may hold `need` in all. A number is JavaScript memory. */
  growTo(need: Need | number, signal?: AbortSignal): Promise<void>;
  /** The same, for a job that has no plan yet, and so will ask for more. Such jobs go one at a time, unless `mayShare`. */
  advanceTo(need: Need, signal?: AbortSignal, mayShare?: boolean): Promise<void>;
  /** Grows at once, or returns false. */
  tryToGrowTo(need: Need): boolean;
  /** Whether the WebAssembly heap may grow to `bytes`. Gaps between blocks can make that more than was reserved. */
  mayGrowHeapTo(bytes: number): boolean;
  /** Marks a wait for the source. Call the result when that ends, with the number of bytes that came. */
  awaitSource(): (bytes: number) => void;
  /** Starts the lease's time anew. */
  renew(): void;
  /** Throws once the lease has expired. */
  requireHeld(): void;
  release(): void;
}

interface Request {
  need: Need;
  /** Whether it will ask for more while it holds this. */
  isGrowing: boolean;
  mayShare?: boolean;
}

interface Holder extends Request {
  /** When it last got memory, as a count of admissions. */
  admission: number;
  expiresAt: number;
  sourceWaits: number;
  /** The time that it has waited for its source, less what the bytes that came excuse. */
  stalledMs: number;
  onExpiry(): void;
  /** Why it lost its memory. */
  loss?: string;
}

interface Waiter extends Request {
  since: number;
  /** The count of admissions when it came. */
  admission: number;
}

const POLL_MS = 10;
/** Room beyond the budget for the modules' own data, gaps between blocks, and heaps that are kept for the next job. */
const MARGIN_BYTES = 15 * 2 ** 20;
/** For this long, any job that fits may pass one that waits. After that, only those that leave room for it may. */
const PASSING_MS = 500;
/** Large jobs together leave this share of the budget to small ones, which take no more than that each. */
const SMALL_JOBS_SHARE = 1 / 16;
/** What growing jobs that may share hold between them, beside the first. */
const GROWERS_SHARE = 1 / 4;
/** A source that is slower than this is stalling. */
const MIN_SOURCE_BYTES_PER_MS = 16;
/** A longer gap between two looks at the clock means that the thread was busy, which is no source's fault. */
export const WATCH_MS = 250;

const busy = (cause: string): BlockwaveError => new BlockwaveError("busy", `${cause}. Try again shortly.`);
const holdsMemory = ({ need }: Holder): boolean => memoryBytes(need) > 0;
const totalOf = (parts: Request[]): Memory => sumNeeds(parts.map(({ need }) => need));

export class MemoryBudget {
  private readonly holders = new Set<Holder>();
  /** In order of arrival. */
  private readonly queue = new Map<Holder, Waiter>();
  private readonly options: Required<BudgetOptions>;
  private admissions = 0;
  private watchedAt = 0;

  constructor(
    readonly bytes: number,
    { maxWaiting = 64, maxWaitMs = 10_000, leaseMs = 90_000, stallMs = 2000 }: BudgetOptions = {},
  ) {
    if (!(bytes > 0 && maxWaiting >= 0 && maxWaitMs >= 0 && leaseMs > 0 && stallMs > 0))
      throw invalidOption("A memory budget's figures must be positive numbers.");
    this.options = { maxWaiting, maxWaitMs, leaseMs, stallMs };
  }

  /** What all heaps and the jobs' buffers stay within, idle heaps included. */
  get heapCeiling(): number {
    return this.bytes + MARGIN_BYTES;
  }

  get status(): { reservedBytes: number; waiting: number } {
    this.expire();
    return { reservedBytes: memoryBytes(totalOf([...this.holders])), waiting: this.queue.size };
  }

  /** The part of the reservations that lies in no heap. */
  get heldBytes(): number {
    return totalOf([...this.holders]).held;
  }

  /** `onExpiry` frees the job's memory if it is still held when the lease ends. */
  lease(onExpiry: () => void): Lease {
    const expiry = (): number => Date.now() + this.options.leaseMs;
    const holder: Holder = {
      need: {},
      isGrowing: false,
      admission: 0,
      expiresAt: expiry(),
      sourceWaits: 0,
      stalledMs: 0,
      onExpiry,
    };
    this.expire();
    this.holders.add(holder);
    const requireHeld = (): void => {
      if (holder.sourceWaits > 0) this.expire();
      if (!this.holders.has(holder)) throw busy(`${holder.loss ?? "This job ended"}, and its memory went to others`);
    };
    const grow = async (request: Request, signal?: AbortSignal): Promise<void> => {
      if (!this.admit(holder, request)) await this.wait(holder, request, signal);
      requireHeld();
    };
    return {
      growTo: (need, signal) =>
        grow({ need: typeof need === "number" ? { held: need } : need, isGrowing: false }, signal),
      advanceTo: (need, signal, mayShare) => grow({ need, isGrowing: true, mayShare }, signal),
      tryToGrowTo: (need) => this.admit(holder, { need, isGrowing: false }),
      mayGrowHeapTo: (heap) => {
        const grown = { ...totalOf([...this.holders]), heap };
        makeRoom(grown, this.heapCeiling);
        return memoryBytes(grown) <= this.heapCeiling;
      },
      awaitSource: () => {
        holder.sourceWaits++;
        return (bytes) => {
          holder.sourceWaits--;
          holder.stalledMs = Math.max(0, holder.stalledMs - bytes / MIN_SOURCE_BYTES_PER_MS);
        };
      },
      renew: () => {
        holder.expiresAt = expiry();
      },
      requireHeld,
      release: () => void this.holders.delete(holder),
    };
  }

  private expire(): void {
    const { leaseMs, maxWaitMs, stallMs } = this.options;
    const now = Date.now();
    const elapsedMs = Math.max(0, Math.min(WATCH_MS, now - this.watchedAt));
    this.watchedAt = now;
    for (const [holder, { since }] of this.queue) if (now > since + maxWaitMs + 2 * POLL_MS) this.queue.delete(holder);
    for (const holder of this.holders) {
      if (holder.sourceWaits > 0) holder.stalledMs += elapsedMs;
      const isInTheWay = holder.sourceWaits > 0 && this.queue.size > 0 && holdsMemory(holder);
      if (now > holder.expiresAt) holder.loss = `This job took longer than ${leaseMs} ms`;
      else if (isInTheWay && holder.stalledMs > stallMs) holder.loss = `This job's source stalled for ${stallMs} ms`;
      else continue;
      this.holders.delete(holder);
      holder.onExpiry();
    }
  }

  /** Gives `holder` what it asks for, if that fits and it is its turn. */
  private admit(holder: Holder, request: Request): boolean {
    this.expire();
    const others = [...this.holders].filter((other) => other !== holder && holdsMemory(other));
    const total = totalOf([...others, request]);
    const addedBytes = memoryBytes(total) - memoryBytes(totalOf([...others, holder]));
    if (addedBytes > 0) {
      const smallBytes = SMALL_JOBS_SHARE * this.bytes;
      // One that holds memory goes first, to free it sooner.
      const isNew = !holdsMemory(holder);
      const leavesRoom = isNew && others.length > 0 && addedBytes > smallBytes;
      if (memoryBytes(total) > this.bytes - (leavesRoom ? smallBytes : 0)) return false;
      // Where all the others wait too, a heap that is too large stays in use however long this one waits.
      if (!hasRoom(total, this.heapCeiling) && others.some((other) => !this.queue.has(other))) return false;
      if (request.isGrowing && !this.mayGrow(holder, request)) return false;
      if (isNew && !this.mayPass(holder, request)) return false;
      makeRoom(total, this.heapCeiling);
      if (isNew) holder.admission = ++this.admissions;
    }
    Object.assign(holder, { need: request.need, isGrowing: request.isGrowing, mayShare: request.mayShare });
    return true;
  }

  /** Jobs that hold memory while they ask for more could all end up waiting for each other, so they take turns. */
  private mayGrow(holder: Holder, request: Request): boolean {
    const growers = [...this.holders].filter(({ isGrowing }) => isGrowing).sort((a, b) => a.admission - b.admission);
    const [first = holder, ...later] = growers;
    if (!request.mayShare) return growers.every((other) => other === holder || other.mayShare);
    if (first === holder) return true;
    return memoryBytes(totalOf([...later.filter((other) => other !== holder), request])) <= GROWERS_SHARE * this.bytes;
  }

  private mayPass(holder: Holder, request: Request): boolean {
    const [[first, waiter] = []] = this.queue;
    if (!waiter || first === holder || Date.now() - waiter.since < PASSING_MS) return true;
    const passers = [...this.holders].filter((other) => other !== first && other.admission > waiter.admission);
    const together = totalOf([waiter, ...passers, request]);
    return memoryBytes(together) <= this.bytes && hasRoom(together, this.heapCeiling);
  }

  /** When every job that holds memory waits for more and none can have it, only giving up frees any. */
  private mustYield(holder: Holder): boolean {
    const holding = [...this.holders].filter(holdsMemory);
    if (!holding.includes(holder) || !holding.every((other) => this.queue.has(other))) return false;
    if (holding.some((other) => other.admission > holder.admission)) return false;
    return !holding.some((other) => other !== holder && this.admit(other, this.queue.get(other) as Waiter));
  }

  private async wait(holder: Holder, request: Request, signal?: AbortSignal): Promise<void> {
    if (this.queue.size >= this.options.maxWaiting) throw busy("Too many jobs are waiting for memory");
    const since = Date.now();
    this.queue.set(holder, { ...request, since, admission: this.admissions });
    try {
      do {
        if (this.mustYield(holder) || Date.now() >= since + this.options.maxWaitMs)
          throw busy("Other jobs hold the memory that this one needs");
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
        signal?.throwIfAborted();
      } while (this.holders.has(holder) && !this.admit(holder, request));
    } finally {
      this.queue.delete(holder);
    }
  }
}
