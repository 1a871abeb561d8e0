// `gravity: "auto"`: keeps the part of the picture with the most detail.
import { view } from "../../backends/wasm/heap.ts";
import { pixelBytes, RowCursor, rasterBytes, rowBytes } from "../../core/rows.ts";
import type { Size } from "../../core/turn.ts";
import type { Shape } from "../../types.ts";
import type { Stage } from "./stage.ts";

/** Detail is sampled on a grid of at most this many points a side. */
const GRID = 256;

/** The start of the run of `length` with the largest sum. Ties go to the one nearest the middle. */
function bestRun(detail: Float64Array, length: number): number {
  const spare = detail.length - length;
  let sum = detail.subarray(0, length).reduce((total, value) => total + value, 0);
  let best = { start: 0, sum };
  for (let start = 1; start <= spare; start++) {
    sum += detail[start + length - 1] - detail[start - 1];
    if (sum > best.sum || (sum === best.sum && start <= spare / 2)) best = { start, sum };
  }
  return best.start;
}

/** How much samples differ from their upper left neighbours, summed over each column and each row. */
function detailOf(samples: Uint8Array | Uint16Array, { width, height, channels }: Shape): Float64Array[] {
  const [columns, rows] = [new Float64Array(width), new Float64Array(height)];
  const [stepX, stepY] = [Math.ceil(width / GRID), Math.ceil(height / GRID)];
  for (let y = 0; y < height; y += stepY) {
    for (let x = 0; x < width; x += stepX) {
      const here = (y * width + x) * channels;
      const before = (Math.max(0, y - stepY) * width + Math.max(0, x - stepX)) * channels;
      for (let channel = 0; channel < channels; channel++) {
        const change = Math.abs(samples[here + channel] - samples[before + channel]);
        columns[x] += change;
        rows[y] += change;
      }
    }
  }
  return [columns, rows];
}

export function cropToDetail(from: Shape, size: Size): Stage | undefined {
  if (size.width === from.width && size.height === from.height) return undefined;
  const stride = rowBytes(from);
  /** The first frame of an animation chooses for all. */
  let offset: number | undefined;
  return {
    shape: { ...from, ...size },
    blocks: [rasterBytes(from)],
    attach:
      (source, [frame]) =>
      async () => {
        await new RowCursor(source).copyTo(frame, stride, from.height);
        if (offset === undefined) {
          const count = from.width * from.height * from.channels;
          const [columns, rows] = detailOf(from.depth > 8 ? view.u16(frame, count) : view.u8(frame, count), from);
          offset = bestRun(rows, size.height) * stride + bestRun(columns, size.width) * pixelBytes(from);
        }
        return { address: frame + offset, stride, rows: size.height };
      },
  };
}
