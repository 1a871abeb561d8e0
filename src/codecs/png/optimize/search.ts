// Finds the storage and the filters that deflate best: all are tried quickly, and the best few thoroughly.
import type { Job } from "../../../core/job.ts";
import { rasterBytes } from "../../../core/rows.ts";
import type { Need } from "../../../memory/need.ts";
import type { Shape } from "../../../types.ts";
import { compressingNeed, type Filtering, RowCompressor } from "../compress.ts";
import type { Packer } from "../pack.ts";
import type { Storage } from "./reduce.ts";

/** No filter, each of the four for all rows, one for each row, and that or none for each batch. */
const FILTERINGS: Filtering[] = [0, 1, 2, 3, 4, "row", "batch"];
/** Indices are no levels, so they seldom gain from a filter. */
const INDEX_FILTERINGS: Filtering[] = [0, "row"];
const QUICK_LEVEL = 3;
const LEVEL_BY_EFFORT = [0, 4, 6, 7, 8, 8, 9, 9, 9, 9];
const FINALISTS_BY_EFFORT = [0, 1, 1, 1, 2, 2, 3, 3, 4, 6];
/** A trial that is further than this behind the best will not catch up. */
const CATCHING_UP = 1.25;
/** Data that shrinks less than this is a photo's, in which a long search finds nothing. */
const PHOTO = { ratio: 0.3, level: 6 };
/** For a picture of fewer bytes, every trial is a thorough one. */
const SMALL_BYTES = 32 * 1024;
const SAMPLE_NS = { trials: 500, finalist: 500 };

interface Trial {
  storage: Storage;
  filtering: Filtering;
  /** With the palette or the key. */
  bytes: number;
  stream?: Uint8Array[];
}

export function searchingNeed(shape: Shape, mostBytes: number, effort: number): Need {
  const { heap, held = 0 } = compressingNeed({ ...shape, depth: Math.max(8, shape.depth) }, effort);
  const cpuMs = (rasterBytes(shape) * (SAMPLE_NS.trials + FINALISTS_BY_EFFORT[effort] * SAMPLE_NS.finalist)) / 1e6;
  return {
    heap,
    held: held + 2 * mostBytes,
    cpuMs,
    timeAdvice: "Lower effort; with 0, only the metadata is taken out.",
  };
}

function tableBytes({ palette, key }: Storage): number {
  const [chunk, clear] = [12, palette?.filter((color) => color >>> 24 < 255).length ?? 2 * (key?.length ?? 0)];
  return (palette ? chunk + 3 * palette.length : 0) + (clear > 0 ? chunk + clear : 0);
}

/** It has no stream if none has fewer than `mostBytes`. */
export async function smallestData(
  storages: Storage[],
  { effort, mostBytes }: { effort: number; mostBytes: number },
  packer: Packer,
  job: Job,
): Promise<Trial> {
  async function run({ storage, filtering }: Omit<Trial, "bytes">, level: number, keepsUpTo = 0): Promise<Trial> {
    const { rows } = storage;
    const stream: Uint8Array[] = [];
    let [bytes, y] = [tableBytes(storage), 0];
    const emit = async (data: Uint8Array): Promise<void> => {
      bytes += data.length;
      if (bytes < keepsUpTo) stream.push(data);
      await job.checkpoint("encode", y / rows.height);
    };
    const scope = job.arena.scope();
    const compressor = new RowCompressor(rows, { effort, fixed: { filtering, level }, emit }, packer, scope);
    for (; y < rows.height; y++) {
      const pending = compressor.add(storage.row(y));
      if (pending) await pending;
    }
    scope.release();
    return { storage, filtering, bytes, stream: bytes < keepsUpTo ? stream : undefined };
  }

  const isSmall = rasterBytes(storages[0].rows) < SMALL_BYTES;
  const trials: Trial[] = [];
  for (const storage of storages) {
    for (const filtering of storage.palette && !isSmall ? INDEX_FILTERINGS : FILTERINGS)
      trials.push(await run({ storage, filtering }, isSmall ? LEVEL_BY_EFFORT[effort] : QUICK_LEVEL));
  }
  trials.sort((a, b) => a.bytes - b.bytes);
  const [first] = trials;
  const isPhoto = !isSmall && first.bytes > PHOTO.ratio * rasterBytes(first.storage.rows);
  const level = Math.min(LEVEL_BY_EFFORT[effort], isPhoto ? PHOTO.level : Infinity);
  let best: Trial = { ...first, bytes: mostBytes };
  for (const trial of trials.slice(0, isPhoto || isSmall ? 1 : FINALISTS_BY_EFFORT[effort])) {
    const final = trial.bytes <= CATCHING_UP * first.bytes ? await run(trial, level, best.bytes) : undefined;
    if (final?.stream) best = final;
  }
  return best;
}
