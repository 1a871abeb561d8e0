// A separable filter over streaming rows, in floats with premultiplied alpha.
// The vertical pass comes first, since it is pure vector work; the horizontal one then sees only the result's rows.

import { view } from "../../backends/wasm/heap.ts";
import { roundUp } from "../../core/bytes.ts";
import { RowCursor, rowBytes, type Strip, stripBytes, stripRows } from "../../core/rows.ts";
import type { Shape } from "../../types.ts";
import { shaderOf } from "./shaded.ts";
import type { Stage } from "./stage.ts";
import { type Axis, type Filter, fillWeights, LANCZOS, maxTaps } from "./weights.ts";

const FLOAT_BYTES = 4;
/** `mixAcross` takes taps in fours. */
const TAP_GROUP = 4;
/** Rows are averaged in groups while this much shrinking is left to the filter. That bounds the rows it holds. */
const FILTERED_RATIO = 4;
/** SIMD's time to load a sample, and for each tap down and across. */
const SIMD_NS = { sample: 0.4, down: 0.1, across: 0.2 };
/** One row of the result must come from one tile, and its weights from one binding. */
const MAX_GPU_PIXELS = 2 ** 22;

export function wholeAxis(length: number, count: number): Axis {
  return { extent: length, start: 0, length, count };
}

export function resample(from: Shape, across: Axis, down: Axis, filter: Filter = LANCZOS): Stage {
  const { channels } = from;
  const shape = { ...from, width: across.count, height: down.count };
  const group = Math.max(1, Math.floor(down.length / down.count / FILTERED_RATIO));
  const grouped: Axis = {
    extent: down.extent / group,
    start: down.start / group,
    length: down.length / group,
    count: down.count,
  };
  const ringRows = maxTaps(grouped, filter);
  const tapsAcross = roundUp(maxTaps(across, filter), TAP_GROUP);
  const floatRow = (pixels: number): number => roundUp(pixels * channels * FLOAT_BYTES, 64);
  const weightCount = shape.height * ringRows * group + shape.width * tapsAcross;
  const tapsNs = shape.height * (from.width * ringRows * SIMD_NS.down + shape.width * tapsAcross * SIMD_NS.across);
  const shader = shaderOf(
    from,
    SIMD_NS.sample + tapsNs / from.width / from.height,
    ({ resampled }, task, source, job) =>
      resampled(task, source, shape, { across, down: { axis: grouped, group } }, filter, job),
  );
  const hasShader = Math.max(ringRows * group * from.width, weightCount) <= MAX_GPU_PIXELS;
  return {
    shape,
    shader: hasShader ? { ...shader, held: (weightCount + 2 * (shape.width + shape.height)) * FLOAT_BYTES } : undefined,
    blocks: [
      stripBytes(shape),
      ringRows * floatRow(from.width),
      floatRow(from.width + tapsAcross + TAP_GROUP),
      floatRow(shape.width),
      shape.width * FLOAT_BYTES,
      shape.width * tapsAcross * FLOAT_BYTES,
      ringRows * FLOAT_BYTES,
      ringRows * FLOAT_BYTES,
    ],
    attach(source, [address, ring, mixed, narrowed, starts, weightsAcross, rowList, weightsDown], kernels, job) {
      const table = view.f32(weightsAcross, shape.width * tapsAcross);
      const firsts = view.i32(starts, shape.width);
      for (let x = 0; x < shape.width; x++)
        firsts[x] = fillWeights(table.subarray(x * tapsAcross), across, filter, x).first;

      const rowFilter = { starts, weights: weightsAcross, taps: tapsAcross, width: shape.width, channels };
      const cursor = new RowCursor(source);
      const ringRow = (index: number): number => ring + (index % ringRows) * floatRow(from.width);
      let strip: Strip = { address: 0, stride: 0, rows: 0 };
      let loaded = 0;
      let y = 0;

      /** Moves rows of the strip into the ring, until `wanted` source rows are in. */
      const load = (wanted: number): void => {
        for (; loaded < wanted && strip.rows > 0; loaded++, strip.rows--, strip.address += strip.stride) {
          const index = Math.floor(loaded / group);
          const weight = 1 / Math.min(group, from.height - index * group);
          kernels.toFloats(ringRow(index), strip.address, from.width, from, weight, loaded % group > 0);
        }
      };

      return async () => {
        const rows = Math.min(stripRows(shape), shape.height - y);
        for (let row = 0; row < rows; row++, y++) {
          const { first, taps } = fillWeights(view.f32(weightsDown, ringRows), grouped, filter, y);
          const wanted = Math.min(from.height, (first + taps) * group);
          for (load(wanted); loaded < wanted; load(wanted)) strip = await cursor.take(from.height);
          const list = view.u32(rowList, taps);
          for (let tap = 0; tap < taps; tap++) list[tap] = ringRow(first + tap);
          kernels.mixRows(mixed, rowList, weightsDown, taps, from.width * channels);
          kernels.mixAcross(narrowed, mixed, rowFilter);
          kernels.fromFloats(address + row * rowBytes(shape), narrowed, shape.width, shape);
        }
        await job.checkpoint("resize", y / shape.height);
        return { address, stride: rowBytes(shape), rows };
      };
    },
  };
}
