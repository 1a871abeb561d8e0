// Merges aligned pictures: each contourlet coefficient comes from the one with more energy around it.

import { OPERATION } from "../codecs/contourlet/program.ts";
import { MAX_SPINS, Spinner } from "../codecs/contourlet/spinning.ts";
import { runJob } from "../core/job.ts";
import { hasAlpha } from "../core/rows.ts";
import { invalidOption } from "../errors.ts";
import { field, integer, type Values } from "../options/fields.ts";
import type { Channels, Image, Report } from "../types.ts";
import { checkPicture, isImage, type Picture, pictureOf, planeCount, planeOf } from "./channels.ts";
import { CONTOURLET_OPTIONS, settingsOf } from "./contourlet.ts";
import type { Grid } from "./grid.ts";
import { type AnyGrid, checkResidence, type GpuGrid, type OnGpu, onHost, placed } from "./resident.ts";

const DIRECTIONS = [0, 2, 2, 3, 3];
const SPINS = 2;
const ORDINALS = ["The first picture", "The second picture"];
const WINDOW = [1, 2, 2, 2, 1];

export const FUSE_OPTIONS = {
  spins: field(integer(1, MAX_SPINS), {
    help: "Shifted copies to average. More is better and slower.",
    default: SPINS,
  }),
  ...CONTOURLET_OPTIONS,
  directions: { ...CONTOURLET_OPTIONS.directions, default: DIRECTIONS.join("-") },
};
export type FuseOptions = Values<typeof FUSE_OPTIONS>;

/** A picture with the channels and depth that hold both. */
function commonKind(a: Picture, b: Picture): Picture {
  if (a.width !== b.width || a.height !== b.height) {
    throw invalidOption(
      `Pictures to fuse must have one size, but these are ${a.width} x ${a.height} and ${b.width} x ${b.height}. ` +
        "Align and crop them first.",
    );
  }
  if (isImage(a) !== isImage(b)) throw invalidOption("Fuse images or plain arrays, not some of each.");
  if (!isImage(a) || !isImage(b)) return a;
  const colors = Math.max(planeCount(a), planeCount(b));
  const channels = (colors + Number(hasAlpha(a) || hasAlpha(b))) as Channels;
  return { ...(planeCount(a) === colors ? a : b), channels, depth: Math.max(a.depth, b.depth) };
}

const isPicture = (value: unknown): value is Picture | GpuGrid =>
  typeof value === "object" && value !== null && ("data" in value || "buffer" in value);

type Operands<Kind, Options> =
  [pictures: Kind[], options: Options] | [a: Kind, b: Kind, ...others: Kind[], options: Options];
type Plain<Kind> = Operands<Kind, FuseOptions | undefined> | [pictures: Kind[]] | [a: Kind, b: Kind, ...others: Kind[]];

/**
 * Takes two pictures or more, one by one or as a list. Images give an Image, with the colours, alpha and depth of the
 * richest, and Grids give unrounded floats.
 * @example const sharp = await fuse([near, middle, far], { spins: 4 });
 */
export function fuse(...operands: Plain<Image>): Promise<Image & Report>;
export function fuse(...operands: Operands<AnyGrid, FuseOptions & OnGpu>): Promise<GpuGrid & Report>;
export function fuse(...operands: Plain<AnyGrid>): Promise<Grid<Float32Array> & Report>;
export async function fuse(...operands: unknown[]): Promise<(Picture | GpuGrid) & Report> {
  const isList = Array.isArray(operands[0]);
  const hasOptions = operands.length > (isList ? 1 : 2) && !isPicture(operands.at(-1));
  const pictures = (isList ? operands[0] : hasOptions ? operands.slice(0, -1) : operands) as (Picture | GpuGrid)[];
  const checked = checkResidence(FUSE_OPTIONS, hasOptions ? operands.at(-1) : undefined);
  if (pictures.length < 2) throw invalidOption(`fuse takes at least two pictures, not ${pictures.length}.`);
  return runJob(checked, async (job) => {
    const sources: Picture[] = [];
    for (const [index, picture] of pictures.entries())
      sources.push(checkPicture(await onHost(picture, job), ORDINALS[index] ?? `Picture ${index + 1}`));
    const like = sources.reduce(commonKind);
    job.requirePixels("picture", like.width, like.height);
    const count = planeCount(like);
    const spinner = new Spinner(like, settingsOf(checked, DIRECTIONS), sources.length);
    const { program } = spinner;
    const [merged, next] = spinner.transforms;
    spinner.record(checked.spins ?? SPINS, (picture) => {
      if (picture === 0) return;
      const share = 1 / (picture + 1);
      program.shift(merged.lowpass, next.lowpass, 0, 0, { gain: share, other: merged.lowpass, keep: 1 - share });
      for (const [scale, bands] of merged.scales.entries()) {
        for (const [number, band] of bands.entries()) {
          const [rival, lead] = [next.scales[scale][number], spinner.scratchFor(band)];
          program.pointwise(OPERATION.energy, lead, band, rival, 1);
          program.pointwise(OPERATION.choose, band, spinner.localMean(lead, WINDOW), rival);
        }
      }
    });
    await job.reserve({ heap: spinner.workingSet(count) });
    const planes: Float32Array[] = [];
    for (let index = 0; index < count; index++) {
      const each = sources.map((source) => planeOf(source, index, like));
      planes.push(await spinner.run(job, "fuse", each, index, count));
    }
    return { ...(await placed(pictureOf(planes, like, sources), job)), ...job.report() };
  });
}
