// Reads the 3D DCT method of .bwv as it comes, a group at a time.
import { CHUNK } from "../../bwv/container.ts";
import { Fields } from "../../bwv/fields.ts";
import { openFile } from "../../bwv/read.ts";
import { videoReader } from "../../bwv/video.ts";
import type { Open } from "../../core/codec.ts";
import { frameBytes, type PlanarFrame } from "../../core/video.ts";
import { corrupt, endsEarly } from "../../errors.ts";
import { type Need, sumNeeds } from "../../memory/need.ts";
import {
  eachPart,
  framesOfGroup,
  GROUP_FRAMES,
  type Group,
  METHOD,
  parseGroup,
  parseParameters,
  slicesOf,
} from "./layout.ts";
import { inOrder, Team } from "./team.ts";

const { label } = METHOD;

export const open: Open = async (input, job) => {
  const { header, container, parameters } = await openFile(input, METHOD);
  const layout = parseParameters(header, parameters);
  const { count, loop } = layout;
  /** The frames of the groups so far. */
  let passed = 0;

  function pass(frames: number): void {
    if (passed % GROUP_FRAMES > 0) throw corrupt(label, "a group follows one of fewer than eight frames");
    passed += frames;
    if (passed > (count ?? passed)) throw corrupt(label, `it has more than the ${count} frames that it states`);
  }

  /** Passes over the groups before frame `end`, with no more read than their first bytes. */
  async function skipTo(end: number): Promise<void> {
    while (passed + GROUP_FRAMES <= end) {
      const start = await container.skip(CHUNK.group);
      if (!start) return;
      pass(framesOfGroup(new Fields(start, label)));
    }
  }

  /** The groups up to frame `end`. */
  async function* groups(partial: boolean, end: number): AsyncGenerator<Group & { first: number }> {
    const sliceCount = Math.ceil(layout.height / layout.sliceRows);
    while (passed < end) {
      if (await container.isAt(CHUNK.end)) {
        if (!(await container.finish())) break;
        if (passed === 0 || passed < (count ?? 0)) throw corrupt(label, `it ends after ${passed} frames`);
        return;
      }
      const payload = await container.next(CHUNK.group);
      if (!payload) break;
      const group = parseGroup(new Fields(payload, label), sliceCount);
      pass(group.ticks.length);
      if (passed > 1) reader.header.frames = Math.max(2, reader.header.frames);
      yield { ...group, first: passed - group.ticks.length };
      job.account.unclaim(payload.length);
    }
    if (passed === 0) throw endsEarly(label);
    if (passed < end) job.missingPixels(label, partial);
  }

  async function* frames(partial: boolean, first: number, most?: number): AsyncGenerator<PlanarFrame> {
    const end = first + (most ?? Number.POSITIVE_INFINITY);
    await skipTo(first);
    const slices = slicesOf(layout);
    const team = await Team.hire(
      layout,
      most === undefined ? count : Math.min(count ?? GROUP_FRAMES, GROUP_FRAMES),
      job,
    );
    async function* decoding() {
      for await (const group of groups(partial, end)) {
        const task = { frames: group.ticks.length, steps: group.steps };
        const parts = slices.map((format, index) => team.decode({ ...task, format }, group.slices[index]));
        yield { result: Promise.all(parts).then((samples) => ({ ...group, samples })) };
      }
    }
    for await (const group of inOrder(decoding(), team.groupsAhead)) {
      for (const [index, ticks] of group.ticks.entries()) {
        if (group.first + index < first || group.first + index >= end) continue;
        const samples = new Uint8Array(frameBytes(layout));
        for (const [place, slice] of slices.entries())
          eachPart(layout, slice, [samples, group.samples[place], index], (inFrame, inSlice) => inFrame.set(inSlice));
        await job.checkpoint("decode", count ? (group.first + index + 1) / count : 0);
        yield { samples, ticks };
      }
      for (const samples of group.samples) team.giveBack(samples);
    }
    team.close();
  }

  /** One frame takes its whole group. */
  function need(wanted: number | undefined): Need {
    const { cpuMs = 0, ...memory } = Team.need(layout, count, job);
    const decoded = wanted === 1 ? Math.min(count ?? GROUP_FRAMES, GROUP_FRAMES) : 1;
    return sumNeeds([memory, { held: frameBytes(layout), cpuMs: decoded * cpuMs }]);
  }

  async function countFrames(): Promise<number> {
    await skipTo(Number.POSITIVE_INFINITY);
    return passed;
  }

  const source = { label, format: layout, loop, count, need, frames, countFrames };
  const reader = videoReader(source, { format: "dct3d", metadata: container.metadata, frames: count ?? 1 }, job);
  return reader;
};
