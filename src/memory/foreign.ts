// The heaps of outside libraries such as libwebp. They never shrink, and most start at 16 MiB, so each library has one
// instance that all jobs take in turn. A call into it is synchronous and leaves nothing behind, which is why jobs never
// overlap in it, and why it may be dropped at any time.
import { BlockwaveError } from "../errors.ts";
import type { Need } from "./need.ts";

const PAGE_BYTES = 65536;
/** A larger instance is dropped after its call. A budget drops smaller ones too, when it needs their room. */
const MAX_IDLE_BYTES = 128 * 2 ** 20;

/** After each reset, embind registers its callers again, which leaks about 2 kB of JavaScript objects until the drop. */
const MAX_RESET_COUNT = 1024;

export interface Instance<Library> {
  library: Library;
  memory: WebAssembly.Memory;
  /** Erases what earlier calls left in the heap. */
  reset?(): void;
}

/** The job that a call is for. */
export interface Tenant {
  requireLive(): void;
  /** Lets the heap of `library` grow to `bytes`, or returns the error that says why it may not. */
  admitForeign(library: string, bytes: number): Error | undefined;
}

/** Those that have an instance. */
const live = new Set<ForeignHeap<unknown>>();

export const foreignHeaps = (): ForeignHeap<unknown>[] => [...live];
export const foreignBytes = (): number => foreignHeaps().reduce((sum, { size }) => sum + size, 0);

export class ForeignHeap<Library> {
  private instance: Instance<Library> | undefined;
  private start: (() => Promise<Instance<Library>>) | undefined;
  private starting: Promise<void> | undefined;
  private resetCount = 0;
  private mayGrowTo: (bytes: number) => boolean = () => true;

  /**
   * `load` fetches the library's code and returns what starts an instance. Starting may wait on nothing but promises that
   * are ready, since jobs share that wait, and in workerd a request may not wait on another request's I/O.
   */
  constructor(
    readonly name: string,
    private readonly initialBytes: number,
    private readonly load: () => Promise<() => Promise<Instance<Library>>>,
  ) {}

  get size(): number {
    return this.instance?.memory.buffer.byteLength ?? 0;
  }

  /** For calls that grow the heap to at most `bytes`. */
  need(bytes: number): Pick<Need, "foreign"> {
    return { foreign: { [this.name]: Math.max(this.initialBytes, Math.ceil(bytes)) } };
  }

  /** If `work` throws or traps, the instance is dropped, as its state is then unknown. */
  async run<T>(tenant: Tenant, work: (library: Library) => T): Promise<T> {
    while (!this.instance) {
      this.start ??= await this.load();
      if (!this.instance) this.starting ??= this.begin(this.start);
      await this.starting;
    }
    tenant.requireLive();
    const before = this.size;
    let refusal: Error | undefined;
    this.mayGrowTo = (bytes) => {
      refusal = tenant.admitForeign(this.name, bytes);
      return !refusal;
    };
    try {
      if (this.instance.reset) this.resetCount++;
      this.instance.reset?.();
      const result = work(this.instance.library);
      // A library that grows its heap by itself can only be held to account afterwards.
      if (this.size > before) refusal ??= tenant.admitForeign(this.name, this.size);
      // One that could not grow tends to report a bad file.
      if (refusal) throw refusal;
      if (this.size > MAX_IDLE_BYTES || this.resetCount >= MAX_RESET_COUNT) this.drop();
      return result;
    } catch (error) {
      this.drop();
      throw refusal ?? error;
    } finally {
      this.mayGrowTo = () => true;
    }
  }

  /** As `run`, for work on a file, which may be so damaged that the library traps. That gives nothing. */
  async attempt<T>(tenant: Tenant, work: (library: Library) => T): Promise<T | undefined> {
    let hasBegun = false;
    try {
      return await this.run(tenant, (library) => {
        hasBegun = true;
        return work(library);
      });
    } catch (error) {
      if (!hasBegun || error instanceof BlockwaveError) throw error;
      return undefined;
    }
  }

  drop(): void {
    this.instance = undefined;
    this.resetCount = 0;
    live.delete(this);
  }

  private async begin(start: () => Promise<Instance<Library>>): Promise<void> {
    try {
      const instance = await start();
      // Emscripten grows its heap through this method, and takes an exception for a failed malloc.
      const { memory } = instance;
      const grow = memory.grow.bind(memory);
      memory.grow = (pages: number): number => {
        if (!this.mayGrowTo(memory.buffer.byteLength + Math.floor(pages) * PAGE_BYTES))
          throw new RangeError("over the budget");
        return grow(pages);
      };
      this.instance = instance;
      live.add(this);
    } finally {
      this.starting = undefined;
    }
  }
}
