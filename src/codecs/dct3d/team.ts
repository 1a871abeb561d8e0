// Who codes a clip's slices: this thread, or a crew that has several groups at hand. If the caller asked for the GPU, that
// does their transforms.
import { Crew, type Member } from "../../core/crew.ts";
import type { Job } from "../../core/job.ts";
import { frameBytes } from "../../core/video.ts";
import { type Need, timeFor } from "../../memory/need.ts";
import { GROUP_FRAMES, type Layout, slicesOf } from "./layout.ts";
import { cubeBytes, SliceCoder, type SliceTask } from "./slice.ts";

/** The frames that a stream of unknown length is taken to have. */
const USUAL_FRAMES = 100;
/** SIMD's usual time for a sample of each of three channels, in nanoseconds, and a cautious one. */
const PACE = { usual: { sample: 2 }, cautious: { sample: 12 } };

/** Those under way, so that a slow one at the head of the line leaves no member idle. */
const SLICES_A_MEMBER = 1.5;

const resultBytes = ({ format, frames }: SliceTask, isCubes: boolean): number =>
  isCubes ? cubeBytes(format) : frames * frameBytes(format);
const groupFrames = (count = GROUP_FRAMES): number => Math.min(count, GROUP_FRAMES);
const usesGpu = (job: Job): boolean => job.options.backend === "webgpu";

type Answer<Method extends "encode" | "decode"> = Awaited<ReturnType<SliceCoder[Method]>>;

export class Team {
  /** For `count` frames on this thread alone, with the time of one. */
  static need(layout: Layout, count: number | undefined, job: Job): Need {
    const [slice] = slicesOf(layout);
    return {
      heap: SliceCoder.workingSet(slice, groupFrames(count)),
      held: groupFrames(count) * frameBytes(layout) + (usesGpu(job) ? cubeBytes(slice) : 0),
      cpuMs: timeFor(layout, PACE.cautious),
    };
  }

  static async hire(layout: Layout, frames: number | undefined, job: Job): Promise<Team> {
    const slices = slicesOf(layout);
    const sliceBytes = GROUP_FRAMES * frameBytes(slices[0]) + (usesGpu(job) ? cubeBytes(slices[0]) : 0);
    const wish = {
      count: slices.length * Math.ceil((frames ?? USUAL_FRAMES) / GROUP_FRAMES),
      workMs: job.timeOf({ cpuMs: (frames ?? USUAL_FRAMES) * timeFor(layout, PACE.usual) }),
      bytesEach: SliceCoder.workingSet(slices[0], GROUP_FRAMES) + SLICES_A_MEMBER * sliceBytes,
      bytes: 2 * slices.length * sliceBytes,
    };
    return new Team(await Crew.hire<SliceCoder>(job, "dct3d", wish, () => undefined), slices.length, job);
  }

  /** How many groups may be under way beside the one that is waited for. */
  readonly groupsAhead: number;
  private readonly own: SliceCoder;
  /** Members with no slice, and the slices that wait for one. Slices differ much in their time, so none is dealt ahead. */
  private readonly idle: Member<SliceCoder>[];
  private readonly waiting: ((member: Member<SliceCoder>) => void)[] = [];
  /** Arrays that are done with. The system takes longer to provide a new one than it takes to fill. */
  private readonly spares: Uint8Array[] = [];
  /** Settles when this thread's work so far has. */
  private turn: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly crew: Crew<SliceCoder> | undefined,
    slices: number,
    private readonly job: Job,
  ) {
    this.own = new SliceCoder(job);
    this.idle = [...(crew?.members ?? [])];
    this.groupsAhead = Math.ceil((SLICES_A_MEMBER * this.idle.length) / slices);
  }

  /** An array of `length` with any content. */
  take(length: number): Uint8Array {
    const index = this.spares.findIndex((spare) => spare.length === length);
    return index < 0 ? new Uint8Array(length) : this.spares.splice(index, 1)[0];
  }

  giveBack(array: Uint8Array): void {
    this.spares.push(array);
  }

  /** Unless the caller `keeps` the samples, they are the team's afterwards. */
  async encode(task: SliceTask, samples: Uint8Array, keeps: boolean): Promise<Uint8Array> {
    const isCubes = usesGpu(this.job);
    const cubes = isCubes ? await this.onGpu(task, samples, false) : undefined;
    if (cubes && !keeps) this.giveBack(samples);
    const { stream, given } = await this.code("encode", () => {
      if (cubes || !keeps || !this.crew) return [task, cubes ?? samples, isCubes];
      const copy = this.take(samples.length);
      copy.set(samples);
      return [task, copy, false];
    });
    if (cubes || !keeps || this.crew) this.giveBack(given);
    return stream;
  }

  /** The caller gives the samples back. */
  async decode(task: SliceTask, stream: Uint8Array): Promise<Uint8Array> {
    const isCubes = usesGpu(this.job);
    const result = await this.code("decode", () => [task, stream, this.take(resultBytes(task, isCubes)), isCubes]);
    if (!isCubes) return result;
    const samples = await this.onGpu(task, result, true);
    this.giveBack(result);
    return samples;
  }

  close(): void {
    this.crew?.close();
  }

  /** `argumentsOf` is called when the slice's turn has come. */
  private async code<Method extends "encode" | "decode">(
    method: Method,
    argumentsOf: () => Parameters<SliceCoder[Method]>,
  ): Promise<Answer<Method>> {
    if (!this.crew)
      return this.inTurn(() => Reflect.apply(this.own[method], this.own, argumentsOf()) as Promise<Answer<Method>>);
    const member = this.idle.pop() ?? (await new Promise<Member<SliceCoder>>((resolve) => this.waiting.push(resolve)));
    try {
      return (await member.ask(method, ...argumentsOf())) as Answer<Method>;
    } finally {
      const next = this.waiting.shift();
      if (next) next(member);
      else this.idle.push(member);
    }
  }

  private onGpu(task: SliceTask, data: Uint8Array, isInverse: boolean): Promise<Uint8Array> {
    return this.inTurn(async () => {
      const { transformOnGpu } = await import("./slice.gpu.ts");
      return transformOnGpu(task, data, this.take(resultBytes(task, !isInverse)), isInverse, this.job);
    });
  }

  /** After a failure, what follows fails alike. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.turn.then(work);
    this.turn = result;
    return result;
  }
}

/** The results of `works` in order, with up to `ahead` more under way. A work starts when it is taken from `works`. */
export async function* inOrder<T>(works: AsyncIterable<{ result: Promise<T> }>, ahead: number): AsyncGenerator<T> {
  const coming: Promise<T>[] = [];
  for await (const { result } of works) {
    // The job may end on an earlier failure before it looks at this one.
    result.catch(() => undefined);
    coming.push(result);
    if (coming.length > ahead) yield coming.shift() as Promise<T>;
  }
  while (coming.length > 0) yield coming.shift() as Promise<T>;
}
