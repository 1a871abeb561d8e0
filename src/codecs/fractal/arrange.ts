// Decides which ranges meet which domains. A block's id is its number times 8, plus an isometry.
// The full search pairs every isometry of every range with every domain. The classified search turns all blocks to face
// the same way, sorts them by class, and pairs each run of ranges with the domains nearest to it in that order.
import { RUN } from "./pairing.ts";

const HALF_TURN = 3;
/** The share of domains, the flattest, that the classified search leaves out: no bounded scale makes much of them. */
const DROPPED_SHARE = 0.35;
const ENERGY_SAMPLES = 1024;

/** For each block: its key times 8 plus the isometry that makes it face the common way, and its energy. */
export interface Classes {
  classes: Uint16Array;
  energies: Int32Array;
}

export interface Arrangement {
  ranges: Uint32Array;
  domains: Uint32Array;
  /** For each run of ranges, its first domain and the one after its last. */
  windows: Int32Array;
}

/** Ranges with less than `minEnergy` are left out. */
export function arrangeFull(
  energies: Int32Array,
  minEnergy: number,
  domainCount: number,
  isometries: number,
): Arrangement {
  const ranges = new Uint32Array(isometries * energies.reduce((sum, energy) => sum + Number(energy >= minEnergy), 0));
  for (let block = 0, at = 0; block < energies.length; block++) {
    for (let turn = 0; turn < isometries && energies[block] >= minEnergy; turn++) ranges[at++] = 8 * block + turn;
  }
  const domains = new Uint32Array(domainCount);
  for (let block = 0; block < domainCount; block++) domains[block] = 8 * block;
  const windows = new Int32Array(2 * Math.ceil(ranges.length / RUN)).map((_, at) => (at & 1) * domainCount);
  return { ranges, domains, windows };
}

/** A counting sort by key, with `turns` ids for each block. `starts[key]` is the place of that key's first id. */
function sortByKey(
  { classes, energies }: Classes,
  minEnergy: number,
  keys: number,
  turns: number,
): { ids: Uint32Array; starts: Int32Array } {
  const starts = new Int32Array(keys + 1);
  for (let block = 0; block < classes.length; block++)
    if (energies[block] >= minEnergy) starts[(classes[block] >> 3) + 1] += turns;
  for (let key = 0; key < keys; key++) starts[key + 1] += starts[key];
  const ids = new Uint32Array(starts[keys]);
  const next = starts.slice();
  for (let block = 0; block < classes.length; block++) {
    if (energies[block] < minEnergy) continue;
    for (let turn = 0; turn < turns; turn++)
      ids[next[classes[block] >> 3]++] = 8 * block + ((classes[block] & 7) ^ (turn * HALF_TURN));
  }
  return { ids, starts };
}

/** The energy that `share` of the blocks fall short of, judged from a sample. */
function energyAt(energies: Int32Array, share: number): number {
  const length = Math.min(energies.length, ENERGY_SAMPLES);
  const sample = new Int32Array(length).map((_, at) => energies[Math.floor((at * energies.length) / length)]);
  return sample.sort()[Math.floor(share * length)];
}

/**
 * Each run meets the domains with its own keys, and half a `window` more to each side. A key with more domains than
 * that is shared out among its runs, so that the work stays bounded where a picture repeats itself.
 */
export function arrangeClassified(
  ofRanges: Classes,
  minEnergy: number,
  ofDomains: Classes,
  { keys, turns, window }: { keys: number; turns: number; window: number },
): Arrangement {
  const ranges = sortByKey(ofRanges, minEnergy, keys, turns);
  const floor = ofDomains.energies.length > window ? energyAt(ofDomains.energies, DROPPED_SHARE) : 0;
  const domains = sortByKey(ofDomains, floor, keys, 1);
  const total = domains.ids.length;
  const placeOf = (at: number): number => {
    const key = ofRanges.classes[ranges.ids[at] >>> 3] >> 3;
    const share = (at - ranges.starts[key] + 0.5) / (ranges.starts[key + 1] - ranges.starts[key]);
    return domains.starts[key] + Math.floor(share * (domains.starts[key + 1] - domains.starts[key]));
  };
  const windows = new Int32Array(2 * Math.ceil(ranges.ids.length / RUN));
  for (let run = 0; 2 * run < windows.length; run++) {
    const [low, high] = [placeOf(run * RUN), placeOf(Math.min((run + 1) * RUN, ranges.ids.length) - 1)];
    const length = Math.min(total, high - low + window);
    windows[2 * run] = Math.max(0, Math.min(low - window / 2, total - length));
    windows[2 * run + 1] = windows[2 * run] + length;
  }
  return { ranges: ranges.ids, domains: domains.ids, windows };
}
