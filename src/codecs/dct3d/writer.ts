// Writes the 3D DCT method of .bwv as frames come, a group at a time.
import { CHUNK, ContainerWriter, metadataChunks } from "../../bwv/container.ts";
import { type Video, type VideoOptions, videoWriter } from "../../bwv/video.ts";
import type { Job } from "../../core/job.ts";
import { frameBytes, type VideoFormat } from "../../core/video.ts";
import { corrupt } from "../../errors.ts";
import type { Sink } from "../../io/sink.ts";
import { sumNeeds } from "../../memory/need.ts";
import { metadataBytes } from "../../metadata/policy.ts";
import {
  eachPart,
  GROUP_FRAMES,
  type Layout,
  METHOD,
  packGroup,
  packParameters,
  sliceRowsFor,
  slicesOf,
} from "./layout.ts";
import { atQuality, batchFrames, type CodeGroup, hasSize, type RawGroup, toSize, USUAL_ATTEMPTS } from "./rate.ts";
import { Team } from "./team.ts";

/** The share of its samples that a file is planned for. A longer one claims the rest as it grows. */
const USUAL_SHARE = 1 / 8;
const HEADER_BYTES = 256;

const layoutOf = (format: VideoFormat, loop: number, count?: number): Layout => ({
  ...format,
  sliceRows: sliceRowsFor(format),
  loop,
  count,
});

/** Gathers frames into the samples of each slice. */
async function* groupsOf({ frames }: Video, layout: Layout, team: Team): AsyncGenerator<RawGroup> {
  const slices = slicesOf(layout);
  const room = Math.min(GROUP_FRAMES, layout.count ?? GROUP_FRAMES);
  let group: RawGroup | undefined;
  let count = 0;
  for await (const { samples, ticks } of frames) {
    if (++count > (layout.count ?? count)) break;
    group ??= { ticks: [], samples: slices.map((slice) => team.take(room * frameBytes(slice))) };
    for (const [index, slice] of slices.entries())
      eachPart(layout, slice, [samples, group.samples[index], group.ticks.length], (inFrame, inSlice) =>
        inSlice.set(inFrame),
      );
    if (group.ticks.push(ticks) < GROUP_FRAMES) continue;
    yield group;
    group = undefined;
  }
  if (count !== (layout.count ?? count))
    throw corrupt("source", `it does not have the ${layout.count} frames that it states`);
  if (group) yield group;
}

async function write(
  video: Video,
  options: VideoOptions & { partial?: boolean },
  job: Job,
  sink: Sink,
): Promise<Uint8Array> {
  // A source that is cut off may have fewer frames than it states.
  const layout = layoutOf(video.format, video.loop, options.partial ? undefined : video.count);
  const slices = slicesOf(layout);
  const container = new ContainerWriter();
  const chunks = [...metadataChunks(options.metadata), { type: CHUNK.method, payload: packParameters(layout) }];
  const start = container.start(METHOD, layout, chunks);
  const team = await Team.hire(layout, video.count && video.count * (hasSize(options) ? USUAL_ATTEMPTS : 1), job);
  const code: CodeGroup = async ({ ticks, samples }, step) => {
    const task = { frames: ticks.length, steps: [step, step] };
    const streams = slices.map((format, index) => team.encode({ ...task, format }, samples[index], hasSize(options)));
    return packGroup({ ticks, steps: task.steps, slices: await Promise.all(streams) });
  };
  const groups = groupsOf(video, layout, team);
  const payloads = hasSize(options)
    ? toSize(groups, code, { layout, options, startBytes: start.length }, job)
    : atQuality(groups, code, options.quality, team.groupsAhead);
  let written = 0;
  for await (const payload of payloads) {
    // A source that fails at once leaves nothing written.
    if (written === 0) await sink.write(start);
    await sink.write(container.chunk(CHUNK.group, payload));
    written += GROUP_FRAMES;
    await job.checkpoint("encode", video.count ? Math.min(1, written / video.count) : 0);
  }
  team.close();
  return container.chunk(CHUNK.end);
}

export const writer = videoWriter({
  label: METHOD.label,
  isFullRange: true,
  need(format, count, options, job) {
    const layout = layoutOf(format, 0, count);
    const { cpuMs = 0, ...memory } = Team.need(layout, count, job);
    const frames = Math.min(
      count ?? Number.POSITIVE_INFINITY,
      hasSize(options) ? batchFrames(format) + GROUP_FRAMES : GROUP_FRAMES,
    );
    // The groups that wait for a size, and the streams, their chunk and its best so far.
    const held = (Math.max(0, frames - GROUP_FRAMES) + 3 * USUAL_SHARE * frames) * frameBytes(format);
    return {
      ...sumNeeds([memory, { held, cpuMs: cpuMs * (hasSize(options) ? USUAL_ATTEMPTS : 1) }]),
      sinkBytes: HEADER_BYTES + metadataBytes(options.metadata) + USUAL_SHARE * frames * frameBytes(format),
      timeAdvice: "Give quality instead of a size, or use a shorter or smaller clip.",
    };
  },
  write,
});
