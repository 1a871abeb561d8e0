// Writes animated PNG. A frame stores the rectangle that changed, and where it can, only the pixels of it that did.
import { footprint } from "../../backends/wasm/heap.ts";
import { concat, dataView } from "../../core/bytes.ts";
import {
  changedRect,
  copyChanges,
  copyRect,
  neighborsNeed,
  ONE_PIXEL,
  wholeOf,
  withNeighbors,
} from "../../core/changes.ts";
import type { ClipWriter } from "../../core/codec.ts";
import { rasterBytes, rowBytes, shapeOf } from "../../core/rows.ts";
import { sumNeeds } from "../../memory/need.ts";
import type { PaletteOptions } from "../../options/groups/palette.ts";
import type { Rect } from "../../types.ts";
import { compressingNeed, mostCompressedBytes, RowCompressor } from "./compress.ts";
import { CONTROL } from "./format.ts";
import { bigEndian, Packer, startBytes } from "./pack.ts";

const MAX_WORD = 65535;

function controlOf(sequence: number, { x, y, width, height }: Rect, durationMs: number, blends: boolean): Uint8Array {
  const body = new Uint8Array(CONTROL.bytes);
  body.set(bigEndian(sequence, width, height, x, y));
  const ticksPerSecond = [1000, 10].find((rate) => (durationMs * rate) / 1000 <= MAX_WORD) ?? 1;
  dataView(body).setUint16(CONTROL.delay, Math.min(MAX_WORD, Math.round((durationMs * ticksPerSecond) / 1000)));
  dataView(body).setUint16(CONTROL.ticksPerSecond, ticksPerSecond);
  body[CONTROL.blend] = Number(blends);
  return body;
}

export const clips: ClipWriter<PaletteOptions> = {
  layout: ({ channels, depth }) => ({ channels, depth: depth > 8 ? 16 : 8 }),

  need(shape, { effort, metadata }) {
    const own = { heap: footprint(rasterBytes(shape)), held: startBytes(metadata) };
    const need = sumNeeds([Packer.NEED, neighborsNeed(shape), compressingNeed(shape, effort), own]);
    return { ...need, sinkBytes: mostCompressedBytes(shape) + startBytes(metadata) };
  },

  async write(clip, { effort, metadata, colors }, job, sink) {
    if (colors)
      job.warn("option-ignored", "An animated PNG is written with all its colours. Use gif for a palette.", {
        option: "colors",
      });
    const packer = await Packer.open(job);
    const { kernels } = packer;
    const patch = job.arena.alloc(rasterBytes(clip));
    // The number of frames comes before them.
    const writeStart = sink.postponeStart();
    let [frames, sequence] = [0, 0];
    for await (const { previous, current, next, ticks } of withNeighbors(clip, { tickMs: 1 }, job)) {
      const rect = previous ? (changedRect(previous, current, clip, kernels) ?? ONE_PIXEL) : wholeOf(clip);
      const mayBlend = previous !== undefined && clip.channels === 4 && clip.depth === 8;
      const blends = mayBlend && copyChanges(patch, { previous, current }, rect, clip, kernels);
      if (!blends) copyRect(patch, current, rect, clip);
      if (previous || next) await sink.write(packer.chunk("fcTL", controlOf(sequence++, rect, ticks, blends)));

      const emit = async (data: Uint8Array): Promise<void> => {
        await sink.write(previous ? packer.chunk("fdAT", bigEndian(sequence++), data) : packer.chunk("IDAT", data));
        await job.checkpoint("encode", clip.count ? frames / clip.count : 0);
      };
      const [shape, scope] = [{ ...shapeOf(clip), width: rect.width, height: rect.height }, job.arena.scope()];
      const compressor = new RowCompressor(shape, { effort, emit }, packer, scope);
      for (let y = 0; y < shape.height; y++) await compressor.add(patch + y * rowBytes(shape));
      scope.release();
      frames++;
    }
    const animation = frames > 1 ? [packer.chunk("acTL", bigEndian(frames, clip.loop))] : [];
    await writeStart(concat([packer.start(clip, metadata), ...animation]));
    return packer.chunk("IEND");
  },
};
