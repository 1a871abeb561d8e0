// Writes animated WebP. Each frame is a still picture of the rectangle that changed.
import { footprint, view } from "../../backends/wasm/heap.ts";
import { concat } from "../../core/bytes.ts";
import {
  changedRect,
  copyChangedBlocks,
  copyChanges,
  copyRect,
  neighborsNeed,
  ONE_PIXEL,
  union,
  wholeOf,
  withNeighbors,
} from "../../core/changes.ts";
import type { ClipWriter } from "../../core/codec.ts";
import { rasterBytes } from "../../core/rows.ts";
import { sumNeeds } from "../../memory/need.ts";
import { metadataBytes } from "../../metadata/policy.ts";
import type { Rect } from "../../types.ts";
import { encodeStill, encodingNeed } from "./encode.ts";
import { buildFile, FLAG, FRAME_FLAG, fileHeader, packChunks, surroundings, uint24s } from "./riff.ts";

const MAX_DURATION_MS = 2 ** 24 - 1;
const MAX_LOOPS = 65535;

/** A frame's corner has even coordinates. */
const fromEvenCorner = (rect: Rect): Rect => union(rect, { ...ONE_PIXEL, x: rect.x & ~1, y: rect.y & ~1 });

export const clips: ClipWriter = {
  layout: () => ({ channels: 4, depth: 8 }),

  need(shape, options) {
    const own = { heap: footprint(rasterBytes(shape)), held: metadataBytes(options.metadata) };
    return { ...sumNeeds([encodingNeed(shape, options), neighborsNeed(shape), own]), sinkBytes: rasterBytes(shape) };
  },

  async write(clip, options, job, sink) {
    const kernels = await job.kernels("raster");
    const patch = job.arena.alloc(rasterBytes(clip));
    let writeStart: ReturnType<typeof sink.postponeStart> | undefined;
    let [length, hasAlpha] = [0, false];
    for await (const { previous, current, next, ticks } of withNeighbors(clip, { tickMs: 1 }, job)) {
      const rect = previous
        ? fromEvenCorner(changedRect(previous, current, clip, kernels) ?? ONE_PIXEL)
        : wholeOf(clip);
      const copyBlended = options.lossless ? copyChanges : copyChangedBlocks;
      const blends =
        previous !== undefined &&
        (options.lossless || kernels.isOpaque(current, clip.width * clip.height)) &&
        copyBlended(patch, { previous, current }, rect, clip, kernels);
      if (!blends) copyRect(patch, current, rect, clip);
      const data = view.u8(patch, 4 * rect.width * rect.height).slice();
      const still = await encodeStill({ ...rect, data }, options, job);
      if (!previous && !next) return buildFile(still, options.metadata);

      hasAlpha ||= still.hasAlpha;
      const fields = uint24s(rect.x / 2, rect.y / 2, rect.width - 1, rect.height - 1, Math.min(ticks, MAX_DURATION_MS));
      const body = concat([fields, Uint8Array.of(blends ? 0 : FRAME_FLAG.replaces), packChunks(still.chunks)]);
      const frame = packChunks([{ type: "ANMF", body }]);
      // The file's length comes before its frames.
      writeStart ??= sink.postponeStart();
      await sink.write(frame);
      length += frame.length;
    }
    const [before, after] = surroundings(clip, FLAG.animation + (hasAlpha ? FLAG.alpha : 0), options.metadata);
    const loop = Math.min(clip.loop, MAX_LOOPS);
    // The background is clear.
    const start = packChunks([...before, { type: "ANIM", body: Uint8Array.of(0, 0, 0, 0, loop, loop >> 8) }]);
    const end = packChunks(after);
    await writeStart?.(concat([fileHeader(start.length + length + end.length), start]));
    return end;
  },
};
