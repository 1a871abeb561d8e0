// Finds the best map for each range of each size in each tile of a plane.
import { BEST_BYTES, type Gathered, Lattice as LatticeRecord, TERM_BYTES } from "#kernels/fractal";
import { footprint, view } from "../../backends/wasm/heap.ts";
import type { Kernels } from "../../backends/wasm/kernels.ts";
import type { Cost } from "../../backends/webgpu/choice.ts";
import { type BytePlane, rowOf, type Size } from "../../bwv/planes.ts";
import { inWorkspace, type Workspace } from "../../bwv/workspace.ts";
import { clamp } from "../../core/bytes.ts";
import type { Job } from "../../core/job.ts";
import type { Rect } from "../../types.ts";
import { type Arrangement, arrangeClassified, arrangeFull, type Classes } from "./arrange.ts";
import { domainsOf, type Lattice, largestTile, levelsOf, rangesOf, tilesOf } from "./layout.ts";
import { blockBytes, RUN, withDomains } from "./pairing.ts";
import { type Settings, turnsOf, windowFor } from "./settings.ts";

/** A `Match` of assembly/fractal/matches.ts. */
export const MATCH_BYTES = 8;
/** Of the ranges, and of the domains, that are gathered at a time. */
const BATCH_BYTES = 2 * 2 ** 20;
/** Pairs times samples in one submission: under 100 ms on a small GPU. */
const MAX_WORK = 2 ** 33;
const SAMPLES_PER_CALL = 2 ** 20;

export interface Searcher {
  job: Job;
  kernels: Kernels<"fractal">;
  settings: Settings;
  /** Of all the job's searches. */
  cost: Cost;
}

export interface SearchedTile extends Rect {
  /** For each level from 1 up, the address of its ranges' matches. */
  matches: number[];
}

interface Part {
  from: number;
  to: number;
}

const partOf = ({ from, to }: Part, start: number, end: number): Part => ({
  from: from + (to - from) * start,
  to: from + (to - from) * end,
});

/** A lattice with its record for the kernels. */
interface Placed extends Lattice {
  record: number;
  side: number;
}

function classify({ kernels, settings }: Searcher, { record, count, side }: Placed, space: Workspace): Classes {
  const [classes, energies] = [space.alloc(2 * count), space.alloc(4 * count)];
  const perCall = SAMPLES_PER_CALL / side ** 2;
  for (let first = 0; first < count; first += perCall)
    kernels.classify(
      classes,
      energies,
      record,
      first,
      Math.min(perCall, count - first),
      Number(settings.isometries > 1),
    );
  return { classes: view.u16(classes, count).slice(), energies: view.i32(energies, count).slice() };
}

function arrange(searcher: Searcher, ranges: Placed, domains: Placed, minEnergy: number): Promise<Arrangement> {
  const { job, kernels, settings } = searcher;
  return inWorkspace(job, (space) => {
    const ofRanges = classify(searcher, ranges, space);
    // The first root is tested however flat it is, so that the back end that was asked for runs on any picture.
    if (ranges.side === 2 ** settings.rootLevel) ofRanges.energies[0] += Math.ceil(minEnergy);
    if (settings.full) return arrangeFull(ofRanges.energies, minEnergy, domains.count, settings.isometries);
    const window = windowFor(settings, Math.log2(ranges.side));
    const limits = { keys: kernels.KEYS.value, turns: turnsOf(settings), window };
    return arrangeClassified(ofRanges, minEnergy, classify(searcher, domains, space), limits);
  });
}

function gather({ kernels }: Searcher, { record, side }: Placed, list: Uint32Array, space: Workspace): Gathered {
  const count = list.length;
  const [ids, samples, terms] = [
    space.put(list),
    space.alloc(count * blockBytes(side)),
    space.alloc(count * TERM_BYTES),
  ];
  kernels.gatherBlocks(samples, terms, record, ids, count);
  return { ids, samples, terms, count, side };
}

/** Runs all pairings that involve one batch of domains, those from `first` on. */
function testBatch(
  searcher: Searcher,
  lattice: Placed,
  arranged: Arrangement,
  { pool, first, matches, part }: { pool: Gathered; first: number; matches: number; part: Part },
): Promise<void> {
  const { job, kernels, cost } = searcher;
  const size = pool.side ** 2;
  const windows = arranged.windows.map((place) => clamp(place - first, 0, pool.count));
  const runs = windows.length / 2;
  const workOf = (run: number): number => RUN * size * (windows[2 * run + 1] - windows[2 * run]);
  const maxRuns = BATCH_BYTES / (RUN * blockBytes(pool.side));
  return withDomains(job, cost, pool, async (test) => {
    for (let run = 0; run < runs;) {
      const start = run;
      for (let work = 0; run < runs && run - start < maxRuns && work < MAX_WORK && workOf(run) > 0; run++)
        work += workOf(run);
      if (run === start) {
        run++;
        continue;
      }
      await inWorkspace(job, async (space) => {
        const ranges = gather(searcher, lattice, arranged.ranges.subarray(start * RUN, run * RUN), space);
        const best = space.alloc(ranges.count * BEST_BYTES);
        const progress = { stage: "search", ...partOf(part, start / runs, run / runs) };
        await test({ ranges, windows: windows.subarray(2 * start, 2 * run), best, progress });
        kernels.keepMatches(matches, best, ranges, pool);
      });
    }
  });
}

async function searchLevel(
  searcher: Searcher,
  ranges: Placed,
  domains: Placed,
  minEnergy: number,
  part: Part,
): Promise<number> {
  const { job } = searcher;
  const matches = job.arena.alloc(ranges.count * MATCH_BYTES);
  const listBytes = listsBytes(ranges, domains, searcher.settings);
  job.arena.hold(listBytes);
  const arranged = await arrange(searcher, ranges, domains, minEnergy);
  const total = arranged.ranges.length > 0 ? arranged.domains.length : 0;
  const perBatch = BATCH_BYTES / blockBytes(ranges.side);
  for (let first = 0; first < total; first += perBatch) {
    await inWorkspace(job, (space) => {
      const pool = gather(searcher, domains, arranged.domains.subarray(first, first + perBatch), space);
      return testBatch(searcher, ranges, arranged, {
        pool,
        first,
        matches,
        part: partOf(part, first / total, (first + pool.count) / total),
      });
    });
  }
  job.arena.hold(-listBytes);
  await job.checkpoint("search", part.to);
  return matches;
}

/** Fills the tile's matches, which last as long as the job. Ranges whose squared error about their mean is below `minEnergy` get no map. */
export function searchTile(
  searcher: Searcher,
  plane: BytePlane,
  tile: SearchedTile,
  minEnergy: number,
  part: Part,
): Promise<void> {
  const { job, kernels, settings } = searcher;
  const levels = levelsOf(settings);
  return inWorkspace(job, async (space) => {
    const corner = rowOf(plane, tile.y) + tile.x;
    const averages = space.alloc(tile.width * tile.height);
    for (let y = 0; y < tile.height - 1; y++)
      kernels.averageRow(averages + y * tile.width, corner + y * plane.stride, plane.stride, tile.width - 1);
    for (const [done, level] of levels.entries()) {
      const side = 2 ** level;
      const place = (lattice: Lattice, source: number, stride: number, pitch: number): Placed => ({
        ...lattice,
        side,
        record: LatticeRecord.write(space.alloc(LatticeRecord.bytes), { ...lattice, source, stride, pitch, side }),
      });
      const ranges = place(rangesOf(tile, level), corner, plane.stride, 1);
      const domains = place(domainsOf(tile, level, settings), averages, tile.width, 2);
      const own = partOf(part, done / levels.length, (done + 1) / levels.length);
      tile.matches[level - 1] = await searchLevel(searcher, ranges, domains, minEnergy, own);
    }
  });
}

export async function searchPlane(
  searcher: Searcher,
  plane: BytePlane,
  minEnergy: number,
  part: Part,
): Promise<SearchedTile[]> {
  const tiles = tilesOf(plane, searcher.settings).map((tile): SearchedTile => ({ ...tile, matches: [] }));
  for (const [done, tile] of tiles.entries())
    await searchTile(searcher, plane, tile, minEnergy, partOf(part, done / tiles.length, (done + 1) / tiles.length));
  return tiles;
}

/** The JavaScript arrays of classes, energies and ids. */
function listsBytes(ranges: Lattice, domains: Lattice, settings: Settings): number {
  return ranges.count * (7 + 4 * turnsOf(settings)) + domains.count * 10;
}

/** An upper bound on what the searches of planes of these sizes allocate. */
export function searchBytes(sizes: Size[], settings: Settings): number {
  const levels = levelsOf(settings);
  let matches = 0;
  for (const tile of sizes.flatMap((size) => tilesOf(size, settings)))
    for (const level of levels) matches += footprint(rangesOf(tile, level).count * MATCH_BYTES);
  const tile = largestTile(sizes[0], settings);
  const passing = levels.map((level) => {
    const [ranges, domains] = [rangesOf(tile, level), domainsOf(tile, level, settings)];
    const pitch = blockBytes(2 ** level);
    const gathered =
      Math.min(ranges.count * turnsOf(settings), BATCH_BYTES / pitch) + Math.min(domains.count, BATCH_BYTES / pitch);
    const classes = 6 * (ranges.count + domains.count);
    return listsBytes(ranges, domains, settings) + Math.max(classes, gathered * (pitch + TERM_BYTES + BEST_BYTES + 4));
  });
  return matches + tile.width * tile.height + Math.max(...passing);
}
