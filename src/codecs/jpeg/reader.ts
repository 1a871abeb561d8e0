// Reads JPEG: sequential and progressive, Huffman and arithmetic, 8 and 12 bits; and lossless.

import type { DecodedRows, Open, ReadRequest } from "../../core/codec.ts";
import type { Job } from "../../core/job.ts";
import { reserveStep } from "../../core/node.ts";
import { rasterBytes } from "../../core/rows.ts";
import { corrupt, endsEarly } from "../../errors.ts";
import type { Input } from "../../io/input.ts";
import { sumNeeds } from "../../memory/need.ts";
import type { Shape } from "../../types.ts";
import type { OpenFile } from "./decode/coefficients.ts";
import { Decoder } from "./decode/decoder.ts";
import { LABEL } from "./decode/headers.ts";
import { inkStrips, inksNeed } from "./decode/inks.ts";
import { colorModelOf, type Layout, layoutOf } from "./decode/layout.ts";
import { planesBytes } from "./decode/planes.ts";
import { Segments } from "./decode/segments.ts";
import { MARKER } from "./tables.ts";

const SCALES = [1 / 8, 1 / 4, 1 / 2, 1];

/** A frame header may leave the height to a DNL segment after the first scan. */
async function findHeight(input: Input): Promise<number> {
  const rest = await input.rest();
  input.unread(rest);
  for (let at = rest.indexOf(0xff); at >= 0; at = rest.indexOf(0xff, at + 1)) {
    const height = rest[at + 1] === MARKER.lineCount ? (rest[at + 4] << 8) | rest[at + 5] : 0;
    if (height > 0) return height;
  }
  throw corrupt(LABEL, "its height is 0 and no DNL segment gives one");
}

export async function openFile(input: Input, job: Job): Promise<OpenFile> {
  const segments = new Segments(input, job);
  const firstScan = await segments.nextScan();
  const { frame } = segments;
  if (firstScan === "cut") throw endsEarly(LABEL);
  if (firstScan === "end" || !frame) throw corrupt(LABEL, "it has no picture before its end marker");
  frame.height ||= await findHeight(input);
  return { input, segments, frame, firstScan, scanStart: input.position };
}

function shapeOf({ width, height, depth, model }: Layout): Shape {
  return { width, height, depth, channels: model === "grey" ? 1 : 3 };
}

export const open: Open = async (input, job) => {
  const file = await openFile(input, job);
  const { frame, segments } = file;
  if (frame.lossless) return (await import("./lossless/reader.ts")).openLossless(file, job);
  const model = colorModelOf(frame, segments.hasJfif, segments.adobeTransform);
  const hasInks = frame.components.length === 4;
  const { metadata } = segments;
  const decoderFor = (request: ReadRequest, ownSizes = false): Decoder =>
    new Decoder(file, layoutOf(frame, model, request.scale, ownSizes), request, job);

  async function rows(request: ReadRequest): Promise<DecodedRows> {
    const decoder = decoderFor(request);
    const { layout, stripRows, top } = decoder;
    const components = await decoder.rows();
    const origin = { x: 0, y: top };
    if (!hasInks) return { ...components, origin };
    const toRgb = await inkStrips(layout, stripRows, request.raw, metadata.icc, job);
    return { ...shapeOf(layout), height: components.height, origin, next: async () => toRgb(await components.next()) };
  }

  return {
    // An ink profile is used up here, on the way to RGB.
    header: {
      ...shapeOf(layoutOf(frame, model, 1)),
      format: "jpeg",
      frames: 1,
      isLossless: false,
      metadata: hasInks ? { ...metadata, icc: undefined } : metadata,
    },
    altersSamples: hasInks,
    nativeScale: (wanted) => SCALES.find((scale) => scale >= wanted) ?? 1,
    gpuCost(request) {
      const { gpuCost, shape } = decoderFor(request);
      // Inks become colours on the CPU.
      return hasInks ? { ...gpuCost, isOnlyOnRequest: true } : { ...gpuCost, givesBytes: rasterBytes(shape) };
    },
    need(request) {
      const { need, layout, stripRows } = decoderFor(request);
      return sumNeeds([need, hasInks ? inksNeed(layout, stripRows, request.raw, metadata.icc) : {}]);
    },
    rows,
    async planes(request) {
      const on = (onGpu: boolean): Decoder => decoderFor({ ...request, onGpu }, true);
      const { gpuCost, layout } = on(true);
      // Samples of four bytes take longer to come back than to make.
      const cost = { ...gpuCost, isOnlyOnRequest: true };
      return on(
        await reserveStep(job, cost, (onGpu) => sumNeeds([on(onGpu).need, { held: planesBytes(layout) }])),
      ).planes();
    },
  };
};
