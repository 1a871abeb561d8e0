// Reads PNG. As a still, an animation gives its default picture.
import type { Open } from "../../core/codec.ts";
import { readChunks, warnOfTrailer } from "./chunks.ts";
import { PixelData } from "./data.ts";
import { animationOf } from "./frames.ts";
import { readRows, rowsNeed, shapeOf } from "./rows.ts";

export const open: Open = async (input, job) => {
  const png = await readChunks(input, job);
  const { frames, loop, metadata } = png;
  return {
    header: { ...shapeOf(png), format: "png", frames, loop, metadata },
    need: () => rowsNeed(png),
    async rows({ partial }) {
      const data = await PixelData.open(input, job);
      data.start(png.firstData);
      // Behind an animation's first picture come all the others, which a still must not wait for.
      const atEnd = input.canSeek || frames > 1 ? undefined : () => warnOfTrailer(input, metadata, job);
      return readRows(png, data, { partial, atEnd }, job, job.arena.scope());
    },
    animation: async () => (frames > 1 ? animationOf(png, input, job) : undefined),
  };
};
