// The step of each group: from a quality, or from a search for a size. A search holds a batch of groups and gives them all
// one step, so a short clip has an even quality, and a long one takes no more memory.
import { CHUNK_OVERHEAD } from "../../bwv/container.ts";
import { numbers } from "../../bwv/fields.ts";
import type { VideoOptions } from "../../bwv/video.ts";
import { clamp } from "../../core/bytes.ts";
import type { Job } from "../../core/job.ts";
import { fitToSize, percentOf, type RateModel } from "../../core/rate.ts";
import { frameBytes, type VideoFormat } from "../../core/video.ts";
import { GROUP_FRAMES, type Layout, MAX_STEP, METHOD } from "./layout.ts";
import { inOrder } from "./team.ts";

export interface RawGroup {
  ticks: number[];
  /** Of each slice. */
  samples: Uint8Array[];
}

/** Gives the payload of a group's chunk. */
export type CodeGroup = (group: RawGroup, step: number) => Promise<Uint8Array>;

export const USUAL_ATTEMPTS = 4;
/** One level. */
const LEAST_STEP = 8;
/** The step above the least at 1 percent of libjpeg's tables, and its power of the percentage. */
const QUALITY_STEP = { first: 9, power: 0.65 };
const BATCH_BYTES = 16 * 2 ** 20;
const RATE_MODEL: RateModel = {
  finest: Math.log2(LEAST_STEP),
  coarsest: Math.log2(MAX_STEP),
  octavesPerHalving: 1.1,
  closeEnough: 0.985,
  maxAttempts: 9,
};
const FIRST_STEP = 100;

export const hasSize = ({ targetBytes }: VideoOptions): boolean => targetBytes !== undefined;

export const batchFrames = (format: VideoFormat): number =>
  GROUP_FRAMES * Math.max(1, Math.floor(BATCH_BYTES / (GROUP_FRAMES * frameBytes(format))));

export function atQuality(
  groups: AsyncIterable<RawGroup>,
  code: CodeGroup,
  quality: number,
  ahead: number,
): AsyncIterable<Uint8Array> {
  const step = Math.round(LEAST_STEP + QUALITY_STEP.first * percentOf(quality) ** QUALITY_STEP.power);
  async function* coding() {
    for await (const group of groups) yield { result: code(group, step) };
  }
  return inOrder(coding(), ahead);
}

/** A short last group would be starved by itself, so it joins the batch before it. */
async function* batchesOf(
  groups: AsyncIterable<RawGroup>,
  layout: Layout,
  isOne: boolean,
  job: Job,
): AsyncGenerator<RawGroup[]> {
  const most = batchFrames(layout) / GROUP_FRAMES;
  const batch: RawGroup[] = [];
  for await (const group of groups) {
    if (!isOne && batch.length === most && group.ticks.length === GROUP_FRAMES) yield batch.splice(0);
    if (batch.push(group) > most && isOne) await job.account.claim(GROUP_FRAMES * frameBytes(layout));
  }
  yield batch;
}

export async function* toSize(
  groups: AsyncIterable<RawGroup>,
  code: CodeGroup,
  { layout, options, startBytes }: { layout: Layout; options: VideoOptions & { bpp?: number }; startBytes: number },
  job: Job,
): AsyncGenerator<Uint8Array> {
  const { width, height, count } = layout;
  const { bpp, targetBytes = 0 } = options;
  const allowedAfter = (frames: number): number =>
    Math.floor(bpp === undefined ? (targetBytes * frames) / (count ?? frames) : (bpp * width * height * frames) / 8);
  const chunkBytes = ({ length }: Uint8Array): number => CHUNK_OVERHEAD + numbers(length).length + length;
  let [spent, frames, step] = [startBytes + chunkBytes(new Uint8Array(0)), 0, FIRST_STEP];
  // Bytes can be shared out among frames only once their count is known.
  for await (const batch of batchesOf(groups, layout, bpp === undefined && count === undefined, job)) {
    frames += batch.reduce((sum, { ticks }) => sum + ticks.length, 0);
    const attempt = async (setting: number): Promise<{ length: number; payloads: Uint8Array[]; step: number }> => {
      const own = clamp(Math.round(setting), LEAST_STEP, MAX_STEP);
      const payloads = await Promise.all(batch.map((group) => code(group, own)));
      return { length: payloads.reduce((sum, payload) => sum + chunkBytes(payload), 0), payloads, step: own };
    };
    const best = await fitToSize(RATE_MODEL, {
      label: METHOD.label,
      targetBytes: allowedAfter(frames),
      spent,
      first: step,
      attempt,
    });
    [spent, step] = [spent + best.length, best.step];
    yield* best.payloads;
  }
}
