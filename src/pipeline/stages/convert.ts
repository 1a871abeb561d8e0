import type { Color } from "../../options/color.ts";
import type { Shape } from "../../types.ts";
import { shaderOf } from "./shaded.ts";
import { rowStage, type Stage } from "./stage.ts";

const SAMPLE_NS = 0.3;
export const WHITE: Color = [1, 1, 1, 1];

/** What `color` looks like on white. */
export function opaque([red, green, blue, alpha]: Color): Color {
  const over = (value: number): number => value * alpha + 1 - alpha;
  return [over(red), over(green), over(blue), 1];
}

/** Changes channels and depth. Alpha that is left out is flattened on `background`. */
export function convert(
  from: Shape,
  layout: Partial<Pick<Shape, "channels" | "depth">>,
  background: Color = WHITE,
): Stage | undefined {
  const { channels = from.channels, depth = from.depth } = layout;
  if (channels === from.channels && depth === from.depth) return undefined;
  const [red, green, blue] = opaque(background).map((value) => Math.round(value * 255));
  const under = red | (green << 8) | (blue << 16);
  const shape = { ...from, channels, depth };
  const stage = rowStage(
    shape,
    [],
    (kernels) => (target, source) => kernels.convertRow(target, source, from.width, { channels, depth }, from, under),
  );
  return {
    ...stage,
    shader: shaderOf(from, SAMPLE_NS, ({ converted }, task, source) =>
      converted(task, source, shape, [red, green, blue]),
    ),
  };
}

/** Passes rows on as they are, and calls `onFound` at the first that is not opaque. */
export function watchAlpha(shape: Shape, onFound: () => void): Stage {
  return {
    shape,
    blocks: [],
    shader: shaderOf(shape, 0, ({ watched }, task, source) => watched(task, source, onFound)),
    attach(source, _, kernels) {
      let isFound = false;
      return async () => {
        const strip = await source.next();
        for (let y = 0; y < strip.rows && !isFound; y++) {
          isFound = Boolean(kernels.hasTransparency(strip.address + y * strip.stride, shape.width, shape));
          if (isFound) onFound();
        }
        return strip;
      };
    },
  };
}
