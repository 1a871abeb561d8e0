// The effects that follow resizing. They work on encoded levels, as CSS filters do.
import { clamp } from "../../core/bytes.ts";
import type { ThumbnailOptions } from "../../options/schema.ts";
import type { Shape } from "../../types.ts";
import { mapColors } from "./colormap.ts";
import { resample, wholeAxis } from "./resample.ts";
import type { Chain, Stage } from "./stage.ts";
import { addUnsharpMask } from "./unsharp.ts";
import { type Filter, gaussian } from "./weights.ts";

/** Rec. 709. */
const LUMA = [0.2126, 0.7152, 0.0722];
/** A wider blur is done on a smaller copy, so that its cost does not grow with its radius. */
const MAX_DIRECT_SIGMA = 4;
/** The weight that each neighbour loses for each unit of `sharpen`. */
const SHARPEN_STEP = 0.125;

function filtered(shape: Shape, filter: Filter): Stage {
  return resample(shape, wholeAxis(shape.width, shape.width), wholeAxis(shape.height, shape.height), filter);
}

function addBlur(chain: Chain, sigma: number): void {
  const { width, height } = chain.shape;
  if (sigma <= MAX_DIRECT_SIGMA) {
    chain.add((shape) => filtered(shape, gaussian(sigma)));
    return;
  }
  const smallSigma = MAX_DIRECT_SIGMA / 2;
  const [across, down] = [width, height].map((side) => Math.ceil((side * smallSigma) / sigma));
  chain.add((shape) => resample(shape, wholeAxis(width, across), wholeAxis(height, down), gaussian(smallSigma)));
  chain.add((shape) => resample(shape, wholeAxis(across, width), wholeAxis(down, height)));
}

function sharpening(amount: number): Filter {
  const side = -SHARPEN_STEP * amount;
  return { radius: 1, at: (distance) => (Math.abs(distance) < 0.5 ? 1 - 2 * side : side) };
}

function tone(shape: Shape, options: ThumbnailOptions): Stage | undefined {
  const [brightness, contrast, gamma] = [options.brightness || 1, options.contrast || 1, options.gamma || 1];
  const { saturation = 1 } = options;
  if (brightness === 1 && contrast === 1 && gamma === 1 && saturation === 1) return undefined;
  const curve = (level: number): number => clamp((level * brightness - 0.5) * contrast + 0.5, 0, 1) ** (1 / gamma);
  const matrix = LUMA.map((_, row) =>
    LUMA.map((luma, column) => luma * (1 - saturation) + (row === column ? saturation : 0)),
  );
  return mapColors(shape, { curves: [curve, curve, curve], matrix, output: (level) => level });
}

export function addEffects(chain: Chain, options: ThumbnailOptions): void {
  const { blur, sharpen } = options;
  if (blur) addBlur(chain, blur / 2);
  const mask = typeof sharpen === "object" ? sharpen : { amount: sharpen ?? 0 };
  if (mask.mode === "gaussian") addUnsharpMask(chain, mask);
  else if (mask.amount > 0) chain.add((shape) => filtered(shape, sharpening(mask.amount)));
  chain.add((shape) => tone(shape, options));
}
