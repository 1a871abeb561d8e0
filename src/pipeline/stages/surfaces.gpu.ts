// The stages as surfaces. Each gives the pixels of its namesake in this folder.
import { hasTransparency } from "#shaders/pixels/alpha";
import { mapColors } from "#shaders/pixels/colormap";
import { convertRows } from "#shaders/pixels/convert";
import { mapLevels } from "#shaders/pixels/levels";
import { copyTurned, fillTile } from "#shaders/pixels/orient";
import type { GpuTask, Groups } from "../../backends/webgpu/task.ts";
import { shapeOf } from "../../core/rows.ts";
import { drawTile, groupsFor, partOf, type Surface, type TileBindings, tileBindings } from "../../core/surface.ts";
import { rectBefore, type Turn } from "../../core/turn.ts";
import type { Rect, Shape } from "../../types.ts";

export { resampled } from "./resample.gpu.ts";

/** A surface that `record` makes from the rectangle `before` of `source`. */
function derived(
  task: GpuTask,
  source: Surface,
  shape: Shape,
  record: (bindings: TileBindings, groups: Groups, rect: Rect) => void,
  before = (rect: Rect): Rect => rect,
): Surface {
  return {
    ...shapeOf(shape),
    async paint(rect, tile) {
      const input = await drawTile(task, source, before(rect));
      record(tileBindings(input, source, tile, shape, rect), groupsFor(rect), rect);
      task.free(input.pixels);
    },
  };
}

/** `background` is red, green and blue, in 8 bits. */
export function converted(task: GpuTask, source: Surface, shape: Shape, background: number[]): Surface {
  return derived(task, source, shape, (bindings, groups) =>
    task.dispatch(convertRows, { ...bindings, background }, groups),
  );
}

export function watched(task: GpuTask, source: Surface, onFound: () => void): Surface {
  const found = task.zeroed(4);
  let isFound = false;
  return {
    ...shapeOf(source),
    async paint(rect, tile) {
      await source.paint(rect, tile);
      if (isFound) return;
      const { tiles, inputs } = tileBindings(tile, source, tile, source, rect);
      task.dispatch(hasTransparency, { tiles, inputs, found }, groupsFor(rect));
      isFound = await task.read(found, (flag) => flag.some(Boolean));
      if (isFound) onFound();
    },
  };
}

export async function leveled(task: GpuTask, source: Surface, shape: Shape, levels: Uint16Array): Promise<Surface> {
  const table = await task.upload(levels);
  return derived(task, source, shape, (bindings, groups) => task.dispatch(mapLevels, { ...bindings, table }, groups));
}

/** The `ColorTables` of assembly/pixels/colormap.reference.ts. */
export interface ColorTables {
  curves: Float32Array;
  matrix: Float32Array;
  table: Uint16Array;
}

export async function mapped(task: GpuTask, source: Surface, { curves, matrix, table }: ColorTables): Promise<Surface> {
  const mixing = { columns: [0, 4, 8].map((start) => matrix.subarray(start, start + 4)), lastIndex: table.length - 1 };
  const tables = { mixing, curves: await task.upload(curves), levels: await task.upload(table) };
  return derived(task, source, source, (bindings, groups) =>
    task.dispatch(mapColors, { ...bindings, ...tables }, groups),
  );
}

export function turned(task: GpuTask, source: Surface, shape: Shape, turn: Turn): Surface {
  const alongAxes = (x: number, y: number): number[] => (turn.transpose ? [y, x] : [x, y]);
  const record = (bindings: TileBindings, groups: Groups, { width, height }: Rect): void => {
    const corner = alongAxes(turn.flipX ? width - 1 : 0, turn.flipY ? height - 1 : 0);
    const walk = { corner, across: alongAxes(turn.flipX ? -1 : 1, 0), down: alongAxes(0, turn.flipY ? -1 : 1) };
    task.dispatch(copyTurned, { ...bindings, walk }, groups);
  };
  return derived(task, source, shape, record, (rect) => rectBefore(rect, shape, turn));
}

/** `source` at `place` on a canvas of `color`, which is a sample for each channel. */
export function padded(
  task: GpuTask,
  source: Surface,
  shape: Shape,
  place: { x: number; y: number },
  color: number[],
): Surface {
  return {
    ...shapeOf(shape),
    async paint(rect, tile) {
      task.dispatch(fillTile, { ...tileBindings(tile, shape, tile, shape, rect), color }, groupsFor(rect));
      const [x, y] = [Math.max(rect.x, place.x), Math.max(rect.y, place.y)];
      const width = Math.min(rect.x + rect.width, place.x + source.width) - x;
      const height = Math.min(rect.y + rect.height, place.y + source.height) - y;
      if (width > 0 && height > 0)
        await source.paint(
          { x: x - place.x, y: y - place.y, width, height },
          partOf(tile, rect, { x, y, width, height }),
        );
    },
  };
}
