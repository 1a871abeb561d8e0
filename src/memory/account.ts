// One job's standing with its limit and its budget: what its plan stated, and what it has claimed beside that.
import { BlockwaveError } from "../errors.ts";
import { Arena } from "./arena.ts";
import { type Lease, type MemoryBudget, WATCH_MS } from "./budget.ts";
import { memoryBytes, type Need, sumNeeds } from "./need.ts";

/** Ordinary headers stay below this, so their jobs hold no lease until they have a plan. */
const FREE_CLAIM_BYTES = 128 * 1024;

export interface AccountTerms {
  limitBytes: number;
  budget?: MemoryBudget;
  signal?: AbortSignal;
}

export class Account {
  readonly arena: Arena;
  private readonly lease: Lease | undefined;
  private plan: Need | undefined;
  private claimed = 0;
  /** What ends each wait for the source. */
  private readonly waits = new Set<(reason: unknown) => void>();
  private readonly closers: (() => void)[] = [];
  /** Whether it gathers a stream of known length, which may take long, so that others must not wait for it. */
  private mayShare = false;
  private allowedFor = 0;
  private watch: ReturnType<typeof setInterval> | undefined;

  constructor(private readonly terms: AccountTerms) {
    this.arena = new Arena({
      bytes: terms.limitBytes,
      refuse: (bytes) => this.tooLarge("more than ", bytes),
      mayGrowHeapTo: (bytes) => this.lease?.mayGrowHeapTo(bytes) ?? true,
    });
    this.lease = terms.budget?.lease(() => this.arena.close());
    terms.signal?.addEventListener("abort", this.interrupt);
  }

  get isPlanned(): boolean {
    return this.plan !== undefined;
  }

  /** All that the job has stated. */
  get stated(): Need {
    return this.with(this.plan ?? {});
  }

  fits(plan: Need): boolean {
    return memoryBytes(this.with(plan)) <= this.terms.limitBytes;
  }

  requireFit(plan: Need): void {
    if (!this.fits(plan)) throw this.tooLarge("", memoryBytes(this.with(plan)), plan);
  }

  /** States all that the job will allocate and hold. Under a shared budget, this waits for room. */
  async reserve(plan: Need): Promise<void> {
    this.requireFit(plan);
    // The plan of a job's next page takes the place of the last, whose memory it must not hold while it waits.
    if (this.plan) this.lease?.tryToGrowTo(this.with({}));
    this.plan = plan;
    await this.lease?.growTo(this.stated, this.terms.signal);
  }

  /** Counts JavaScript memory that no plan could foresee, before it is taken: a header's parts, or a stream's bytes. */
  async claim(bytes: number, mayShare = false): Promise<void> {
    const total = memoryBytes(this.stated) + bytes;
    if (total > this.terms.limitBytes) throw this.tooLarge("more than ", total);
    this.arena.hold(bytes);
    this.claimed += bytes;
    this.mayShare ||= mayShare;
    if (this.plan) await this.lease?.growTo(this.stated, this.terms.signal);
    else if (this.claimed > FREE_CLAIM_BYTES)
      await this.lease?.advanceTo(this.stated, this.terms.signal, this.mayShare);
  }

  /** Adds memory that the job can do without, such as its helpers', if there is room at once. */
  tryToAdd(bytes: number): boolean {
    const more = sumNeeds([this.plan ?? {}, { held: bytes }]);
    if (!this.fits(more) || this.lease?.tryToGrowTo(this.with(more)) === false) return false;
    this.claimed += bytes;
    return true;
  }

  /** For the work of another thread, which has held it to the limit: waits until the plan may be `bytes` larger. */
  async extend(bytes: number): Promise<void> {
    this.plan = sumNeeds([this.plan ?? {}, { held: bytes }]);
    await this.lease?.growTo(this.stated, this.terms.signal);
  }

  /** Carries bytes that the arena holds for this plan over to the next. */
  keep(bytes: number): void {
    this.claimed += bytes;
  }

  unclaim(bytes: number): void {
    this.arena.hold(-bytes);
    this.claimed -= bytes;
  }

  /** Makes room for a part of the file that takes `heap` more than its directory let the plan expect. Parts come in turn. */
  async allowFor(heap: number): Promise<void> {
    if (heap <= this.allowedFor) return;
    const plan = sumNeeds([this.plan ?? {}, { heap: heap - this.allowedFor }]);
    this.requireFit(plan);
    [this.plan, this.allowedFor] = [plan, heap];
    await this.lease?.growTo(this.stated, this.terms.signal);
  }

  /** An outside library's need is an estimate, so it may pass it while there is room. */
  admitForeign(library: string, bytes: number): Error | undefined {
    const plan = sumNeeds([this.plan ?? {}, { foreign: { [library]: bytes } }]);
    if (!this.fits(plan)) return this.tooLarge("about ", memoryBytes(this.with(plan)), plan);
    if (this.lease?.tryToGrowTo(this.with(plan)) === false)
      return new BlockwaveError("busy", "Other jobs hold the memory that this one needs. Try again shortly.");
    this.plan = plan;
    return undefined;
  }

  /** Waits for bytes from the source, unless the job is cancelled first, or stalls so long that it loses its memory. */
  async fromSource<Part extends Uint8Array | undefined>(coming: Promise<Part>): Promise<Part> {
    const ended = this.lease?.awaitSource();
    if (this.lease) this.watch ??= setInterval(this.interrupt, WATCH_MS);
    const { promise, resolve, reject } = Promise.withResolvers<Part>();
    let part: Part | undefined;
    try {
      this.waits.add(reject);
      coming.then(resolve, reject);
      if (this.terms.signal?.aborted) reject(this.terms.signal.reason);
      part = await promise;
    } finally {
      this.waits.delete(reject);
      ended?.(part?.length ?? 0);
    }
    this.requireLive();
    return part;
  }

  /** A job that hands out frames has its time anew for each. */
  renew(): void {
    this.requireLive();
    this.lease?.renew();
  }

  requireLive(): void {
    this.terms.signal?.throwIfAborted();
    this.lease?.requireHeld();
  }

  /** For what the job has borrowed beside its arena. */
  onClose(giveBack: () => void): void {
    this.closers.push(giveBack);
  }

  close(): void {
    for (const giveBack of this.closers.splice(0)) giveBack();
    this.terms.signal?.removeEventListener("abort", this.interrupt);
    clearInterval(this.watch);
    this.arena.close();
    this.lease?.release();
  }

  private readonly interrupt = (): void => {
    // A job that nobody drives, such as a list of frames that was left, must not keep its process alive.
    if (this.waits.size === 0) this.watch = void clearInterval(this.watch);
    try {
      this.requireLive();
    } catch (reason) {
      for (const stop of this.waits) stop(reason);
    }
  };

  private with(plan: Need): Need {
    return sumNeeds([plan, { held: this.claimed }]);
  }

  /** Where the budget is what binds, raising the job's own limit would do nothing. */
  private tooLarge(qualifier: string, byteCount: number, { memoryAdvice }: Need = {}): BlockwaveError {
    const advice = memoryAdvice ?? "Ask for a smaller result or another format, or use a smaller picture.";
    const { limitBytes, budget } = this.terms;
    const rest =
      limitBytes === budget?.bytes
        ? `all jobs together may have ${limitBytes}. ${advice}`
        : `the limit is ${limitBytes}. Use a smaller picture or raise limits.memoryBytes.`;
    return new BlockwaveError(
      "too-large",
      `This job needs ${qualifier}${Math.ceil(byteCount)} bytes of memory; ${rest}`,
      { data: { reason: "limit-exceeded", limit: "memoryBytes", actual: Math.ceil(byteCount), maximum: limitBytes } },
    );
  }
}
