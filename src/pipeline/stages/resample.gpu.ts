// The separable filter of resample.ts as a surface.
import { mixAcross, mixRows } from "#shaders/pixels/filter";
import type { GpuTask, Slice } from "../../backends/webgpu/task.ts";
import type { Job } from "../../core/job.ts";
import { shapeOf } from "../../core/rows.ts";
import { bandsOf, drawTile, groupsFor, partOf, type Surface, tileBindings } from "../../core/surface.ts";
import type { Shape } from "../../types.ts";
import { type Axis, type Filter, fillWeights, maxTaps, tabulated } from "./weights.ts";

const FLOAT_PIXEL_BYTES = 16;

/** An axis whose samples are the means of `group` of the source's each. */
export interface GroupedAxis {
  axis: Axis;
  group: number;
}

interface Weights {
  /** Each output sample's first source sample, and its taps. */
  ranges: Uint32Array;
  pitch: number;
  bindings: { spans: Slice; weights: Slice };
}

type Tables = Pick<Weights, "ranges" | "pitch"> & { weights: Float32Array };

/** The photos of a batch are mostly of one or two sizes, and their weights take longer than the GPU's filtering. */
const KEPT = { axes: 8, weights: 2 ** 16 };
const kept = new WeakMap<Filter, Map<string, Tables>>();

async function uploadWeights(task: GpuTask, axis: GroupedAxis, filter: Filter, length: number): Promise<Weights> {
  const [known, key] = [kept.get(filter) ?? new Map<string, Tables>(), JSON.stringify([axis, length])];
  const tables = known.get(key) ?? tablesOf(axis, tabulated(filter), length);
  if (known.size > KEPT.axes) known.clear();
  if (tables.weights.length <= KEPT.weights) kept.set(filter, known.set(key, tables));
  const { ranges, pitch, weights } = tables;
  return { ranges, pitch, bindings: { spans: await task.upload(ranges), weights: await task.upload(weights) } };
}

function tablesOf({ axis, group }: GroupedAxis, filter: Filter, length: number): Tables {
  const grouped = new Float32Array(maxTaps(axis, filter));
  const pitch = grouped.length * group;
  const [ranges, weights] = [new Uint32Array(2 * axis.count), new Float32Array(axis.count * pitch)];
  for (let index = 0; index < axis.count; index++) {
    const { first, taps } = fillWeights(grouped, axis, filter, index);
    const [start, end] = [first * group, Math.min(length, (first + taps) * group)];
    for (let tap = 0, at = start; at < end; tap++) {
      const members = Math.min(group, end - at);
      for (const last = at + members; at < last; at++) weights[index * pitch + at - start] = grouped[tap] / members;
    }
    ranges[2 * index] = start;
    ranges[2 * index + 1] = end - start;
  }
  return { ranges, pitch, weights };
}

/** The first source sample that `count` output samples from `first` on need, and how many. Spans only move forwards. */
function reachOf({ ranges }: Weights, first: number, count: number): [number, number] {
  const last = 2 * (first + count - 1);
  return [ranges[2 * first], ranges[last] + ranges[last + 1] - ranges[2 * first]];
}

export async function resampled(
  task: GpuTask,
  source: Surface,
  shape: Shape,
  axes: { across: Axis; down: GroupedAxis },
  filter: Filter,
  job: Job,
): Promise<Surface> {
  const across = await uploadWeights(task, { axis: axes.across, group: 1 }, filter, source.width);
  const down = await uploadWeights(task, axes.down, filter, source.height);
  const rowsPerRow = (axes.down.axis.length * axes.down.group) / shape.height;
  return {
    ...shapeOf(shape),
    async paint(rect, tile) {
      const [x, width] = reachOf(across, rect.x, rect.width);
      const room = task.gpu.tilePixels / width;
      // Floats take twice the room of the deepest pixels.
      for (const band of bandsOf(rect, Math.min((room - down.pitch) / rowsPerRow, room / 2))) {
        const [y, height] = reachOf(down, band.y, band.height);
        const input = await drawTile(task, source, { x, y, width, height });
        const floats = task.buffer(width * band.height * FLOAT_PIXEL_BYTES);
        const output = partOf(tile, rect, band);
        const halfway = { width, height: band.height };
        const vertical = { ...down.bindings, floats, axis: { inputStart: y, outputStart: band.y, pitch: down.pitch } };
        const horizontal = {
          ...across.bindings,
          floats,
          axis: { inputStart: x, outputStart: band.x, pitch: across.pitch },
        };
        task.dispatch(
          mixRows,
          { ...tileBindings(input, source, output, shape, halfway), ...vertical },
          groupsFor(halfway),
        );
        task.dispatch(
          mixAcross,
          { ...tileBindings(input, source, output, shape, band), ...horizontal },
          groupsFor(band),
        );
        task.free(input.pixels);
        task.free(floats);
        if (band.height < rect.height) task.send();
        await job.checkpoint("resize", (band.y + band.height) / shape.height);
      }
    },
  };
}
