// The chunk of one VQ plane (docs/bwv.md): a few numbers, the range-coded weights of its tables, and one ANS stream.
import { Reader, Stage } from "#kernels/vq";
import { view } from "../../backends/wasm/heap.ts";
import type { Kernels } from "../../backends/wasm/kernels.ts";
import type { Method } from "../../bwv/container.ts";
import { type Fields, numbers } from "../../bwv/fields.ts";
import { type BytePlane, newPlane, rowOf, type Size } from "../../bwv/planes.ts";
import type { Advance } from "../../bwv/read.ts";
import { inWorkspace, type Workspace, writeStreams } from "../../bwv/workspace.ts";
import { concat } from "../../core/bytes.ts";
import type { Job } from "../../core/job.ts";
import { corrupt } from "../../errors.ts";
import { BLOCK_SIZES, type Codebook, gridOf, MAX_CODEWORDS, wordCount } from "./blocks.ts";
import { alphabetOf, chooseGroups, GROUPS, MAX_MEMBER_BITS } from "./groups.ts";

export const METHOD: Method = { id: 1, version: 1, label: "VQ file" };
export const MAX_STAGES = 8;
export const MAX_MEAN_STEP = 64;
/** As a stage's step, it says that the words are those of the shared codebook. */
export const SHARED = 0;
const SYMBOLS = 16;
const STATES = 256;
/** The most that one value takes, rounded up. */
const VALUE_BYTES = 3;
/** So that a position in bits fits an i32, even after a row has run past the end. */
const MAX_STREAM_BYTES = 2 ** 28 - 1;
const BLOCKS_PER_TURN = 65536;

export interface CodedStage {
  /** Without the word of zeros. */
  book: Codebook;
  /** Samples of words are multiples of this. */
  step: number;
  /** The address of a u16 for each of the `count` blocks that reach this stage. The book's first word is 1. */
  indices: number;
  count: number;
}

export interface CodedPlane {
  side: number;
  /** Of block means, or 0 if there are none. */
  meanStep: number;
  /** A block's base is this plus its level times `meanStep`. */
  base: number;
  /** The address of a row of zeros, then the i8 level of each block. */
  levels: number;
  stages: CodedStage[];
}

/** What the kernels need of a stage. The writer leaves `words` 0, and the reader `indices`. */
interface StageFacts {
  length: number;
  step: number;
  memberBits: number[];
  words: number;
  indices: number;
}

function firstContext(depth: number, kernels: Kernels<"vq">): number {
  return kernels.SIGNED_CONTEXTS.value + depth * kernels.STAGE_CONTEXTS.value;
}

/** The linked `Stage`s of assembly/vq/contexts.ts, and then a 0. The reader gives its `tables`. */
function stageRecords(
  stages: StageFacts[],
  columns: number,
  kernels: Kernels<"vq">,
  space: Workspace,
  tables = 0,
): number[] {
  const records = [0];
  for (let depth = stages.length - 1; depth >= 0; depth--) {
    const { length, memberBits, words, indices } = stages[depth];
    const groups = space.alloc(2 * (columns + 1)) + 1;
    const context = firstContext(depth, kernels);
    const own = tables + context * kernels.TABLE_BYTES.value;
    const alphabet = alphabetOf(memberBits);
    const fields = {
      next: records[0],
      groups,
      above: groups + columns + 1,
      context,
      indices,
      tables: own,
      words,
      length,
    };
    const record = Stage.write(space.alloc(Stage.bytes + 4 * alphabet.length), fields);
    view.i32(record + Stage.bytes, alphabet.length).set(alphabet);
    records.unshift(record);
  }
  return records;
}

function factsOf({ book, step, indices, count }: CodedStage): StageFacts {
  const length = wordCount(book);
  const uses = new Uint32Array(length + 1);
  const chosen = view.u16(indices, count);
  for (let block = 0; block < count; block++) uses[chosen[block]]++;
  return { length, step, memberBits: chooseGroups(uses), words: 0, indices };
}

export async function writePlane(plane: CodedPlane, size: Size, job: Job): Promise<Uint8Array> {
  const kernels = await job.kernels("vq");
  const { side, meanStep, base, levels, stages } = plane;
  const { columns, rows, count } = gridOf(size, side);
  const facts = stages.map(factsOf);
  const contexts = firstContext(stages.length, kernels);
  return inWorkspace(job, async (space) => {
    const tokens = space.alloc(4 * stages.reduce((sum, stage) => sum + stage.count + stage.book.words.length, count));
    let end = tokens;
    for (const [depth, { book, step }] of stages.entries())
      if (step !== SHARED) end = kernels.listWords(end, space.put(book.words), book.words.length, side, step, depth);
    const [first] = stageRecords(facts, columns, kernels, space);
    for (let row = 0; row < rows; row++) {
      if (meanStep) end = kernels.listMeans(end, levels + (row + 1) * columns, columns);
      end = kernels.listIndices(end, first, columns);
    }
    let state = 0;
    // No adaptive symbol takes two bytes, so this is never written twice.
    const [weights] = await writeStreams(job, [2 * SYMBOLS * contexts + 4], ([coder]) => {
      const [symbols, states] = [space.alloc(4 * SYMBOLS * contexts), space.alloc(2 * STATES * contexts)];
      kernels.writeTables(coder, space.models(SYMBOLS), { contexts, symbols, states }, tokens, end);
      state = kernels.codeTokens(symbols, states, tokens, end);
    });
    const stageFields = facts.flatMap(({ length, step, memberBits }) => [length, step, ...memberBits]);
    const head = numbers(side, meanStep, base, stages.length, ...stageFields, state, weights.length);
    return concat([head, weights, view.u8(tokens, kernels.packTokens(tokens, end))]);
  });
}

export interface OpenPlane extends Omit<CodedPlane, "levels" | "stages"> {
  /** Each stage's words are on the heap as i16, after a word of zeros. */
  stages: StageFacts[];
  /** A `Reader` of assembly/vq/read.ts, and the length of its stream in bits. */
  reader: number;
  limit: number;
}

function readStage(fields: Fields, side: number, space: Workspace): StageFacts {
  const length = fields.number("number of codewords", 1, MAX_CODEWORDS);
  const step = fields.number("step of codewords", 0, 255);
  const memberBits = Array.from({ length: GROUPS }, () => fields.number("size of a group", 0, MAX_MEMBER_BITS));
  return { length, step, memberBits, words: space.alloc(2 * side ** 2 * (length + 1)), indices: 0 };
}

function readTables(coder: number, tables: number, records: number[], kernels: Kernels<"vq">, space: Workspace): void {
  const models = space.models(SYMBOLS);
  kernels.readTables(coder, models, tables, kernels.SIGNED_CONTEXTS.value, kernels.SIGNED.value);
  for (const [depth, record] of records.entries()) {
    const own = tables + firstContext(depth, kernels) * kernels.TABLE_BYTES.value;
    kernels.readTables(coder, models, own, kernels.STAGE_CONTEXTS.value, record + Stage.bytes);
  }
  space.checkDecoders(true);
}

/** Reads all but the blocks. */
export function openPlane(
  fields: Fields,
  size: Size,
  shared: Codebook | undefined,
  kernels: Kernels<"vq">,
  space: Workspace,
): OpenPlane {
  const { label } = fields;
  const side = fields.choice("block size", BLOCK_SIZES);
  const meanStep = fields.number("step of means", 0, MAX_MEAN_STEP);
  const base = fields.number("mean", 0, 255);
  const stages = Array.from({ length: fields.number("number of stages", 0, MAX_STAGES) }, () =>
    readStage(fields, side, space),
  );
  const state = fields.number("first state", 0, STATES - 1);
  const weights = fields.bytes("tables", fields.number("length of tables", 0, 2 ** 16));
  const bytes = fields.rest();
  const { columns } = gridOf(size, side);
  const room = bytes.length + VALUE_BYTES * (stages.length + 1) * columns;
  if (room > MAX_STREAM_BYTES) throw corrupt(label, "one of its streams is too long");

  const tables = space.alloc(firstContext(stages.length, kernels) * kernels.TABLE_BYTES.value);
  const records = stageRecords(stages, columns, kernels, space, tables);
  readTables(space.decoder(weights, label), tables, records.slice(0, -1), kernels, space);
  const stream = space.alloc(room);
  view.u8(stream, bytes.length).set(bytes);
  const [levels, alive, sums] = [1, 4, 2 * side ** 2].map((each) => space.alloc(columns * each));
  const blocks = { side, columns, stages: records[0], step: meanStep, base, levels, alive, sums };
  const reader = Reader.write(space.alloc(Reader.bytes), { position: 0, state, stream, tables, ...blocks });
  const limit = 8 * bytes.length;
  for (const [depth, { length, step, words }] of stages.entries()) {
    const [first, samples] = [words + 2 * side ** 2, length * side ** 2];
    if (step !== SHARED) kernels.readWords(reader, first, samples, step, depth, limit);
    else if (shared?.side === side && wordCount(shared) === length) view.i16(first, samples).set(shared.words);
    else throw corrupt(label, "a plane does not fit the codebook that the file names");
  }
  if (Reader.read(reader).position > limit) throw corrupt(label, "its codebook is cut short");
  return { side, meanStep, base, stages, reader, limit };
}

/** The most that `readPlane` allocates beside the plane and its streams: codebooks, tables, and rows of blocks. */
export function readPlaneBytes({ width }: Size): number {
  return MAX_STAGES * (2 * 64 * (MAX_CODEWORDS + 1) + 16 * 1024) + 32 * (width + 8);
}

export async function readPlane(
  fields: Fields,
  size: Size,
  shared: Codebook | undefined,
  job: Job,
  advance: Advance,
): Promise<BytePlane> {
  const kernels = await job.kernels("vq");
  return inWorkspace(job, async (space) => {
    const { side, reader, limit } = openPlane(fields, size, shared, kernels, space);
    const { columns, rows } = gridOf(size, side);
    const plane = newPlane(job.arena, size);
    const rowsPerTurn = Math.ceil(BLOCKS_PER_TURN / columns);
    for (let row = 0; row < rows; row++) {
      if (kernels.readRow(reader, rowOf(plane, row * side), plane.stride) > limit)
        throw corrupt(fields.label, "its blocks are cut short");
      if (row % rowsPerTurn === rowsPerTurn - 1) await advance(row / rows);
    }
    const { position, state } = Reader.read(reader);
    if (state !== 0 || position <= limit - 8)
      throw corrupt(fields.label, "its blocks do not end where their stream does");
    return plane;
  });
}
