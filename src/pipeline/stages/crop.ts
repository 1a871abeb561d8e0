import { pixelBytes, RowCursor, type Rows } from "../../core/rows.ts";
import type { Rect, Shape } from "../../types.ts";

/** The part `rect` of `source`, without a copy. Rows below it are never pulled. */
export function cropRows(source: Rows, rect: Rect): Rows {
  const { x, y, width, height } = rect;
  if (width === source.width && height === source.height) return source;
  const shape: Shape = { width, height, channels: source.channels, depth: source.depth };
  const cursor = new RowCursor(source);
  const { surface } = source;
  let row = 0;
  return {
    ...shape,
    surface:
      surface &&
      (async (task) => {
        const whole = await surface(task);
        return { ...shape, paint: (part, tile) => whole.paint({ ...part, x: x + part.x, y: y + part.y }, tile) };
      }),
    async next() {
      while (row < y) row += (await cursor.take(y - row)).rows;
      const strip = await cursor.take(y + height - row);
      row += strip.rows;
      return { ...strip, address: strip.address + x * pixelBytes(shape) };
    },
  };
}
