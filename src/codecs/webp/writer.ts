// Writes WebP.
import { footprint } from "../../backends/wasm/heap.ts";
import type { Writer } from "../../core/codec.ts";
import { fitQuality } from "../../core/rate.ts";
import { hasAlpha, toRgba } from "../../core/rows.ts";
import { sumNeeds } from "../../memory/need.ts";
import { metadataBytes } from "../../metadata/policy.ts";
import { clips } from "./animate.ts";
import { encodeStill, encodingNeed } from "./encode.ts";
import { decodingNeed } from "./reader.ts";
import { buildFile, LABEL } from "./riff.ts";

export const writer: Writer = {
  layout: (shape) => ({ channels: hasAlpha(shape) ? 4 : 3, depth: 8 }),
  need: (shape, options) =>
    sumNeeds([
      encodingNeed(shape, options),
      { heap: footprint(4 * shape.width), held: metadataBytes(options.metadata) },
    ]),
  rereadNeed: (shape) =>
    decodingNeed({ ...shape, hasAlpha: hasAlpha(shape), isLossless: false }, shape.width * shape.height),
  clips,

  async write(rows, options, job) {
    const picture = { width: rows.width, height: rows.height, data: await toRgba(rows, job) };
    const encodeAt = async (quality: number): Promise<Uint8Array> => {
      await job.checkpoint("encode", 0);
      return buildFile(await encodeStill(picture, { ...options, quality }, job), options.metadata);
    };
    const { targetBytes, quality } = options;
    return targetBytes === undefined ? encodeAt(quality) : fitQuality(LABEL, targetBytes, encodeAt);
  },
};
