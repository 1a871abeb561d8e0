// A search on many threads. Each helper keeps a share of the blocks, so only the codebook goes out for an iteration of
// training, and only the cells' sums come back. All of them are whole numbers, so they add up alike however they are shared.
import { Cell } from "#kernels/vq";
import { view } from "../../backends/wasm/heap.ts";
import { Crew } from "../../core/crew.ts";
import type { Job } from "../../core/job.ts";
import type { Blocks, Search, SearchTables, Tallies } from "./blocks.ts";

/** The SIMD kernel takes this many blocks at a time. */
const LANES = 16;
/** Block and word pairs between checkpoints. */
const PAIRS_PER_TURN = 2 ** 22;
/** A shorter search, as training makes while it has few words, is over before the messages would be. */
const LEAST_SHARED_MS = 1;
/** Where a cell's fields lie, in its f64s. */
const [COUNT, ERROR, WORST_ERROR, WORST_BLOCK] = [0, 1, 2, 3];
const CELL_FLOATS = Cell.bytes / Float64Array.BYTES_PER_ELEMENT;

/** The search on this thread. */
export async function findNearest(
  job: Job,
  blocks: Blocks,
  { means, bytes, terms }: SearchTables,
  indices: number,
  checkpoint: () => Promise<void>,
): Promise<void> {
  const kernels = await job.kernels("vq");
  const scope = job.arena.scope();
  const [size, wordCount] = [blocks.side ** 2, terms.length / 2];
  const [words, wordTerms] = [scope.put(bytes), scope.put(terms)];
  const perTurn = LANES * Math.ceil(PAIRS_PER_TURN / wordCount / LANES);
  for (let first = 0; first < blocks.count; first += perTurn) {
    const shape = { count: Math.min(perTurn, blocks.count - first), size, wordCount, means };
    kernels.nearest(indices + 2 * first, blocks.address + first * size, words, wordTerms, shape);
    await checkpoint();
  }
  scope.release();
}

export class Shard {
  private blocks: Blocks = { address: 0, count: 0, side: 0 };
  private indices = 0;

  constructor(private readonly job: Job) {}

  keep(samples: Uint8Array, side: number): void {
    const { arena } = this.job;
    this.blocks = { address: arena.put(samples), count: samples.length / side ** 2, side };
    this.indices = arena.alloc(2 * this.blocks.count);
  }

  async search(tables: SearchTables): Promise<Uint16Array> {
    await this.findNearest(tables);
    return view.u16(this.indices, this.blocks.count).slice();
  }

  async tally(tables: SearchTables): Promise<Tallies> {
    await this.findNearest(tables);
    const kernels = await this.job.kernels("vq");
    const scope = this.job.arena.scope();
    const words = tables.terms.length / 2;
    const [cells, sums] = [scope.alloc(words * Cell.bytes), scope.alloc(4 * tables.bytes.length)];
    kernels.tally(cells, sums, this.indices, this.blocks, scope.put(tables.bytes), Number(tables.means));
    const tallies = {
      cells: view.f64(cells, words * CELL_FLOATS).slice(),
      sums: view.i32(sums, tables.bytes.length).slice(),
    };
    scope.release();
    return tallies;
  }

  private findNearest(tables: SearchTables): Promise<void> {
    return findNearest(this.job, this.blocks, tables, this.indices, () => this.job.checkpoint("search", 0));
  }
}

/** `parts` are in the order of their blocks, which start at `firsts`. Of two blocks that are equally bad, the first counts. */
function sumTallies(parts: Tallies[], firsts: number[]): Tallies {
  const [{ cells, sums }] = parts;
  for (let part = 1; part < parts.length; part++) {
    const { cells: more, sums: moreSums } = parts[part];
    for (let at = 0; at < sums.length; at++) sums[at] += moreSums[at];
    for (let at = 0; at < cells.length; at += CELL_FLOATS) {
      cells[at + COUNT] += more[at + COUNT];
      cells[at + ERROR] += more[at + ERROR];
      if (more[at + WORST_ERROR] <= cells[at + WORST_ERROR]) continue;
      cells[at + WORST_ERROR] = more[at + WORST_ERROR];
      cells[at + WORST_BLOCK] = firsts[part] + more[at + WORST_BLOCK];
    }
  }
  return parts[0];
}

export interface Searching {
  /** The most words in a search, and about how many searches of that size there will be. */
  words: number;
  rounds: number;
}

/** Undefined where the job should search by itself. `searchMs` is the time of one search. */
export async function sharedSearch(
  job: Job,
  { address, count, side }: Blocks,
  { words, rounds }: Searching,
  searchMs: number,
  ownSearch: Search,
): Promise<(Search & { close(): void }) | undefined> {
  const size = side ** 2;
  const wish = {
    count: Math.min(Math.ceil(count / LANES), Crew.sizeFor(job, { count, workMs: searchMs })),
    workMs: rounds * searchMs,
    // A codebook's tables and tallies are on the heap and in messages, and so are the blocks and their indices.
    bytesEach: 3 * words * (5 * size + Cell.bytes + 8),
    bytes: 2 * count * (size + 2),
  };
  const crew = await Crew.hire<Shard>(job, "vq.shard", wish, () => undefined);
  if (!crew) return undefined;
  const { members } = crew;
  const firsts = [...members.keys(), members.length].map((index) => Math.floor((count * index) / members.length));
  for (const [index, member] of members.entries())
    member.ask("keep", view.u8(address + firsts[index] * size, (firsts[index + 1] - firsts[index]) * size), side);
  const isShort = ({ terms }: SearchTables): boolean => (searchMs * terms.length) / 2 / words < LEAST_SHARED_MS;
  const search: Search = async (tables, indices) => {
    if (isShort(tables)) return ownSearch(tables, indices);
    const found = await Promise.all(members.map((member) => member.askWithCopies("search", tables)));
    job.requireLive();
    for (const [index, own] of found.entries()) view.u16(indices + 2 * firsts[index], own.length).set(own);
  };
  search.tally = async (tables) =>
    isShort(tables)
      ? undefined
      : sumTallies(await Promise.all(members.map((member) => member.askWithCopies("tally", tables))), firsts);
  return Object.assign(search, { close: () => crew.close() });
}
