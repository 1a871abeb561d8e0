// From a region of the scaled picture to its rows of pixels.

import type { ConvertRow } from "../../../color/conversion.ts";
import { clamp } from "../../../core/bytes.ts";
import type { DecodedRows } from "../../../core/codec.ts";
import type { Job } from "../../../core/job.ts";
import type { Rect, Shape } from "../../../types.ts";
import { type Box, heightOf, intersect, shrink, widthOf } from "../box.ts";
import type { Canvas } from "../stream/parameters.ts";
import { type ChannelPlan, channelCount, PixelRows } from "./channels.ts";
import type { Decoder } from "./decoder.ts";
import type { Selection } from "./tile-plan.ts";

/**
 * The rows to give, and what to decode for them. A picture that does not start at 0 can shrink to a pixel less than
 * the pipeline expects, and then `box` passes the selection.
 */
export interface PixelSelection {
  selection: Selection;
  box: Box;
  shape: Shape;
  origin: { x: number; y: number };
}

export function regionOf({ picture }: Canvas, scale: number, region: Rect | undefined): Rect {
  return (
    region ?? { x: 0, y: 0, width: Math.ceil(widthOf(picture) * scale), height: Math.ceil(heightOf(picture) * scale) }
  );
}

export function selectPixels(
  canvas: Canvas,
  plan: ChannelPlan,
  scale: number,
  region: Rect | undefined,
): PixelSelection {
  const whole = shrink(canvas.picture, 1 / scale);
  const { x, y, width, height } = regionOf(canvas, scale, region);
  // The margin takes in a sample of every subsampled component.
  const { channels, depth } = plan;
  const [dx, dy] = [Math.max(...channels.map(({ dx }) => dx)), Math.max(...channels.map(({ dy }) => dy))];
  const x0 = clamp(Math.min(whole.x0 + x, whole.x1 - 1) - dx + 1, whole.x0, whole.x1);
  const y0 = clamp(Math.min(whole.y0 + y, whole.y1 - 1) - dy + 1, whole.y0, whole.y1);
  const x1 = Math.max(whole.x0 + x + width, Math.min(x0 + dx, whole.x1));
  const y1 = Math.max(whole.y0 + y + height, Math.min(y0 + dy, whole.y1));
  const box = { x0, y0, x1, y1 };
  return {
    selection: {
      reduction: -Math.log2(scale),
      box: intersect(box, whole),
      components: channels.map(({ component }) => component),
      movesSigned: true,
    },
    box,
    shape: { width: widthOf(box), height: heightOf(box), channels: channelCount(plan), depth },
    origin: { x: x0 - whole.x0, y: y0 - whole.y0 },
  };
}

export async function pixelsOf(
  decoder: Decoder,
  plan: ChannelPlan,
  { selection, box, shape, origin }: PixelSelection,
  job: Job,
  convert?: ConvertRow,
): Promise<DecodedRows> {
  const pixels = new PixelRows(decoder, plan, shape, box, selection.box, await job.kernels("jpeg2000"), job, convert);
  return { ...shape, origin, next: () => pixels.next() };
}
