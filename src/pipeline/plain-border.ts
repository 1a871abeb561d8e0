// `trim: "border"`: a first pass over the picture finds how much of each side has one colour.
import { view } from "../backends/wasm/heap.ts";
import type { Reader } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { type Node, reserveFor } from "../core/node.ts";
import { eachStrip } from "../core/rows.ts";
import { timeFor } from "../memory/need.ts";
import { parseColor } from "../options/color.ts";
import type { BorderTrim } from "../options/groups/geometry.ts";
import type { Rect } from "../types.ts";
import { planDecode, regionOf } from "./decode.ts";
import { type FrameOptions, Reel, withFrames } from "./reel.ts";
import { convert } from "./stages/convert.ts";

/** Enough for the noise that JPEG leaves beside an edge. */
const DEFAULT_TOLERANCE = 10;
const RGBA = 4;
const ALPHA = 3;

type Options = FrameOptions & Parameters<typeof planDecode>[1];

/** What differs from the border in any frame, or all of a picture that has one colour. */
async function findContent(reader: Reader, trim: BorderTrim, options: Options, job: Job): Promise<Rect> {
  const { tolerance = DEFAULT_TOLERANCE, keep = 0 } = trim;
  const { chain, uprightSize } = planDecode(reader, { ...options, depth: 8, colorSpace: "srgb" }, job);
  chain.add((shape) => convert(shape, { channels: RGBA }));
  const { width, height } = chain.shape;
  let color = trim.color ? parseColor(trim.color)?.map((level) => level * 255) : undefined;
  let [left, top, right, bottom] = [width, height, 0, 0];

  const scanRow = (row: Uint8Array, y: number): void => {
    color ??= [...row.subarray(0, RGBA)];
    const border = color;
    const differs = (x: number): boolean => {
      // Nothing shows of a clear pixel's colour.
      const first = border[ALPHA] === 0 ? ALPHA : 0;
      for (let channel = first; channel < RGBA; channel++)
        if (Math.abs(row[RGBA * x + channel] - border[channel]) > tolerance) return true;
      return false;
    };
    let [start, end] = [0, width];
    while (start < width && !differs(start)) start++;
    if (start === width) return;
    while (end > right && !differs(end - 1)) end--;
    [left, top, right, bottom] = [
      Math.min(left, start),
      Math.min(top, y),
      Math.max(right, end),
      Math.max(bottom, y + 1),
    ];
  };
  const scan: Node<void> = {
    inputs: [chain.node],
    need: () => ({ cpuMs: timeFor(chain.shape, { sample: 3 }) }),
    open: async (_, scope) =>
      eachStrip(await chain.node.open(job, scope), ({ address, stride, rows }, first) => {
        for (let y = 0; y < rows; y++) scanRow(view.u8(address + y * stride, RGBA * width), first + y);
      }),
  };
  await reserveFor({ inputs: [scan], repeats: reader instanceof Reel ? reader.count : 1, need: () => ({}) }, job);
  await job.arena.briefly(async () => {
    if (reader instanceof Reel) for await (const _ of reader.play(scan));
    else await scan.open(job, job.arena.scope());
  });

  const scanned = regionOf(options.region, uprightSize);
  if (right === 0) return scanned;
  const [x, y] = [Math.max(0, left - keep), Math.max(0, top - keep)];
  const size = { width: Math.min(width, right + keep) - x, height: Math.min(height, bottom + keep) - y };
  return { x: scanned.x + x, y: scanned.y + y, ...size };
}

/** The part of the upright picture within its border. */
export const contentOf = (reader: Reader, trim: BorderTrim, options: Options, job: Job): Promise<Rect> =>
  withFrames(reader, options, job, (frames) => findContent(frames, trim, options, job));
