// Runs many independent calls of one kernel, such as the searches of a picture's blocks. Each helper has its own memory, so a
// call's ranges are copied there and back. Where that copying would cost much, give a crew larger parts instead.
import { view } from "../backends/wasm/heap.ts";
import type { Kernels, ModuleName } from "../backends/wasm/kernels.ts";
import { Crew, type Member } from "./crew.ts";
import type { Job } from "./job.ts";

/**
 * A pointer argument with the range that the kernel touches through it, so that the call can run in another thread's
 * memory. The range holds no pointers. "write" ranges of different calls do not overlap. A "scratch" range may be shared
 * by all calls: its content is unspecified before a call and unused after it.
 */
export interface Span {
  address: number;
  bytes: number;
  access: "read" | "write" | "scratch";
}

/** A number, a range, or the fields of a record, which holds no pointers. */
export type Argument = number | Span | object;

export interface Spread<Name extends ModuleName> {
  module: Name;
  kernel: keyof Kernels<Name> & string;
  /** The arguments of each call. Aim at 1 to 20 ms a call. */
  calls: Argument[][];
  /** The time that all calls take on one core. */
  simdMs: number;
  /** The stage to report, and the part of it that these calls cover. */
  progress: { stage: string; from: number; to: number };
}

/** An argument on its way. A range that `isThere` is the one that the member's last call had in this place. */
type Sent = { value: number | object } | { bytes: number; isThere: boolean; returns: boolean; data?: Uint8Array };
type Table = Record<string, (...args: unknown[]) => number>;

/** A call's ranges are on a helper's heap, and in the messages of the calls that it has been given. */
const COPIES_PER_MEMBER = 3;
/** Work this short is done in one go, since looking for helpers and reporting each call would take as long. */
const BRIEF_MS = 1;

const isSpan = (value: Argument | undefined): value is Span => typeof value === "object" && "access" in value;

const inPlace = (value: Argument): number | object => (isSpan(value) ? value.address : value);

/** The part that a helper runs calls with. */
export class KernelRunner {
  /** The block of each argument. */
  private readonly blocks = new Map<number, number>();

  constructor(private readonly job: Job) {}

  async run(module: ModuleName, kernel: string, args: Sent[]): Promise<{ result: number; written: Uint8Array[] }> {
    const kernels = (await this.job.kernels(module)) as unknown as Table;
    const values = args.map((sent, index) => this.place(sent, index));
    const result = kernels[kernel](...values);
    const written = args.flatMap((sent, index) =>
      "returns" in sent && sent.returns ? [view.u8(values[index] as number, sent.bytes).slice()] : [],
    );
    return { result, written };
  }

  private place(sent: Sent, index: number): number | object {
    if ("value" in sent) return sent.value;
    const { arena } = this.job;
    const old = this.blocks.get(index);
    if (sent.isThere) return old as number;
    if (old !== undefined) arena.free(old);
    const address = sent.data ? arena.put(sent.data) : arena.alloc(sent.bytes);
    this.blocks.set(index, address);
    return address;
  }
}

function toSend(value: Argument, before: Argument | undefined): Sent {
  if (!isSpan(value)) return { value };
  const { address, bytes, access } = value;
  const isSame = isSpan(before) && before.access === access && before.address === address && before.bytes === bytes;
  const isThere = isSame && access !== "write";
  return {
    bytes,
    isThere,
    returns: access === "write",
    data: isThere || access === "scratch" ? undefined : view.u8(address, bytes),
  };
}

/** Returns each call's result, in order. Long work is shared with other threads where there are any. */
export async function spread<Name extends ModuleName>(job: Job, work: Spread<Name>): Promise<number[]> {
  const { module, kernel, calls, simdMs, progress } = work;
  const results: number[] = [];
  if (job.timeOf({ cpuMs: simdMs }) < BRIEF_MS) {
    const kernels = (await job.kernels(module)) as unknown as Table;
    for (const args of calls) results.push(kernels[kernel](...args.map(inPlace)));
    await job.checkpoint(progress.stage, progress.to);
    return results;
  }
  let done = 0;
  const report = (): Promise<void> =>
    job.checkpoint(progress.stage, progress.from + ((progress.to - progress.from) * ++done) / calls.length);
  const bytesOf = (args: Argument[]): number => args.filter(isSpan).reduce((sum, { bytes }) => sum + bytes, 0);
  const largest = calls.reduce((most, args) => Math.max(most, bytesOf(args)), 0);
  const wish = { count: calls.length, workMs: job.timeOf({ cpuMs: simdMs }), bytesEach: COPIES_PER_MEMBER * largest };
  const crew = await Crew.hire<KernelRunner>(job, "kernels", wish, () => undefined);
  if (!crew) {
    const kernels = (await job.kernels(module)) as unknown as Table;
    for (const args of calls) {
      results.push(kernels[kernel](...args.map(inPlace)));
      await report();
    }
    return results;
  }
  const lastSent = new Map<Member<KernelRunner>, Argument[]>();
  await crew.deal(calls.length, async (member, index) => {
    const [args, before] = [calls[index], lastSent.get(member)];
    lastSent.set(member, args);
    const { result, written } = await member.ask(
      "run",
      module,
      kernel,
      args.map((value, place) => toSend(value, before?.[place])),
    );
    const targets = args.filter(isSpan).filter(({ access }) => access === "write");
    job.requireLive();
    for (const [place, { address, bytes }] of targets.entries()) view.u8(address, bytes).set(written[place]);
    results[index] = result;
    await report();
  });
  crew.close();
  return results;
}
