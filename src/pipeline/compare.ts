// Plans `compare`.
import type { Reader } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { runTree } from "../core/node.ts";
import { hasAlpha } from "../core/rows.ts";
import { invalidOption } from "../errors.ts";
import type { CompareOptions } from "../options/schema.ts";
import type { Channels, Comparison } from "../types.ts";
import { planDecode } from "./decode.ts";
import { measureNode } from "./metrics/measure.ts";
import { backdropsFor, hasScore, LEAST_SIDE } from "./metrics/score.ts";
import { convert } from "./stages/convert.ts";

/** Compares both upright and in sRGB, with the channels and the depth of the richer one. */
export async function comparePictures(readers: Reader[], options: CompareOptions, job: Job): Promise<Comparison> {
  const headers = readers.map((reader) => reader.header);
  const depth = options.window ? 8 : Math.max(8, ...headers.map((header) => header.depth));
  const channels = ((headers.some((header) => header.channels > 2) ? 3 : 1) +
    (headers.some(hasAlpha) ? 1 : 0)) as Channels;
  const plans = readers.map((reader) => planDecode(reader, { ...options, depth: "source" }, job));
  const [a, b] = plans.map((plan) => plan.chain.shape);
  if (a.width !== b.width || a.height !== b.height) {
    throw invalidOption(
      `The pictures are ${a.width} x ${a.height} and ${b.width} x ${b.height}. Compare two of one size.`,
    );
  }
  if (options.perceptual && !hasScore(a))
    throw invalidOption(
      `perceptual needs pictures of at least ${LEAST_SIDE} x ${LEAST_SIDE}, not ${a.width} x ${a.height}. Leave it out.`,
    );
  for (const { chain } of plans) chain.add((shape) => convert(shape, { channels, depth }));
  const inputs = plans.map(({ chain }) => chain.node);
  const backdrops = options.perceptual ? backdropsFor(a) : undefined;
  const comparison = await runTree(measureNode(inputs, plans[0].chain.shape, backdrops), job);
  for (const [index, { header }] of readers.entries()) {
    if (header.frames > 1 && options.page === undefined)
      job.warn(
        "frames-dropped",
        `The ${index ? "second" : "first"} picture has more frames or pages. Set page to compare another than its first.`,
        { unit: readers[index].page ? "pages" : "frames", input: index ? "b" : "a" },
      );
  }
  const { diagnostics, warnings } = job.report();
  return { ...comparison, diagnostics, ...(warnings.length > 0 && { warnings }) };
}
