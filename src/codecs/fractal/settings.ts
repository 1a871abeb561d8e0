// Turns the caller's options into a layout and a search, and estimates that search.

import type { Cost } from "../../backends/webgpu/choice.ts";
import type { Size } from "../../bwv/planes.ts";
import { roundUp } from "../../core/bytes.ts";
import type { Need } from "../../memory/need.ts";
import {
  domainsOf,
  type Layout,
  largestTile,
  levelsOf,
  MAX_DOMAIN_STEP,
  MAX_LEVEL,
  rangesOf,
  tilesOf,
  WHOLE_PLANE,
} from "./layout.ts";
import type { FractalOptions } from "./options.ts";

/** The classified search takes domains from the range's own tile of up to 512 x 512 samples. */
const TILE_CELLS = 32;
/** For ranges of 4, 8 and 16. */
const DOMAIN_STEPS = [4, 4, 8];
/** Ranges of 2 have so few shapes that a square of this many domains each way does, whatever the size of a tile. */
const FINEST_DOMAINS = 16;
/** By effort, how many domains of the same class each range meets. */
const WINDOWS = [64, 128, 256, 512, 1024, 2048, 3072, 4096, 8192, 16384];
const MAX_WINDOW_OF_PAIRS = 64;
/** On one core: a pairing test, and classifying and gathering a block, each with a part for every sample. */
const PAIR_NS = { fixed: 0.4, sample: 0.035 };
const BLOCK_NS = { fixed: 40, sample: 3 };

export interface Settings extends Layout {
  full: boolean;
  window: number;
}

/** `isFine` lets the quadtree go down to ranges of 2. */
export function settingsOf(size: Size, options: FractalOptions, effort: number, isFine: boolean): Settings {
  const { rangeSize, domainStep, isometries = 8, search } = options;
  const full = search === "full";
  const tileCells = full ? WHOLE_PLANE : TILE_CELLS;
  const tile = largestTile(size, { tileCells });
  const finestStep = roundUp(Math.sqrt(tile.width * tile.height) / FINEST_DOMAINS, 2);
  return {
    full,
    window: WINDOWS[effort],
    tileCells,
    rootLevel: rangeSize ? Math.log2(rangeSize) : MAX_LEVEL,
    leafLevel: rangeSize ? Math.log2(rangeSize) : isFine ? 1 : 2,
    isometries,
    domainSteps: [Math.min(finestStep, MAX_DOMAIN_STEP), ...DOMAIN_STEPS.map((step) => domainStep ?? step)],
  };
}

export function windowFor({ window }: Settings, level: number): number {
  return level === 1 ? Math.min(window, MAX_WINDOW_OF_PAIRS) : window;
}

/** How many isometries of each range are tested. A classified range is tested as it is and turned by 180 degrees. */
export function turnsOf({ full, isometries }: Settings): number {
  return full ? isometries : Math.min(isometries, 2);
}

export function pairingMs(pairs: number, side: number): number {
  return (pairs * (PAIR_NS.fixed + PAIR_NS.sample * side ** 2)) / 1e6;
}

/** Of the search of planes of these sizes, if no range is passed over. */
export function costOf(sizes: Size[], settings: Settings): Cost & { preparingMs: number } {
  const cost = { kernel: "fractal.pair", simdMs: 0, transferBytes: 0, roundTrips: 0, preparingMs: 0 };
  for (const tile of sizes.flatMap((size) => tilesOf(size, settings))) {
    for (const level of levelsOf(settings)) {
      const ranges = rangesOf(tile, level).count * turnsOf(settings);
      const domains = domainsOf(tile, level, settings).count;
      const met = settings.full ? domains : Math.min(domains, windowFor(settings, level));
      cost.simdMs += pairingMs(ranges * met, 2 ** level);
      cost.preparingMs += ((ranges + domains) * (BLOCK_NS.fixed + BLOCK_NS.sample * 4 ** level)) / 1e6;
      cost.transferBytes += (ranges + domains) * (4 ** level + 24);
      cost.roundTrips++;
    }
  }
  return cost;
}

/** The CPU's part of a search. */
export function searchTime(sizes: Size[], settings: Settings, onGpu = false): Need {
  const { simdMs, preparingMs } = costOf(sizes, settings);
  const timeAdvice = settings.full
    ? 'Set search to "classified", raise domainStep, or set isometries to 1.'
    : "Lower effort, raise domainStep, or use a smaller picture.";
  return { cpuMs: preparingMs + (onGpu ? 0 : simdMs), timeAdvice };
}
