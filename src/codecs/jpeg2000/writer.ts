// Writes JPEG 2000 and HTJ2K.

import { spoolMaker } from "#spool";
import { footprint } from "../../backends/wasm/heap.ts";
import type { Writer } from "../../core/codec.ts";
import type { Job } from "../../core/job.ts";
import { reserveStep } from "../../core/node.ts";
import { rasterBytes } from "../../core/rows.ts";
import { usedShare } from "../../core/used-range.ts";
import { createDiagnostic } from "../../diagnostics.ts";
import { invalidOption } from "../../errors.ts";
import type { Sink } from "../../io/sink.ts";
import type { Spool } from "../../io/spool.ts";
import { sumNeeds } from "../../memory/need.ts";
import type { Plane, Shape } from "../../types.ts";
import { Encoder, gpuCostOf } from "./encode/encoder.ts";
import { assemble, preamble, send } from "./encode/file.ts";
import { deepestOf, encoderNeed, goesByRange, type Options, type OwnOptions, survey } from "./encode/need.ts";
import { encodeAtRate, type Finish } from "./encode/rate.ts";
import { type Setup, setUp, stepForQuality } from "./encode/setup.ts";
import { type ComponentGroup, sourceOfRows, sourcesOfPlanes, startsWithColor } from "./encode/source.ts";
import { MAX_COMPONENTS } from "./limits.ts";

const MAX_SUBSAMPLING = 255;
/** A picture with more bytes than this does not keep its coded ones in memory, if it can help it. */
const SPOOLS_FROM_BYTES = 2 ** 27;

function setUpPixels(shape: Shape, options: Options): Setup {
  const components = Array.from({ length: shape.channels }, (_, channel) => ({
    depth: shape.depth,
    signed: options.isSigned === true && channel < (shape.channels > 2 ? 3 : 1),
    dx: 1,
    dy: 1,
  }));
  return setUp(shape, components, shape.channels >= 3, options);
}

function setUpPlanes(planes: Plane[], options: Options): Setup {
  if (planes.length > MAX_COMPONENTS)
    throw invalidOption(`There are ${planes.length} planes; the limit is ${MAX_COMPONENTS}.`);
  const width = Math.min(...planes.map((plane) => plane.width * plane.dx));
  const height = Math.min(...planes.map((plane) => plane.height * plane.dy));
  const components = planes.map(({ depth, signed, dx, dy, ...plane }, index) => {
    if (Math.max(dx, dy) > MAX_SUBSAMPLING)
      throw invalidOption(`dx and dy of plane ${index} must be at most ${MAX_SUBSAMPLING}.`);
    const [across, down] = [Math.ceil(width / dx), Math.ceil(height / dy)];
    if (plane.width !== across || plane.height !== down)
      throw invalidOption(
        `Plane ${index} must be ${across} x ${down} to cover a ${width} x ${height} picture with its dx and dy.`,
      );
    return { depth, signed, dx, dy };
  });
  return setUp({ width, height }, components, startsWithColor(planes), options);
}

/** With `spooledSink` the coded bytes wait on a disk, and the file goes to that sink. */
async function encodeSources(
  setup: Setup,
  sources: ComponentGroup[],
  options: Options,
  job: Job,
  spooledSink?: Sink,
): Promise<Uint8Array> {
  const { targetBytes, quality, effort, layers = 1, levels = 0 } = options;
  if (levels > setup.coding.levels)
    job.warn(
      "option-adjusted",
      `A picture or tile of this size takes ${setup.coding.levels} wavelet levels, so the file has no more.`,
      { option: "levels", value: setup.coding.levels },
    );
  if (layers > setup.layers)
    job.warn("option-adjusted", "An HTJ2K code-block has one pass, so the file has one layer.", {
      option: "layers",
      value: setup.layers,
    });
  const { blocks, indexBytes } = survey(setup, options);
  job.arena.hold(indexBytes);
  const boxes = preamble(setup.canvas, options);
  const newSpool = (): Spool => {
    const spool = (spoolMaker() as () => Spool)();
    job.account.onClose(() => spool.close());
    return spool;
  };
  const spools = spooledSink && { coded: newSpool(), pixels: newSpool() };
  const encoder = new Encoder(setup, sources, await job.kernels("jpeg2000"), job, options.onGpu, spools);
  const target = targetBytes === undefined ? undefined : targetBytes - boxes.length;
  const share = goesByRange(options, deepestOf(setup)) ? await usedShare(sources, job) : 1;
  const step = stepForQuality(quality) * share;
  const finish: Finish = (pieces, bytes) => assemble(boxes, pieces, job, bytes);
  const coded = await encodeAtRate(encoder, { target, step, effort, blocks }, finish);
  await job.checkpoint("encode", 1);
  if (coded instanceof Uint8Array) return coded;
  return spools ? send(boxes, coded, spools.coded, spooledSink, job) : finish(coded);
}

/** A search reads the pixels several times, the GPU takes them all at once, and their range must be known before the first. */
const keepsPixels = (options: Options, { depth }: Shape): boolean =>
  options.targetBytes !== undefined || options.onGpu === true || goesByRange(options, depth);

/** A search codes the picture several times, and a caller who takes no pieces will hold the file anyway. */
const usesDisk = (options: Options, shape: Shape): boolean =>
  "sink" in options &&
  options.targetBytes === undefined &&
  !("targetScore" in options) &&
  !options.onGpu &&
  (options.spools || rasterBytes(shape) > SPOOLS_FROM_BYTES) &&
  spoolMaker() !== undefined;

export const writer: Writer<OwnOptions> = {
  holds: ({ container = true }) => (container ? ["icc", "exif", "xmp", "iptc", "xml", "density"] : []),
  layout: ({ channels, depth }) => ({ channels, depth }),

  gpuCost(shape, options) {
    const cost = gpuCostOf(setUpPixels(shape, options), [shape]);
    // The GPU takes all the pixels at once.
    return usesDisk({ ...options, onGpu: false }, shape) ? { ...cost, isOnlyOnRequest: true } : cost;
  },

  need(shape, options) {
    const pixels = keepsPixels(options, shape) ? footprint(rasterBytes(shape)) : 0;
    return sumNeeds([
      encoderNeed(setUpPixels(shape, options), [shape], options, usesDisk(options, shape)),
      { heap: pixels },
    ]);
  },

  frugal(options, shape) {
    const { depth } = shape;
    if (!goesByRange(options, depth) && usesDisk({ ...options, spools: true }, shape))
      return { options: { ...options, spools: true } };
    const warning =
      "To stay within its memory, this job set its quality by all that the samples' depth can hold, not by what they use.";
    const diagnostic = createDiagnostic("memory-fallback", warning, { setting: "quality" });
    return goesByRange(options, depth) ? { options: { ...options, byNominalRange: true }, diagnostic } : undefined;
  },

  async write(rows, options, job, sink) {
    return encodeSources(
      setUpPixels(rows, options),
      [await sourceOfRows(rows, keepsPixels(options, rows), job)],
      options,
      job,
      usesDisk(options, rows) ? sink : undefined,
    );
  },

  async writePlanes(planes, options, job) {
    const setup = setUpPlanes(planes, options);
    const sources = sourcesOfPlanes(planes, job);
    const shapes = sources.map(({ shape }) => shape);
    const onGpu = await reserveStep(job, gpuCostOf(setup, shapes), (onGpu) =>
      encoderNeed(setup, shapes, { ...options, onGpu }),
    );
    return encodeSources(setup, sources, { ...options, onGpu }, job);
  },
};
