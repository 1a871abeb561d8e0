// What denoising and fusion share: transform shifted copies, change their subbands, and average the results.
import type { Size } from "../../bwv/planes.ts";
import type { Job } from "../../core/job.ts";
import type { Settings } from "./filters.ts";
import { floatsOf } from "./gains.ts";
import { type Area, areaOf, BORDER, Program, samePass, WORD } from "./program.ts";
import { programBytes, run } from "./run.ts";
import { paddedFor, Transform } from "./transform.ts";

export const MAX_SPINS = 64;
/** Mirrored samples on each side, which keep the periodic directional bank from joining opposite borders. */
const MARGIN = 8;
/** Shifts stay below this. */
const PERIOD = 8;

/** Shift n, across and down. Each first 4, 16 or 64 cover all phases of one, two or three scales. */
function shiftOf(spin: number): [number, number] {
  let [left, top] = [0, 0];
  for (let digits = spin, weight = 1; digits > 0; digits >>= 2, weight *= 2) {
    // Multiplying by 3 and 5 spreads even the first few over the coarser phases.
    left += 3 * weight * (digits & 1);
    top += 5 * weight * ((digits ^ (digits >> 1)) & 1);
  }
  return [left % PERIOD, top % PERIOD];
}

export class Spinner {
  readonly program = new Program();
  /** The first is synthesised. With several pictures, each further one takes its turn in the second. */
  readonly transforms: Transform[];
  private readonly sources: Area[];
  private readonly sum: Area;
  private readonly spare: Area;

  constructor(size: Size, settings: Settings, pictures: number) {
    const { program } = this;
    const room = 2 * MARGIN + PERIOD;
    const padded = paddedFor({ width: size.width + room, height: size.height + room }, settings.directions);
    this.sources = Array.from({ length: pictures }, () => program.area(size));
    this.transforms = this.sources.slice(0, 2).map(() => new Transform(program, padded, settings, "mirrored"));
    this.sum = program.area(size);
    this.spare = program.area(padded);
  }

  /** With the planes that go in, and `planes` that come out and make a picture. Call it after `record`. */
  workingSet(planes: number): number {
    return programBytes(this.program) + (this.sources.length + 2 * planes) * areaOf(this.sum) * WORD;
  }

  /** Records the program. `change` adds the steps that follow the analysis of each picture, by its number. */
  record(spins: number, change: (picture: number) => void): void {
    const { program, transforms, sum } = this;
    program.instructions.length = 0;
    for (let spin = 0; spin < spins; spin++) {
      const [left, top] = shiftOf(spin).map((shift) => shift + MARGIN);
      for (const [index, source] of this.sources.entries()) {
        const transform = transforms[Math.min(1, index)];
        program.shift(transform.picture, source, -left, -top);
        transform.analyze();
        change(index);
      }
      transforms[0].synthesize();
      program.shift(sum, transforms[0].picture, left, top, { gain: 1 / spins, other: spin > 0 ? sum : undefined });
    }
  }

  /** An array of the size of `band`, free between analysis and synthesis. */
  scratchFor({ width, height }: Size): Area {
    return { ...this.transforms[0].picture, width, height };
  }

  /** The mean of `source` around each sample, by the weights of `window` each way. It lasts until the next call. */
  localMean(source: Area, window: number[]): Area {
    const total = window.reduce((sum, weight) => sum + weight);
    const taps = window.map((weight) => weight / total);
    const pass = samePass(taps, -(taps.length >> 1), BORDER.mirror);
    const target = { ...this.spare, width: source.width, height: source.height };
    this.program.filter({ target, source, down: pass, across: pass });
    return target;
  }

  /** Runs the program on plane `index` of `count`, of each picture. */
  async run(job: Job, stage: string, planes: Float32Array[], index: number, count: number): Promise<Float32Array> {
    job.arena.hold(planes[0].byteLength);
    let result = new Float32Array(0);
    await run(job, {
      kernel: `contourlet.${stage}`,
      program: this.program,
      inputs: planes.map((plane, picture) => [this.sources[picture].region, plane]),
      output: this.sum.region,
      result(bytes) {
        result = floatsOf(bytes).slice();
      },
      advance: (fraction) => job.checkpoint(stage, (index + fraction) / count),
      repeats: count,
    });
    return result;
  }
}
