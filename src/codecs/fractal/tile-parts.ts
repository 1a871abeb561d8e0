// The search on many threads. A range's domains are all in its own tile, so the tiles of all the planes are dealt out together.
// A GPU takes its share of them, since preparing all of them for it would keep one thread busy for longer.
import { view } from "../../backends/wasm/heap.ts";
import { type BytePlane, copyIn, copyOut, newPlane, planeBytes, type Size } from "../../bwv/planes.ts";
import { Crew, type Member } from "../../core/crew.ts";
import type { Job } from "../../core/job.ts";
import { largestTile, levelsOf, rangesOf, tilesOf } from "./layout.ts";
import { MATCH_BYTES, type SearchedTile, type Searcher, searchBytes, searchPlane, searchTile } from "./search.ts";
import { costOf, type Settings } from "./settings.ts";

export class TileSearcher {
  constructor(
    private readonly job: Job,
    private readonly settings: Settings,
  ) {}

  /** The matches of each of `levelsOf`. */
  async search(size: Size, samples: Uint8Array, minEnergy: number): Promise<Uint8Array[]> {
    const { job, settings } = this;
    const searcher = { job, kernels: await job.kernels("fractal"), settings, cost: costOf([size], settings) };
    const plane = newPlane(job.arena, size);
    copyIn(plane, { x: 0, y: 0, ...size }, samples);
    const [{ matches }] = await searchPlane(searcher, plane, minEnergy, { from: 0, to: 0 });
    const found = levelsOf(settings).map((level) =>
      view.u8(matches[level - 1], rangesOf(size, level).count * MATCH_BYTES).slice(),
    );
    job.arena.releaseAll();
    return found;
  }
}

/** As `searchPlane` for each plane, or undefined where the job should search by itself. */
export async function searchTiles(
  searcher: Searcher,
  planes: BytePlane[],
  minEnergies: number[],
): Promise<SearchedTile[][] | undefined> {
  const { job, settings } = searcher;
  // A full search has one tile a plane, and shares the pairings within it.
  if (settings.full) return undefined;
  const searched = planes.map((plane) =>
    tilesOf(plane, settings).map((tile): SearchedTile => ({ ...tile, matches: [] })),
  );
  const tiles = searched.flatMap((own, plane) => own.map((tile) => ({ plane, tile })));
  const { simdMs, preparingMs } = costOf(planes, settings);
  const largest = largestTile(planes[0], settings);
  const bytesEach = 2 * searchBytes([largest], settings) + 3 * planeBytes(largest);
  const wish = { count: tiles.length, workMs: job.timeOf({ cpuMs: simdMs + preparingMs }), bytesEach };
  const crew = await Crew.hire<TileSearcher>(job, "fractal", wish, () => settings);
  let done = 0;
  /** While the GPU has a tile, its search reports this much progress, and so must the others. */
  let held: number | undefined;
  const advance = (): Promise<void> => job.checkpoint("search", held ?? done / tiles.length);
  const onHelper = async (member: Member<TileSearcher>, index: number): Promise<void> => {
    const { plane, tile } = tiles[index];
    const { width, height } = tile;
    const found = await member.ask("search", { width, height }, copyOut(planes[plane], tile), minEnergies[plane]);
    job.requireLive();
    for (const [place, level] of levelsOf(settings).entries()) tile.matches[level - 1] = job.arena.put(found[place]);
    done++;
    await advance();
  };
  const onGpu = async (index: number): Promise<void> => {
    const { plane, tile } = tiles[index];
    held = done / tiles.length;
    await searchTile(searcher, planes[plane], tile, minEnergies[plane], { from: held, to: held });
    held = undefined;
    done++;
    await advance();
  };
  await crew?.deal(tiles.length, onHelper, job.usesGpu ? onGpu : undefined);
  crew?.close();
  return crew && searched;
}
