// Plans `decode` and `decodePlanes`.

import type { Reader } from "../core/codec.ts";
import { planesOf } from "../core/image.ts";
import type { Job } from "../core/job.ts";
import { type Node, reserveFor, runTree } from "../core/node.ts";
import { rasterBytes } from "../core/rows.ts";
import { collectImage } from "../core/transfer.ts";
import { rectBefore, type Size } from "../core/turn.ts";
import { invalidOption } from "../errors.ts";
import type { DecodeOptions } from "../options/schema.ts";
import type { Frame, Image, Plane, Rect } from "../types.ts";
import { Plan } from "./plan.ts";
import { pageOf, reelOf, warnOfOthers } from "./reel.ts";
import { orient } from "./stages/orient.ts";

const FILTER_MARGIN = 2;

export function regionOf(given: DecodeOptions["region"], { width, height }: Size): Rect {
  if (!given) return { x: 0, y: 0, width, height };
  const region = Array.isArray(given) ? { x: given[0], y: given[1], width: given[2], height: given[3] } : given;
  if (region.x + region.width <= width && region.y + region.height <= height) return region;
  const corner = `${region.x + region.width}, ${region.y + region.height}`;
  throw invalidOption(`region ends at ${corner}, outside this ${width} x ${height} picture. Choose one inside it.`);
}

/** Both edges round up, as on JPEG 2000's grids, but at least one pixel is left. */
function scaled(rect: Rect, scale: number): Rect {
  const edge = (position: number): number => Math.ceil(Number((position * scale).toPrecision(12)));
  const [right, bottom] = [edge(rect.x + rect.width), edge(rect.y + rect.height)];
  const [x, y] = [Math.min(edge(rect.x), right - 1), Math.min(edge(rect.y), bottom - 1)];
  return { x, y, width: right - x, height: bottom - y };
}

export function planDecode(reader: Reader, options: DecodeOptions, job: Job): Plan {
  const { scale = 1, raw = false, depth = raw ? "source" : 8, colorSpace = raw ? "source" : "srgb" } = options;
  const plan = new Plan(reader, options, job);
  const stored = rectBefore(regionOf(options.region, plan.uprightSize), plan.uprightSize, plan.upright);
  const { width, height } = scaled(stored, scale);
  job.requirePixels("result", width, height);
  if (plan.nativeScale(scale) === scale) plan.select(scale, scaled(stored, scale));
  else plan.frame({ bounds: stored, window: stored, size: { width, height } }, FILTER_MARGIN);
  if (colorSpace === "srgb") plan.convertToSrgb();
  plan.setDepth(depth === "source" ? plan.depth : depth, options.depth !== undefined);
  plan.chain.add((shape) => orient(shape, plan.upright));
  return plan;
}

/** Collects a plan's rows into an image. `extraBytes` is what the caller will hold beside it. */
export function imageNode({ chain: { node, shape }, metadata }: Plan, extraBytes = 0): Node<Image> {
  return {
    inputs: [node],
    need: () => ({ held: rasterBytes(shape) + extraBytes }),
    async open(job, scope) {
      const image = await collectImage(await node.open(job, scope), job, scope);
      return Object.keys(metadata).length > 0 ? { ...image, metadata } : image;
    },
  };
}

export function decodeImage(reader: Reader, options: DecodeOptions, job: Job): Promise<Image> {
  return runTree(imageNode(planDecode(reader, options, job)), job);
}

/** Every frame, or every page. */
export async function* decodeEach(reader: Reader, options: DecodeOptions, job: Job): AsyncGenerator<Frame> {
  if (options.page !== undefined) {
    yield { ...(await decodeImage(await pageOf(reader, options.page, options, job), options, job)), durationMs: 0 };
    return;
  }
  const reel = await reelOf(reader, options, job);
  if (reel) {
    const root = imageNode(planDecode(reel, options, job));
    await reserveFor({ inputs: [root], repeats: reel.count, need: () => ({}) }, job);
    for await (const { result, durationMs } of reel.play(root)) yield { ...result, durationMs };
    return;
  }
  const pages = reader.page ? reader.header.frames : 1;
  job.requireFrames("file", pages, 0, 0);
  for (let index = 0; index < pages; index++) {
    const image = await decodeImage(await pageOf(reader, index, options, job), options, job);
    if (!reader.page) warnOfOthers(reader, job);
    job.arena.releaseAll();
    job.arena.hold(-image.data.byteLength);
    yield { ...image, durationMs: 0 };
    job.account.renew();
  }
}

export async function decodeToPlanes(reader: Reader, options: DecodeOptions, job: Job): Promise<Plane[]> {
  const { scale = 1, partial = false, codebook } = options;
  if (options.window) throw invalidOption("Planes are exact samples, so window does not apply. Use decode for it.");
  if (!reader.planes) {
    const plan = planDecode(reader, { ...options, raw: true }, job);
    const { width, height, channels } = plan.chain.shape;
    const planesBytes = width * height * channels * Int32Array.BYTES_PER_ELEMENT;
    const image = await runTree(imageNode(plan, planesBytes), job);
    job.arena.hold(planesBytes);
    return planesOf(image, reader.header.details?.signed);
  }
  if ((reader.nativeScale?.(scale, "planes") ?? 1) !== scale) {
    const least = reader.nativeScale?.(0, "planes") ?? 1;
    const advice = least === 1 ? "Leave scale out." : `Use a power of two from 1/${1 / least} to 1.`;
    throw invalidOption(`The planes of this file cannot be decoded at scale ${scale}. ${advice}`);
  }
  const region = options.region && scaled(regionOf(options.region, reader.header), scale);
  const request = { scale, region, partial, raw: true, codebook };
  return reader.planes(request);
}
