// Conversions that go through a grid of colours: ICC profiles made of tables, CMYK and CIELab.
import type { ColorLayout } from "#kernels/pixels";
import { footprints, move } from "../backends/wasm/heap.ts";
import { clamp } from "../core/bytes.ts";
import type { Job } from "../core/job.ts";
import { pixelBytes } from "../core/rows.ts";
import type { Scope } from "../memory/arena.ts";
import { type Need, sumNeeds } from "../memory/need.ts";
import type { Shape } from "../types.ts";
import { type Conversion, type ConvertRow, outputTable, outputTableBytes } from "./conversion.ts";
import { linearFromSrgb, srgbFromLinear } from "./curves.ts";
import { colorSpaceOf, XYZ_TO_SRGB } from "./icc.ts";
import { lcmsNeed, SPACES, sampleProfile, type TableSpace } from "./lcms.ts";
import { applied, D50 } from "./matrix.ts";

/** By the number of inputs. */
const NODES: Record<number, number> = { 1: 256, 3: 33, 4: 17 };
const MS_PER_NODE = 0.002;
/** Keeps a hostile profile's colours finite. */
const MAX_LEVEL = 8;
export const IGNORED_PROFILE =
  "The colour profile is damaged, makes no sense or is for other channels, so it was ignored.";

/** From levels of 0 to 1 to linear sRGB, which may overshoot. */
type ColorModel = (levels: number[]) => number[];

const nodeCount = (inputs: number): number => NODES[inputs] ** inputs;

function gridNeed({ inputs, depth }: ColorLayout): Need {
  const bytes = 3 * nodeCount(inputs) * Float32Array.BYTES_PER_ELEMENT;
  return { heap: footprints([bytes, outputTableBytes(depth)]), held: bytes, cpuMs: nodeCount(inputs) * MS_PER_NODE };
}

function sampled(model: ColorModel, inputs: number): Float32Array {
  const nodes = NODES[inputs];
  const grid = new Float32Array(3 * nodeCount(inputs));
  const levels = new Array<number>(inputs).fill(0);
  for (let node = 0; node < nodeCount(inputs); node++) {
    for (let input = inputs - 1, rest = node; input >= 0; input--, rest = Math.floor(rest / nodes))
      levels[input] = (rest % nodes) / (nodes - 1);
    grid.set(model(levels), 3 * node);
  }
  return grid;
}

/** Undefined if the profile is of no use. One that gives its two ends the same colour makes no sense. */
async function gridOfProfile(icc: Uint8Array, space: TableSpace, job: Job): Promise<Float32Array | undefined> {
  const levels = await sampleProfile(icc, space, NODES[SPACES[space].channels], job);
  const grid = levels?.map((level) => linearFromSrgb(clamp(level, -MAX_LEVEL, MAX_LEVEL) || 0));
  const green = (node: number): number => clamp(grid?.at(3 * node + 1) ?? 0, 0, 1);
  return Math.abs(green(-1) - green(0)) > 0.1 ? grid : undefined;
}

async function through(values: Float32Array, layout: ColorLayout, job: Job, scope: Scope): Promise<ConvertRow> {
  const kernels = await job.kernels("pixels");
  const { samples, lastIndex } = outputTable(srgbFromLinear, layout.depth);
  const grid = { values: scope.put(values), nodes: NODES[layout.inputs], table: scope.put(samples), lastIndex };
  return (target, source, pixels) => kernels.lookUpColors(target, source, pixels, layout, grid);
}

/** For grey or RGB. If the profile turns out to be of no use, the pixels stay as they are, with a warning. */
export function tableConversion(icc: Uint8Array, format: Pick<Shape, "channels" | "depth">): Conversion {
  const { channels, depth } = format;
  const space = channels > 2 ? "RGB " : "GRAY";
  const layout = {
    inputs: SPACES[space].channels,
    sourceChannels: channels,
    targetChannels: channels,
    depth,
    inverted: 0,
  };
  // An animation starts it for every frame.
  let sampling: Promise<Float32Array | undefined> | undefined;
  return {
    need: sumNeeds([gridNeed(layout), lcmsNeed(icc)]),
    async start(job, scope) {
      sampling ??= gridOfProfile(icc, space, job);
      const grid = await sampling;
      if (grid) return through(grid, layout, job, scope);
      job.warn("color-profile-ignored", IGNORED_PROFILE, { source: "icc" });
      return (target, source, pixels) => move(target, source, pixels * pixelBytes(format));
    },
  };
}

let pressGrid: Float32Array | undefined;

/**
 * For cyan, magenta, yellow and black: by the file's own profile, else by a model of press inks, or by multiplication if `raw`.
 * A sample is the ink's coverage, unless the layout says that it is inverted.
 */
export function inkConversion(
  given: Omit<ColorLayout, "inputs">,
  icc: Uint8Array | undefined,
  raw: boolean,
): Conversion {
  const layout = { ...given, inputs: 4 };
  const own = icc && colorSpaceOf(icc) === "CMYK" ? icc : undefined;
  return {
    need: raw ? {} : sumNeeds([gridNeed(layout), own ? lcmsNeed(own) : {}]),
    async start(job, scope) {
      const kernels = await job.kernels("pixels");
      if (raw) return (target, source, pixels) => kernels.multiplyInks(target, source, pixels, layout);
      const grid = own && (await gridOfProfile(own, "CMYK", job));
      if (grid) return through(grid, layout, job, scope);
      if (icc)
        job.warn(
          "color-profile-ignored",
          "The ink profile is damaged or makes no sense, so it was ignored and usual press inks assumed.",
          { source: "icc" },
        );
      pressGrid ??= sampled((await import("./press.ts")).pressInks, 4);
      return through(pressGrid, layout, job, scope);
    },
  };
}

/** The values of L*, a* and b* that the lowest and the highest sample stand for. */
export type LabRanges = [low: number, high: number][];

/** For CIELab, whose white becomes sRGB's. */
export function labConversion(given: Omit<ColorLayout, "inputs">, ranges: LabRanges): Conversion {
  const layout = { ...given, inputs: 3 };
  const model: ColorModel = (levels) => {
    const [lightness, a, b] = ranges.map(([low, high], axis) => low + (high - low) * levels[axis]);
    const y = (lightness + 16) / 116;
    const roots = [y + a / 500, y, y - b / 200].map((root) => clamp(root, -MAX_LEVEL, MAX_LEVEL));
    const xyz = roots.map((root, axis) => D50[axis] * (root > 6 / 29 ? root ** 3 : ((root - 4 / 29) * 108) / 841));
    return applied(XYZ_TO_SRGB, xyz);
  };
  return { need: gridNeed(layout), start: (job, scope) => through(sampled(model, 3), layout, job, scope) };
}
