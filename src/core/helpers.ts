// The other threads that work on one job. They stay with it until it ends.

import { Link } from "../backends/threads/link.ts";
import { type Lender, Loans } from "../backends/threads/loans.ts";
import { portOf } from "../backends/threads/port.ts";
import type { Engine } from "../backends/wasm/kernels.ts";
import type { Diagnostic } from "../diagnostics.ts";
import type { Limits } from "../types.ts";

/** What a helper answers. A part is an object that lives on it, with a job of its own. */
export interface HelperService {
  open(id: number, name: string, setup: unknown, terms: { backend: Engine; limits: Limits }): Promise<void>;
  /** Calls a method of a part. Parts take their calls in turn. */
  ask(
    id: number,
    method: string,
    args: unknown[],
  ): Promise<{ result: unknown; diagnostics: Diagnostic[]; incomplete?: boolean }>;
  close(id: number): Promise<void>;
}

export interface Wish {
  count: number;
  /** The time that the work takes on one core. */
  workMs: number;
  /** The memory that sharing takes beyond the job's stated need: on each helper, and whatever their number. */
  bytesEach: number;
  bytes?: number;
  /** Whether its helpers have long tasks, behind which no other crew's should wait. */
  isExclusive?: boolean;
}

/** A job that got fewer helpers than it wanted asks again after this much more work. */
const ASK_AGAIN_MS = 100;

export class Helpers {
  /** Those in an exclusive crew. */
  readonly occupied = new Set<Link<HelperService>>();
  private readonly ports: MessagePort[] = [];
  private readonly links: Link<HelperService>[] = [];
  private readonly loans = new Loans((error) => this.fail(error));
  private readonly lender: Lender;
  private claimedBytes = 0;
  private usedBytes = 0;
  private hasAsked = false;
  /** Since a request was last refused in part. */
  private unaskedMs: number | undefined;

  /** A job on the pool's own thread gives only `claim`. */
  constructor(
    lender: Pick<Lender, "claim"> & Partial<Lender>,
    private readonly signal?: AbortSignal,
  ) {
    this.lender = { lend: (count, workMs) => this.loans.lend(count, workMs), ...lender };
  }

  /** As many as the job's memory and the free cores allow, but never just one. Call `done` when their parts are closed. */
  async hire(wish: Wish): Promise<{ links: Link<HelperService>[]; done(): void }> {
    const bytesFor = (count: number): number => (wish.bytes ?? 0) + count * wish.bytesEach;
    let { count } = wish;
    while (count > 1 && !(await this.makeRoom(bytesFor(count)))) count = Math.floor(0.7 * count);
    const bytes = count > 1 ? bytesFor(count) : 0;
    this.usedBytes += bytes;
    const free = (): Link<HelperService>[] => this.links.filter((link) => !this.occupied.has(link));
    if (count > Math.max(1, free().length)) await this.borrow(count - free().length, wish.workMs);
    const links = free().slice(0, count);
    if (wish.isExclusive) for (const link of links) this.occupied.add(link);
    const done = (): void => {
      this.usedBytes -= bytes;
      if (wish.isExclusive) for (const link of links) this.occupied.delete(link);
    };
    if (links.length > 1) return { links, done };
    done();
    return { links: [], done: () => undefined };
  }

  /** Nothing to wait for if the job never asked for any. */
  dismiss(): Promise<void> | undefined {
    this.signal?.removeEventListener("abort", this.abort);
    for (const port of this.ports.splice(0)) port.close();
    return this.hasAsked ? this.loans.giveBack() : undefined;
  }

  private readonly abort = (): void => this.fail(this.signal?.reason);

  /** Ends every wait for a helper. */
  private fail(reason: Error): void {
    for (const link of this.links) link.close(reason);
  }

  private async makeRoom(bytes: number): Promise<boolean> {
    const missing = Math.max(0, this.usedBytes + bytes - this.claimedBytes);
    if (missing > 0 && !(await this.lender.claim(missing))) return false;
    this.claimedBytes += missing;
    return true;
  }

  private async borrow(count: number, workMs: number): Promise<void> {
    this.signal?.addEventListener("abort", this.abort);
    this.hasAsked = true;
    const offeredMs = (this.unaskedMs ?? 0) + workMs;
    const isDue = this.unaskedMs === undefined || offeredMs >= ASK_AGAIN_MS;
    const ports = isDue ? await this.lender.lend(count, offeredMs) : [];
    this.unaskedMs = ports.length === count ? undefined : isDue ? 0 : offeredMs;
    for (const port of ports) {
      this.ports.push(port);
      this.links.push(new Link(portOf(port)));
    }
  }
}
