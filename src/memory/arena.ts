import { allocate, bytesOf, footprint, heapUsers, release, view } from "../backends/wasm/heap.ts";

/** What an arena is held to. */
export interface Allowance {
  bytes: number;
  /** The error for a job that would hold more. */
  refuse(bytes: number): Error;
  mayGrowHeapTo(bytes: number): boolean;
}

const UNLIMITED: Allowance = {
  bytes: Number.POSITIVE_INFINITY,
  refuse: () => new RangeError(),
  mayGrowHeapTo: () => true,
};

/** One job's memory: its heap blocks and a count of its JavaScript buffers, held to one limit and released whole. */
export class Arena {
  /** Address to footprint. */
  readonly blocks = new Map<number, number>();
  /** The most that it has had in all, and of that on the heap. */
  peak = 0;
  heapPeak = 0;
  private used = 0;
  private heapUsed = 0;
  private isClosed = false;

  constructor(private readonly allowance = UNLIMITED) {}

  /** Keeps the heap from being replaced until `close`. */
  enter(): void {
    if (this.isClosed) throw new RangeError("this job's memory is gone");
    heapUsers.add(this);
  }

  /** Zeroed, aligned to 64 bytes, and followed by `SLACK_BYTES` that may be read or scribbled on. */
  alloc(bytes: number): number {
    if (!(bytes >= 0)) throw new RangeError(`cannot allocate ${bytes} bytes`);
    const size = footprint(bytes);
    this.enter();
    this.hold(size);
    const address = allocate(size, this.allowance.mayGrowHeapTo);
    this.blocks.set(address, size);
    this.heapUsed += size;
    this.heapPeak = Math.max(this.heapPeak, this.heapUsed);
    return address;
  }

  /** Allocates a copy of `data`, which must not be a view of the heap. */
  put(data: ArrayBufferView): number {
    const address = this.alloc(data.byteLength);
    view.u8(address, data.byteLength).set(bytesOf(data));
    return address;
  }

  /** Copies heap bytes out to a buffer that counts against the limit. */
  take(address: number, bytes: number): Uint8Array<ArrayBuffer> {
    this.hold(bytes);
    return view.u8(address, bytes).slice();
  }

  free(address: number): void {
    if (this.isClosed) return;
    const size = this.blocks.get(address);
    if (size === undefined) throw new RangeError(`no block starts at ${address}`);
    this.blocks.delete(address);
    this.used -= size;
    this.heapUsed -= size;
    release(address, size);
  }

  /** Counts a JavaScript buffer before it is made. A negative count gives the bytes back. */
  hold(bytes: number): void {
    if (this.used + bytes > this.allowance.bytes) throw this.allowance.refuse(this.used + bytes);
    this.used += bytes;
    this.peak = Math.max(this.peak, this.used);
  }

  scope(): Scope {
    return new Scope(this);
  }

  /** Gives back all that `work` allocates and holds, for code that knows of no scope. */
  async briefly<T>(work: () => Promise<T>): Promise<T> {
    const [before, held] = [new Set(this.blocks.keys()), this.used - this.heapUsed];
    const result = await work();
    for (const address of this.blocks.keys()) if (!before.has(address)) this.free(address);
    this.used = this.heapUsed + held;
    return result;
  }

  releaseAll(): void {
    for (const address of this.blocks.keys()) this.free(address);
  }

  /** Releases everything, for good. */
  close(): void {
    this.releaseAll();
    this.isClosed = true;
    heapUsers.delete(this);
  }
}

/** Blocks and counted JavaScript bytes with a shorter life than the job's. It can be used again after `release`. */
export class Scope {
  private readonly blocks: number[] = [];
  private readonly closers: (() => void)[] = [];
  private held = 0;

  constructor(private readonly arena: Arena) {}

  alloc(bytes: number): number {
    return this.keep(this.arena.alloc(bytes));
  }

  put(data: ArrayBufferView): number {
    return this.keep(this.arena.put(data));
  }

  hold(bytes: number): void {
    this.arena.hold(bytes);
    this.held += bytes;
  }

  /** For memory that is counted elsewhere. */
  onRelease(giveBack: () => void): void {
    this.closers.push(giveBack);
  }

  release(): void {
    for (const giveBack of this.closers.splice(0)) giveBack();
    for (const address of this.blocks.splice(0).reverse()) this.arena.free(address);
    this.arena.hold(-this.held);
    this.held = 0;
  }

  private keep(address: number): number {
    this.blocks.push(address);
    return address;
  }
}
