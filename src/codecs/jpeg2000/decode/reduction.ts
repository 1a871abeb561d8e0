// How many resolution levels a decoding may leave out. The lowpass is a picture only where the components are light:
// not where they are indices, or so shallow that its rounding wipes out thin lines.
import type { ScaleUse } from "../../../core/codec.ts";
import { areaOf, heightOf, shrink, widthOf } from "../box.ts";
import { tileCounts } from "../stream/parameters.ts";
import type { ChannelPlan } from "./channels.ts";
import type { MainHeader } from "./segments.ts";

const LEAST_DEPTH = 8;
/** Each tile is filtered alone, so one that shrinks below this is mostly edge. */
const LEAST_TILE_SIDE = 4;
/**
 * The lowpass of straight alpha lets hidden colours bleed into edges, so a resized copy of such a picture starts from all
 * of it. Only one that is very large drops levels, down to this many pixels.
 */
const LEAST_PIXELS_WITH_ALPHA = 2 ** 22;

export function reductionFor({ canvas, style }: MainHeader, plan: ChannelPlan, wanted: number, use: ScaleUse): number {
  const { channels, model, premultiplied } = plan;
  if (use !== "planes" && channels.some(({ palette, depth }) => palette || depth < LEAST_DEPTH)) return 0;
  const hasStraightAlpha = (channels.length - Number(model === "cmyk")) % 2 === 0 && !premultiplied;
  const leastPixels = use === "filter" && hasStraightAlpha ? LEAST_PIXELS_WITH_ALPHA : 0;
  // Where every component is subsampled, a pixel holds less detail than its size says. Samples are repeated to the right and
  // down, which shifts the picture by more the smaller it is, so they get a further level.
  const spacing = Math.min(...channels.map(({ dx, dy }) => Math.max(dx, dy)));
  const least = use === "filter" && spacing > 1 ? 2 * spacing * wanted : wanted;
  const levels = Math.min(...style.components.map(({ coding }) => coding.levels));
  const { across, down } = tileCounts(canvas);
  const isTiled = use === "filter" && across * down > 1;
  const mostFactor = isTiled
    ? Math.min(widthOf(canvas.firstTile), heightOf(canvas.firstTile)) / LEAST_TILE_SIDE
    : Infinity;
  const allows = (factor: number): boolean =>
    1 / factor >= least &&
    factor <= mostFactor &&
    areaOf(shrink(canvas.picture, factor)) >= leastPixels &&
    canvas.components.every(({ dx, dy }) => areaOf(shrink(canvas.picture, dx * factor, dy * factor)) > 0);
  let reduction = 0;
  while (reduction < levels && allows(2 ** (reduction + 1))) reduction++;
  return reduction;
}
