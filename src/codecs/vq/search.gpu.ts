// Drives shaders/vq.

import { Cell } from "#kernels/vq";
import { sumSamples } from "#shaders/vq/blocks";
import { nearest } from "#shaders/vq/nearest";
import { nearest as nearestLifted } from "#shaders/vq/nearest.lifted";
import { findWorst, tally } from "#shaders/vq/tally";
import { bytesOf } from "../../backends/wasm/heap.ts";
import { type GpuTask, type Groups, type HeapRange, type Slice, subSlice } from "../../backends/webgpu/task.ts";
import { dataView } from "../../core/bytes.ts";
import { type Blocks, type Codebook, type Search, type SearchTables, type Tallies, wordCount } from "./blocks.ts";

/** As in nearest.common.wgsl: a word is at least one vector, and the results start with the sum of all samples. */
const MIN_WORD_BYTES = 16;
const TOTAL_BYTES = 4;
/** Of one dispatch: within a binding, within 65,535 groups of 32, and few enough to add up in 32 bits. */
const MAX_SAMPLES = 2 ** 24;
const MAX_BLOCKS = 2 ** 21;
/** Samples times words in one submission: under 100 ms on a small GPU. */
const MAX_WORK = 2 ** 33;
const SAMPLES_PER_SUM_GROUP = 16384;
/** As in tally.wgsl: its workgroup, and the fields of a cell before its sums. */
const TALLY_GROUP = 128;
const CELL_HEAD = 5;

/** Whole blocks in a plane with no padding, `columns` to a row. */
export interface BlockSource {
  samples: Uint8Array | HeapRange;
  side: number;
  count: number;
  columns: number;
}

/** Blocks one after another are a plane one block wide. */
export function packedSource({ address, count, side }: Blocks): BlockSource {
  return { samples: { address, bytes: count * side ** 2 }, side, count, columns: 1 };
}

/** What both forms of the search are told. */
function launchOf(task: GpuTask, { side, count, columns }: Omit<BlockSource, "samples">, words: number) {
  const GROUP_SIZE = task.groupSize("vq.nearest", 128);
  const groups: Groups = [Math.ceil(count / (2 * GROUP_SIZE))];
  return { blocks: { count, columns, stride: columns * side, words }, groups, constants: { GROUP_SIZE, SIDE: side } };
}

async function uploadTables(task: GpuTask, { bytes, terms }: SearchTables, size: number): Promise<Slice[]> {
  let words = bytes;
  if (size < MIN_WORD_BYTES) {
    words = new Uint8Array((bytes.length / size) * MIN_WORD_BYTES);
    for (let at = 0; at < bytes.length; at++) words[Math.floor(at / size) * MIN_WORD_BYTES + (at % size)] = bytes[at];
  }
  return [await task.upload(words), await task.upload(terms)];
}

/** From the cells of tally.wgsl. */
function talliesOf(bytes: Uint8Array, size: number): Tallies {
  const fields = new Uint32Array(bytes.slice().buffer);
  const words = fields.length / (CELL_HEAD + size);
  const [cells, sums] = [new DataView(new ArrayBuffer(words * Cell.bytes)), new Int32Array(words * size)];
  for (let word = 0, at = 0; word < words; word++, at += CELL_HEAD + size) {
    const error = fields[at + 1] + 2 ** 32 * fields[at + 2];
    const worstError = fields[at + 3];
    Cell.set(cells, word * Cell.bytes, {
      count: fields[at],
      error,
      worstError,
      worstBlock: worstError && ~fields[at + 4],
    });
    for (let sample = 0; sample < size; sample++) sums[word * size + sample] = fields[at + CELL_HEAD + sample];
  }
  return { cells: new Float64Array(cells.buffer), sums };
}

/** Uploads `blocks` in bands. `pause` is called between submissions. */
export async function gpuSearch(task: GpuTask, blocks: Blocks, pause: () => Promise<void>): Promise<Search> {
  const { address, count, side } = blocks;
  const size = side ** 2;
  const perBand = Math.min(MAX_BLOCKS, MAX_SAMPLES / size);
  const bands: Slice[] = [];
  for (let first = 0; first < count; first += perBand)
    bands.push(await task.upload({ address: address + first * size, bytes: Math.min(perBand, count - first) * size }));
  const results = task.buffer(TOTAL_BYTES + 2 * Math.min(perBand, count));
  // A power of two, so that submissions start on a binding's alignment and never cross a band.
  const perSubmission = ({ bytes }: SearchTables): number =>
    Math.min(perBand, 2 ** Math.floor(Math.log2(MAX_WORK / bytes.length)));

  /** Leaves the indices of `length` blocks in `results`, and returns their samples. */
  function findNearest(tables: SearchTables, [words, terms]: Slice[], first: number, length: number): Slice {
    const samples = subSlice(bands[Math.floor(first / perBand)], (first % perBand) * size, length * size);
    const { blocks, groups, constants } = launchOf(
      task,
      { side, count: length, columns: 1 },
      tables.bytes.length / size,
    );
    task.dispatch(nearest, { blocks, samples, results, words, terms }, groups, {
      ...constants,
      MEANS: Number(tables.means),
    });
    return samples;
  }

  const search: Search = async (tables, indices) => {
    const book = await uploadTables(task, tables, size);
    for (let first = 0; first < count; first += perSubmission(tables)) {
      const length = Math.min(perSubmission(tables), count - first);
      findNearest(tables, book, first, length);
      await task.readInto(indices + 2 * first, subSlice(results, TOTAL_BYTES), 2 * length);
      await pause();
    }
    for (const slice of book) task.free(slice);
  };

  search.tally = async (tables) => {
    if (count > perSubmission(tables)) return undefined;
    const book = await uploadTables(task, tables, size);
    const cells = task.zeroed(4 * (CELL_HEAD + size) * (tables.bytes.length / size));
    const bindings = { samples: findNearest(tables, book, 0, count), results, words: book[0], cells };
    for (const step of [tally, findWorst])
      task.dispatch(step, bindings, [Math.ceil(count / TALLY_GROUP)], { SIDE: side, MEANS: Number(tables.means) });
    for (const slice of [...book, cells]) task.free(slice);
    const tallies = await task.read(cells, (bytes) => talliesOf(bytes, size));
    await pause();
    return tallies;
  };
  return search;
}

/** Whether `quantizeOnGpu` takes this job. */
export function fitsOnePass({ count, side }: BlockSource, book: Codebook): boolean {
  return (
    !book.means && count <= MAX_BLOCKS && count * side ** 2 <= MAX_SAMPLES && count * book.words.length <= MAX_WORK
  );
}

/** The paper's three stages in one submission, and one read-back. */
export async function quantizeOnGpu(
  task: GpuTask,
  source: BlockSource,
  book: Codebook,
): Promise<{ mean: number; indices: Uint16Array }> {
  const { side, count } = source;
  const length = count * side ** 2;
  const offsets = await task.upload(book.words);
  const samples = await task.upload(source.samples);
  const results = task.buffer(TOTAL_BYTES + 2 * count);
  const total = subSlice(results, 0, TOTAL_BYTES);
  task.clear(total);
  const sumGroups = Math.ceil(length / SAMPLES_PER_SUM_GROUP);
  task.dispatch(sumSamples, { samples, total }, [sumGroups]);
  const { blocks, groups, constants } = launchOf(task, source, wordCount(book));
  task.dispatch(nearestLifted, { blocks, samples, results, offsets }, groups, constants);

  const indices = new Uint16Array(count);
  const mean = task.read(results, (bytes) => {
    bytesOf(indices).set(bytes.subarray(TOTAL_BYTES, TOTAL_BYTES + indices.byteLength));
    return Math.round(dataView(bytes).getUint32(0, true) / length);
  });
  indices.fill(0); // The first touch of fresh pages is slow, so it happens while the GPU works.
  return { mean: await mean, indices };
}
