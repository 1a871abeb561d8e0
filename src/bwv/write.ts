// The writer of any .bwv method: planes, alpha, metadata and rate control. The method codes one plane at a time.

import type { Cost } from "../backends/webgpu/choice.ts";
import type { WriteOptions, Writer } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { rowBytes } from "../core/rows.ts";
import { type Need, type Pace, sumNeeds, timeFor } from "../memory/need.ts";
import type { Shape } from "../types.ts";
import { writeAlpha } from "./alpha.ts";
import { CHUNK, type Geometry, type Method, metadataChunks, writeContainer } from "./container.ts";
import { type BytePlane, colorSizes, planesBytes, type Size, splitPlanes } from "./planes.ts";
import { lambdaForBpp, lambdaForQuality, MAX_ATTEMPTS, searchRate } from "./rate.ts";

/** From here on chroma keeps its full size. */
const FULL_CHROMA = { quality: 95, bpp: 3 };
/** The most of a target size that alpha may take. */
const ALPHA_SHARE = 0.5;
/** Models, tables and the like. */
const SMALL_BYTES = 256 * 1024;
/** To make the planes, and to code alpha and the result of a search. */
const SPLITTING_PACE: Pace = { sample: 10 };

export interface Task<Own = unknown> {
  /** Of the colour planes. */
  sizes: Size[];
  options: WriteOptions<Own>;
  /** The one that will be used, or with `targetBytes` a guess that may be off by a factor of 10. */
  lambda: number;
  /** What each plane's lambda is, as a share of that. An error in halved chroma shows in four pixels. */
  lambdaShares: number[];
}

/** The fractions of the stage "encode" that a piece of work covers. */
export interface Part {
  from: number;
  to: number;
}

export interface PlaneCoder {
  /** The payload of the method's chunk. */
  parameters: Uint8Array;
  /** The payload of plane `index`. The rate search calls it with several lambdas. */
  code(index: number, lambda: number, part: Part): Promise<Uint8Array>;
  /** All the payloads at once, on other threads. Undefined if there are none to be had. */
  codeTogether?(lambdas: number[], part: Part): Promise<Uint8Array[] | undefined>;
}

export interface MethodWriter<Own> extends Pick<Writer, "variants"> {
  method: Method;
  /** Beyond the planes and the file. */
  workingSet(task: Task<Own>): number;
  /** Of all its searches, where they are one kernel. */
  gpuCost?(task: Task<Own>): Cost;
  /** The time that it takes. It refuses options that make no sense. */
  time(task: Task<Own>, job: Job): Pick<Need, "cpuMs" | "timeAdvice">;
  /** Does all that does not depend on lambda. */
  prepare(planes: BytePlane[], task: Task<Own>, job: Job): Promise<PlaneCoder>;
}

function plan<Own>(
  { width, height, channels }: Shape,
  options: WriteOptions<Own>,
): { geometry: Geometry; task: Task<Own> } {
  const bpp = options.targetBytes === undefined ? undefined : (8 * options.targetBytes) / (width * height);
  const isFine = bpp === undefined ? options.quality >= FULL_CHROMA.quality : bpp >= FULL_CHROMA.bpp;
  const geometry = { width, height, channels, chromaShift: channels > 2 && !isFine ? 1 : 0 };
  const sizes = colorSizes(geometry);
  const lambda = bpp === undefined ? lambdaForQuality(options.quality) : lambdaForBpp(bpp);
  const lambdaShares = sizes.map((_, index) => (index > 0 ? 4 ** -geometry.chromaShift : 1));
  return { geometry, task: { sizes, options, lambda, lambdaShares } };
}

export function bwvWriter<Own>(writer: MethodWriter<Own>): Writer<Own> {
  return {
    layout: ({ channels }) => ({ channels, depth: 8 }),
    variants: writer.variants,

    gpuCost: (shape, options) => writer.gpuCost?.(plan(shape, options).task),

    need(shape, options, job) {
      const { geometry, task } = plan(shape, options);
      const metadata = metadataChunks(options.metadata).reduce((sum, { payload }) => sum + payload.length, 0);
      // Coding makes planes smaller, so their size bounds a stream on the heap, and twice the file while it is joined.
      const planes = planesBytes(geometry);
      const heap = 1.5 * planes + 3 * rowBytes(shape) + writer.workingSet(task) + SMALL_BYTES;
      const held = planes + 2 * metadata + SMALL_BYTES;
      return sumNeeds([{ heap, held, cpuMs: timeFor(shape, SPLITTING_PACE) }, writer.time(task, job)]);
    },

    async write(rows, options, job) {
      const { geometry, task } = plan(rows, options);
      const { targetBytes } = options;
      const { colors, alpha } = await splitPlanes(rows, geometry, job);
      const alphaBytes = ALPHA_SHARE * (targetBytes ?? Number.POSITIVE_INFINITY);
      const last = alpha ? [{ type: CHUNK.alpha, payload: await writeAlpha(alpha, alphaBytes, job) }] : [];
      const coder = await writer.prepare(colors, task, job);
      const steps = colors.length * (targetBytes === undefined ? 1 : MAX_ATTEMPTS);

      const attempt = async (lambda: number, attemptsMade: number): Promise<Uint8Array> => {
        const chunks = [...metadataChunks(options.metadata), { type: CHUNK.method, payload: coder.parameters }];
        const lambdas = task.lambdaShares.map((share) => lambda * share);
        const partOf = (first: number, end: number): Part => {
          const [from, to] = [first, end].map((index) => Math.min(1, (attemptsMade * colors.length + index) / steps));
          return { from, to };
        };
        const together = await coder.codeTogether?.(lambdas, partOf(0, colors.length));
        for (const [index, own] of lambdas.entries())
          chunks.push({
            type: CHUNK.plane,
            payload: together?.[index] ?? (await coder.code(index, own, partOf(index, index + 1))),
          });
        return writeContainer(writer.method, geometry, [...chunks, ...last]);
      };
      const file = await (targetBytes === undefined
        ? attempt(task.lambda, 0)
        : searchRate(writer.method.label, targetBytes, task.lambda, attempt));
      job.arena.hold(file.length);
      await job.checkpoint("encode", 1);
      return file;
    },
  };
}
