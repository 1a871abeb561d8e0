// Pixels on the GPU. A step that has a shader is a `Surface`: asked for a rectangle, it asks the step before it for what
// that needs, and records its own dispatches. Nothing crosses the bus but at the ends, which transfer.ts makes.
import { MAX_GROUPS } from "../backends/webgpu/device.ts";
import type { GpuTask, Groups, Slice } from "../backends/webgpu/task.ts";
import type { Rect, Shape } from "../types.ts";

/** Rows of pixels as shaders/common/tiles.wgsl has them. `start` and `stride` are in pixels. */
export interface Tile {
  pixels: Slice;
  start: number;
  stride: number;
}

export interface Surface extends Shape {
  /** Records what draws `rect` into `tile`. It has at most `task.gpu.tilePixels` pixels, or one row. */
  paint(rect: Rect, tile: Tile): Promise<void>;
}

/** Makes a surface whose buffers last as long as `task`. */
export type OpenSurface = (task: GpuTask) => Promise<Surface>;

type Format = Pick<Shape, "channels" | "depth">;
type Size = Pick<Shape, "width" | "height">;

/** The workgroup of a step. */
const GROUP = { width: 32, height: 8 };

/** Whether any rectangle of such a picture is within one dispatch. */
export const fitsGpu = ({ width, height }: Size): boolean => Math.max(width, height) <= GROUP.height * MAX_GROUPS;

export const groupsFor = ({ width, height }: Size): Groups => [
  Math.ceil(width / GROUP.width),
  Math.ceil(height / GROUP.height),
];

export const wholeOf = ({ width, height }: Size): Rect => ({ x: 0, y: 0, width, height });

/** `rect` in bands of `rows`, from the top. */
export function* bandsOf(rect: Rect, rows: number): Generator<Rect> {
  const [step, end] = [Math.max(1, Math.floor(rows)), rect.y + rect.height];
  for (let y = rect.y; y < end; y += step) yield { ...rect, y, height: Math.min(step, end - y) };
}

/** Where `part` of `rect` lies in the tile of `rect`. */
export function partOf(tile: Tile, rect: Rect, part: Rect): Tile {
  return { ...tile, start: tile.start + (part.y - rect.y) * tile.stride + part.x - rect.x };
}

/** A tile without padding, which is the caller's to free. */
export function newTile(task: GpuTask, { depth }: Format, { width, height }: Size): Tile {
  return { pixels: task.buffer(width * height * (depth > 8 ? 8 : 4)), start: 0, stride: width };
}

/** `rect` of `source` in a new tile. */
export async function drawTile(task: GpuTask, source: Surface, rect: Rect): Promise<Tile> {
  const tile = newTile(task, source, rect);
  await source.paint(rect, tile);
  return tile;
}

/** The bindings that all steps share. */
export function tileBindings(input: Tile, from: Format, output: Tile, to: Format, { width, height }: Size) {
  const describe = ({ start, stride }: Tile, { channels, depth }: Format) => ({
    start,
    stride,
    channels,
    peak: 2 ** depth - 1,
  });
  const tiles = { input: describe(input, from), output: describe(output, to), size: [width, height] };
  return { tiles, inputs: input.pixels, outputs: output.pixels };
}

export type TileBindings = ReturnType<typeof tileBindings>;
