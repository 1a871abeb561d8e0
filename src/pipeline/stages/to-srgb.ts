// Picks the way from a profile's colours to sRGB.
import { hdrSpaceOf } from "../../color/code-points.ts";
import type { Conversion } from "../../color/conversion.ts";
import { srgbFromLinear } from "../../color/curves.ts";
import { tableConversion } from "../../color/grids.ts";
import { hdrConversion } from "../../color/hdr.ts";
import { fitsChannels, hasTables, isSrgb, readMatrixProfile } from "../../color/icc.ts";
import { sumNeeds, timeFor } from "../../memory/need.ts";
import type { Shape } from "../../types.ts";
import { mapColors } from "./colormap.ts";
import { rowStage, type Stage } from "./stage.ts";

const PACE = { sample: 15 };

function stageOf(shape: Shape, { need, start }: Conversion): Stage {
  let convert: Awaited<ReturnType<Conversion["start"]>>;
  return {
    ...rowStage(shape, [], () => (target, source) => convert(target, source, shape.width)),
    need: sumNeeds([need, { cpuMs: timeFor(shape, PACE) }]),
    async prepare(job, scope) {
      convert = await start(job, scope);
    },
  };
}

/** What plans the stage for rows of 8 bits or more, or else why there is none. */
export function toSrgb(icc: Uint8Array, channels: number): ((shape: Shape) => Stage) | "is-srgb" | "is-useless" {
  if (!fitsChannels(icc, channels)) return "is-useless";
  const hdr = hdrSpaceOf(icc);
  if (hdr) return (shape) => stageOf(shape, hdrConversion(hdr, shape));
  if (hasTables(icc)) return (shape) => stageOf(shape, tableConversion(icc, shape));
  const profile = readMatrixProfile(icc);
  if (!profile) return "is-useless";
  return isSrgb(profile) ? "is-srgb" : (shape) => mapColors(shape, { ...profile, output: srgbFromLinear });
}
