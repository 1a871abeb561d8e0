// The fractal search as a bare method (docs/fractal.md).
import { view } from "../backends/wasm/heap.ts";
import { type BytePlane, rowOf } from "../bwv/planes.ts";
import { domainsOf, rangesOf } from "../codecs/fractal/layout.ts";
import { FRACTAL } from "../codecs/fractal/options.ts";
import { MATCH_BYTES, searchPlane } from "../codecs/fractal/search.ts";
import { costOf, searchTime, settingsOf } from "../codecs/fractal/settings.ts";
import { runJob } from "../core/job.ts";
import type { Values } from "../options/fields.ts";
import { COMMON } from "../options/groups/common.ts";
import { DEFAULT_EFFORT, ENCODE } from "../options/groups/encode.ts";
import type { Report } from "../types.ts";
import { byteGrid, planeOf } from "./byte-grid.ts";
import { type AnyGrid, checkResidence, type OnGpu, onHost, type Placed, placed, RESIDENCE } from "./resident.ts";

const SEARCH_OPTIONS = { ...FRACTAL, effort: ENCODE.effort, ...RESIDENCE, ...COMMON };
export type FractalSearchOptions = Values<typeof SEARCH_OPTIONS>;
const DEFAULT_RANGE_SIZE = 8;

/**
 * One map for each range, `width` by `height` of them in row order. A range is about
 * mean + scale * (domain - the domain's mean), where the domain is the square of twice the side at (domainX, domainY),
 * averaged 2x2 and put through the isometry. Squares that overhang the array repeat its last column and row.
 */
export interface FractalMaps {
  width: number;
  height: number;
  rangeSize: number;
  domainX: Int32Array;
  domainY: Int32Array;
  /** Bit 1 mirrors the domain across, bit 2 mirrors it down, and bit 4 then swaps its axes. */
  isometry: Uint8Array;
  /** A multiple of 1/8. It is 0 where no domain helps. */
  scale: Float32Array;
  mean: Float32Array;
  /** The squared error that is left in the range. */
  error: Float32Array;
}

function emptyMaps(width: number, height: number, rangeSize: number): FractalMaps {
  const count = width * height;
  const [scale, mean, error] = [0, 1, 2].map(() => new Float32Array(count));
  const [domainX, domainY] = [0, 1].map(() => new Int32Array(count));
  return { width, height, rangeSize, domainX, domainY, isometry: new Uint8Array(count), scale, mean, error };
}

/** Sets each range's mean, and its error as a flat block. */
function measureRanges(maps: FractalMaps, plane: BytePlane): void {
  const side = maps.rangeSize;
  for (let row = 0, range = 0; row < maps.height; row++) {
    const samples = view.u8(rowOf(plane, row * side), (side - 1) * plane.stride + maps.width * side);
    for (let column = 0; column < maps.width; column++, range++) {
      let sum = 0;
      let squares = 0;
      for (let y = 0; y < side; y++) {
        for (let x = 0, at = y * plane.stride + column * side; x < side; x++, at++) {
          sum += samples[at];
          squares += samples[at] * samples[at];
        }
      }
      maps.mean[range] = sum / (side * side);
      maps.error[range] = squares - (sum * sum) / (side * side);
    }
  }
}

/**
 * Finds the best domain for each range of an array of samples from 0 to 255.
 * @example const maps = await fractalSearch(grey, { rangeSize: 4, domainStep: 2, isometries: 1, search: "full" });
 */
export function fractalSearch(
  grid: AnyGrid,
  options: FractalSearchOptions & OnGpu,
): Promise<Placed<FractalMaps> & Report>;
export function fractalSearch(grid: AnyGrid, options?: FractalSearchOptions): Promise<FractalMaps & Report>;
export async function fractalSearch(grid: AnyGrid, options?: FractalSearchOptions): Promise<Report> {
  const checked = checkResidence(SEARCH_OPTIONS, options);
  const { rangeSize = DEFAULT_RANGE_SIZE, effort = DEFAULT_EFFORT } = checked;
  return runJob(checked, async (job) => {
    const bytes = byteGrid(await onHost(grid, job), job);
    const settings = settingsOf(bytes, { ...checked, rangeSize }, effort, false);
    const level = settings.rootLevel;
    job.requireTime(searchTime([bytes], settings, !!(await job.gpuFor(costOf([bytes], settings)))));
    const plane = planeOf(bytes, job.arena);
    const kernels = await job.kernels("fractal");
    const tiles = await searchPlane({ job, kernels, settings, cost: costOf([plane], settings) }, plane, 0, {
      from: 0,
      to: 1,
    });
    const [width, height] = [plane.width, plane.height].map((length) => Math.ceil(length / rangeSize));
    job.arena.hold(21 * width * height);
    const maps = emptyMaps(width, height, rangeSize);
    measureRanges(maps, plane);
    const scaleUnit = kernels.SCALE_UNIT.value;
    for (const tile of tiles) {
      const [ranges, domains] = [rangesOf(tile, level), domainsOf(tile, level, settings)];
      const words = view.i32(tile.matches[level - 1], (ranges.count * MATCH_BYTES) / 4);
      const savings = view.f32(tile.matches[level - 1], words.length);
      for (let index = 0; index < ranges.count; index++) {
        const column = tile.x / rangeSize + (index % ranges.columns);
        const row = tile.y / rangeSize + Math.floor(index / ranges.columns);
        if (column >= width || row >= height) continue;
        const range = row * width + column;
        const domain = words[2 * index] >>> 3;
        maps.domainX[range] = tile.x + (domain % domains.columns) * domains.step;
        maps.domainY[range] = tile.y + Math.floor(domain / domains.columns) * domains.step;
        maps.isometry[range] = words[2 * index] & 7;
        maps.scale[range] = ((words[2 * index + 1] << 24) >> 24) / scaleUnit;
        maps.error[range] = Math.max(0, maps.error[range] - savings[2 * index + 1]);
      }
    }
    return { ...(await placed(maps, job)), ...job.report() };
  });
}
