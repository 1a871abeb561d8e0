import { bytesOf, move, view } from "../../backends/wasm/heap.ts";
import { hasAlpha, pixelBytes, RowCursor, rowBytes, stripBytes, stripRows } from "../../core/rows.ts";
import type { Color } from "../../options/color.ts";
import type { Rect, Shape } from "../../types.ts";
import { shaderOf } from "./shaded.ts";
import type { Stage } from "./stage.ts";

const SAMPLE_NS = 0.1;

function samplesOf(color: Color, shape: Shape): number[] {
  const levels = [...color.slice(0, shape.channels > 2 ? 3 : 1), ...(hasAlpha(shape) ? [color[3]] : [])];
  return levels.map((level) => Math.round(level * (2 ** shape.depth - 1)));
}

/** Puts the picture on a canvas of `color`: at the canvas's `x` and `y`, or else in its middle. */
export function pad(
  from: Shape,
  canvas: Pick<Rect, "width" | "height"> & Partial<Rect>,
  color: Color,
): Stage | undefined {
  if (canvas.width === from.width && canvas.height === from.height) return undefined;
  const shape = { ...from, width: canvas.width, height: canvas.height };
  const left = canvas.x ?? Math.floor((shape.width - from.width) / 2);
  const top = canvas.y ?? Math.floor((shape.height - from.height) / 2);
  const stride = rowBytes(shape);
  const samples = samplesOf(color, shape);
  return {
    shape,
    shader: shaderOf(shape, SAMPLE_NS, ({ padded }, task, source) =>
      padded(task, source, shape, { x: left, y: top }, samples),
    ),
    blocks: [stripBytes(shape), stripBytes(shape)],
    attach(source, [blank, framed]) {
      const pixel = shape.depth > 8 ? bytesOf(Uint16Array.from(samples)) : Uint8Array.from(samples);
      const bytes = view.u8(blank, stripBytes(shape));
      bytes.set(pixel);
      for (let filled = pixel.length; filled < bytes.length; filled *= 2) bytes.copyWithin(filled, 0, filled);
      move(framed, blank, bytes.length);
      const cursor = new RowCursor(source);
      let y = 0;
      return async () => {
        const inside = y >= top && y < top + from.height;
        const end = y < top ? top : inside ? top + from.height : shape.height;
        const rows = Math.min(stripRows(shape), end - y);
        if (inside) await cursor.copyTo(framed + left * pixelBytes(shape), stride, rows);
        y += rows;
        return { address: inside ? framed : blank, stride, rows };
      };
    },
  };
}
