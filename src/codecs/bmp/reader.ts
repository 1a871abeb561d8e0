// Reads BMP. Rows are stored from the bottom up, so the whole file is held.

import { footprint, view } from "../../backends/wasm/heap.ts";
import type { Open } from "../../core/codec.ts";
import { rowsFrom, stripBytes } from "../../core/rows.ts";
import { timeFor } from "../../memory/need.ts";
import type { Channels, Shape } from "../../types.ts";
import { type Bmp, LABEL, readHeader, strideOf } from "./header.ts";
import { expandRuns } from "./runs.ts";

function channelsOf({ bits, masks, palette }: Bmp): Channels {
  if (bits > 8) return masks.length as Channels;
  return bits === 8 && palette.every((level, at) => at % 4 === 3 || level === at >> 2) ? 1 : 3;
}

export const open: Open = async (input, job) => {
  const bmp = await readHeader(input);
  const { width, height, bits, isRunLength, profile } = bmp;
  const shape: Shape = { width, height, channels: channelsOf(bmp), depth: 8 };
  const stride = strideOf(width, bits);
  // The profile follows the pixels.
  if (profile && !input.canSeek) await input.gather();
  if (profile) await job.account.claim(Math.min(profile.end - profile.start, input.length as number));
  const icc = profile && (await input.readAt(profile.start, profile.end - profile.start)).slice();
  return {
    header: { ...shape, format: "bmp", frames: 1, metadata: { icc, density: bmp.density } },
    prepare: () => input.measure(),
    need: () => ({
      heap: footprint(stripBytes(shape)) + footprint(stride) + footprint(width) + footprint(bmp.palette.length),
      held: input.gatherBytes + (isRunLength ? width * height : 0),
      cpuMs: timeFor(shape, { sample: 5, row: 600 }),
    }),
    async rows({ partial }) {
      const kernels = await job.kernels("raster");
      const data = (await input.rest()).subarray(bmp.pixelsAt);
      const [stored, indices, palette] = [job.arena.alloc(stride), job.arena.alloc(width), job.arena.put(bmp.palette)];
      job.arena.hold(isRunLength ? width * height : 0);
      const expanded = new Uint8Array(isRunLength ? width * height : 0);
      const isWhole = isRunLength
        ? expandRuns(expanded, data, bmp)
        : data.length >= stride * (height - 1) + Math.ceil((width * bits) / 8);
      if (!isWhole) job.missingPixels(LABEL, partial);

      return rowsFrom(shape, job, (target, y) => {
        const row = bmp.isTopDown ? y : height - 1 - y;
        if (isRunLength) view.u8(indices, width).set(expanded.subarray(row * width, (row + 1) * width));
        else
          view
            .u8(stored, stride)
            .fill(0)
            .set(data.subarray(row * stride, (row + 1) * stride));
        if (bits < 8 && !isRunLength) kernels.unpackBits(indices, stored, width, bits);
        if (bits <= 8)
          kernels.applyPalette(target, bits < 8 || isRunLength ? indices : stored, width, palette, shape.channels);
        else
          for (const [channel, mask] of bmp.masks.entries())
            kernels.extractField(target + channel, shape.channels, stored, bits / 8, width, mask);
      });
    },
  };
};
