// The ends of range-coded streams, in a scope of their own.

import { view } from "../backends/wasm/heap.ts";
import type { Kernels } from "../backends/wasm/kernels.ts";
import type { Job } from "../core/job.ts";
import { corrupt } from "../errors.ts";
import { Scope } from "../memory/arena.ts";

/** A stream that codes nothing still has the range coder's last four bytes. */
const MIN_STREAM_BYTES = 4;

export class Workspace extends Scope {
  private readonly decoders: { coder: number; label: string }[] = [];

  constructor(
    readonly job: Job,
    readonly shared: Kernels<"bwv">,
  ) {
    super(job.arena);
  }

  /** `count` fresh symbol models in a row. */
  models(count: number): number {
    const address = this.alloc(count * this.shared.MODEL_BYTES.value);
    this.shared.resetModels(address, count);
    return address;
  }

  /** A RangeDecoder on a copy of `stream`. */
  decoder(stream: Uint8Array, label: string): number {
    if (stream.length < MIN_STREAM_BYTES) throw corrupt(label, "one of its streams is cut short");
    const coder = this.alloc(this.shared.CODER_BYTES.value);
    this.shared.beginDecoder(coder, this.put(stream), stream.length);
    this.decoders.push({ coder, label });
    return coder;
  }

  /** Throws if a decoder has run past its stream or, once `isDone`, has not reached its end. Call it every row or so. */
  checkDecoders(isDone = false): void {
    for (const { coder, label } of this.decoders) {
      const unread = this.shared.unreadBytes(coder);
      if (unread < 0) throw corrupt(label, "one of its streams is cut short");
      if (isDone && unread > 0) throw corrupt(label, "one of its streams is too long");
    }
  }
}

/** Lends `work` a workspace. */
export async function inWorkspace<T>(job: Job, work: (space: Workspace) => T | Promise<T>): Promise<T> {
  const space = new Workspace(job, await job.kernels("bwv"));
  try {
    return await work(space);
  } finally {
    space.release();
  }
}

/**
 * Lends `write` a RangeEncoder for each of `capacities`, and returns their streams. If one outgrows its capacity, `write`
 * is called once more, so it must start from fresh models, which it takes from the workspace that it is given.
 */
export async function writeStreams(
  job: Job,
  capacities: number[],
  write: (coders: number[], space: Workspace) => void | Promise<void>,
): Promise<Uint8Array[]> {
  const { lengths, streams } = await inWorkspace(job, async (space) => {
    const starts = capacities.map((capacity) => space.alloc(capacity));
    const coders = starts.map((start, index) => {
      const coder = space.alloc(space.shared.CODER_BYTES.value);
      space.shared.beginEncoder(coder, start, capacities[index]);
      return coder;
    });
    await write(coders, space);
    const lengths = coders.map((coder) => space.shared.finishEncoder(coder));
    const allFit = lengths.every((length, index) => length <= capacities[index]);
    return { lengths, streams: allFit && starts.map((start, index) => view.u8(start, lengths[index]).slice()) };
  });
  return streams || writeStreams(job, lengths, write);
}
