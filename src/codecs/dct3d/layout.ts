// How a clip is cut up and stored (docs/bwv.md). A group is up to eight frames, and a slice is a run of a group's rows.
// Every slice decodes on its own.
import type { Geometry, Method } from "../../bwv/container.ts";
import { type Fields, numbers } from "../../bwv/fields.ts";
import { MAX_TICKS } from "../../bwv/video.ts";
import { concat, roundUp } from "../../core/bytes.ts";
import { frameBytes, INTERLACINGS, planesOfFrame, SITINGS, type VideoFormat } from "../../core/video.ts";
import { corrupt } from "../../errors.ts";

export const METHOD: Method = { id: 4, version: 1, label: "3D DCT file" };
export const GROUP_FRAMES = 8;
export const MAX_STEP = 32767;
/** Whole cubes of halved chroma. */
const ROW_UNIT = 16;
/** A slice of about this many pixels a frame has the symbols to pay for its models' learning. */
const SLICE_PIXELS = 2 ** 19;
const MAX_NUMBER = 2 ** 31 - 1;

export interface Layout extends VideoFormat {
  sliceRows: number;
  loop: number;
  /** Unknown for a clip that was written from a stream. */
  count?: number;
}

export interface Group {
  /** Of luma and of chroma, in eighths of a level. */
  steps: number[];
  /** Of each frame. */
  ticks: number[];
  slices: Uint8Array[];
}

export function sliceRowsFor({ width, height }: VideoFormat): number {
  return roundUp(height / Math.ceil((width * height) / SLICE_PIXELS), ROW_UNIT);
}

/** Each slice as a clip of its own, with the row that it starts at. */
export function slicesOf(layout: Layout): (VideoFormat & { top: number })[] {
  const { height, sliceRows } = layout;
  return Array.from({ length: Math.ceil(height / sliceRows) }, (_, index) => {
    const top = index * sliceRows;
    return { ...layout, top, height: Math.min(sliceRows, height - top) };
  });
}

/** Calls `visit` with each plane's part of a slice: in a whole frame, and in frame `index` of the slice's own samples. */
export function eachPart(
  layout: Layout,
  slice: ReturnType<typeof slicesOf>[number],
  [frame, samples, index]: [frame: Uint8Array, samples: Uint8Array, index: number],
  visit: (inFrame: Uint8Array, inSlice: Uint8Array) => void,
): void {
  const wholes = planesOfFrame(layout);
  for (const [plane, { width, height, offset }] of planesOfFrame(slice).entries()) {
    const start = wholes[plane].offset + (slice.top >> (plane > 0 ? layout.chromaShift : 0)) * width;
    const own = index * frameBytes(slice) + offset;
    visit(frame.subarray(start, start + width * height), samples.subarray(own, own + width * height));
  }
}

export function packParameters(layout: Layout): Uint8Array {
  const { sliceRows, count = 0, loop, ticksPerSecond, isFullRange, siting, interlacing, aspect } = layout;
  return numbers(
    sliceRows / ROW_UNIT,
    count,
    Math.min(loop, MAX_NUMBER),
    ticksPerSecond,
    Number(isFullRange),
    siting,
    interlacing,
    ...aspect,
  );
}

export function parseParameters({ width, height, channels, chromaShift }: Geometry, fields: Fields): Layout {
  if (channels !== 1 && channels !== 3) throw corrupt(METHOD.label, `it has ${channels} channels`);
  return {
    ...{ width, height, channels, chromaShift },
    sliceRows: ROW_UNIT * fields.number("height of a slice", 1, Math.ceil(height / ROW_UNIT)),
    count: fields.number("count of frames", 0, MAX_NUMBER) || undefined,
    loop: fields.number("count of plays", 0, MAX_NUMBER),
    ticksPerSecond: fields.number("unit of time", 1, MAX_TICKS),
    isFullRange: fields.number("range", 0, 1) === 1,
    siting: fields.number("siting of chroma", 0, SITINGS.length - 1),
    interlacing: fields.number("interlacing", 0, INTERLACINGS.length - 1),
    aspect: [0, 1].map(() => fields.number("pixel aspect", 0, MAX_NUMBER)),
  };
}

export function packGroup({ steps, ticks, slices }: Group): Uint8Array {
  const lengths = slices.map((slice) => numbers(slice.length));
  return concat([
    numbers(ticks.length, ...ticks, ...steps),
    ...slices.flatMap((slice, index) => [lengths[index], slice]),
  ]);
}

export const framesOfGroup = (fields: Fields): number => fields.number("count of a group's frames", 1, GROUP_FRAMES);

export function parseGroup(fields: Fields, sliceCount: number): Group {
  const ticks = Array.from({ length: framesOfGroup(fields) }, () => fields.number("duration", 0, MAX_TICKS));
  const steps = [0, 1].map(() => fields.number("step", 1, MAX_STEP));
  const slices = Array.from({ length: sliceCount }, () =>
    fields.bytes("slice", fields.number("length of a slice", 0, MAX_NUMBER)),
  );
  if (fields.rest().length > 0) throw corrupt(METHOD.label, "one of its groups is too long");
  return { steps, ticks, slices };
}
