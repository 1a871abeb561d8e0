// The weights of a resampling filter along one axis.
import { clamp } from "../../core/bytes.ts";

export interface Filter {
  /** It is zero further out than this. */
  radius: number;
  at(distance: number): number;
}

/** Sample i covers [i, i + 1), except that the last ends at `extent`: a decoder's last block may be partial. */
export interface Axis {
  extent: number;
  /** The part that the result shows. */
  start: number;
  length: number;
  /** Samples of the result. */
  count: number;
}

const LOBES = 3;

export const LANCZOS: Filter = {
  radius: LOBES,
  at(distance) {
    const angle = Math.PI * distance;
    return Math.abs(angle) < 1e-9 ? 1 : (LOBES * Math.sin(angle) * Math.sin(angle / LOBES)) / (angle * angle);
  },
};

export function gaussian(sigma: number): Filter {
  return { radius: Math.max(1, 3 * sigma), at: (distance) => Math.exp(-0.5 * (distance / sigma) ** 2) };
}

/** Straight lines between this many values are within a millionth of these filters. */
const TABLE_STEPS = 4096;
const tables = new WeakMap<Filter, Filter>();

/** The same filter from a table, since the sines of a large picture's weights take longer than the GPU's filtering. */
export function tabulated(filter: Filter): Filter {
  const known = tables.get(filter);
  if (known) return known;
  const stepsPerUnit = TABLE_STEPS / filter.radius;
  const values = new Float64Array(TABLE_STEPS + 2).map((_, step) => filter.at(step / stepsPerUnit));
  const at = (distance: number): number => {
    const place = Math.min(Math.abs(distance) * stepsPerUnit, TABLE_STEPS);
    const step = Math.floor(place);
    return values[step] + (place - step) * (values[step + 1] - values[step]);
  };
  const table = { radius: filter.radius, at };
  tables.set(filter, table);
  return table;
}

/** When shrinking, the filter widens to the result's samples. */
function stretchOf(axis: Axis): number {
  return Math.max(1, axis.length / axis.count);
}

export function maxTaps(axis: Axis, filter: Filter): number {
  return Math.min(Math.ceil(axis.extent), Math.floor(2 * filter.radius * stretchOf(axis)) + 2);
}

/** Writes the weights of result sample `index`, which sum to 1, and says which source samples they belong to. */
export function fillWeights(
  weights: Float32Array,
  axis: Axis,
  filter: Filter,
  index: number,
): { first: number; taps: number } {
  const stretch = stretchOf(axis);
  const reach = filter.radius * stretch;
  const center = axis.start + ((index + 0.5) * axis.length) / axis.count;
  const last = Math.min(Math.ceil(axis.extent) - 1, Math.floor(center + reach - 0.5));
  const first = clamp(Math.ceil(center - reach - 0.5), 0, last);
  const taps = last - first + 1;
  let sum = 0;
  for (let tap = 0; tap < taps; tap++) {
    const coverage = Math.min(1, axis.extent - first - tap);
    weights[tap] = coverage * filter.at((first + tap + coverage / 2 - center) / stretch);
    sum += weights[tap];
  }
  for (let tap = 0; tap < taps; tap++) weights[tap] = sum === 0 ? 1 / taps : weights[tap] / sum;
  return { first, taps };
}
