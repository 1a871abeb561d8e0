// Has rows of code-blocks coded by `encodeBlocks` (assembly/jpeg2000/encode.ts), and keeps what comes back.
import type { RowToCode } from "#kernels/jpeg2000";

import { footprint, view } from "../../../backends/wasm/heap.ts";
import { roundUp } from "../../../core/bytes.ts";
import type { Job } from "../../../core/job.ts";
import type { Spool } from "../../../io/spool.ts";
import type { Scope } from "../../../memory/arena.ts";
import { areaOf, type Box, cellsOf, heightOf, indexIn, widthOf } from "../box.ts";
import type { Band, Tile } from "../stream/layout.ts";
import { type BlockRunner, type Call, type Jpeg2000Kernels, type Pipeline, SAMPLE_BYTES } from "../work.ts";

export interface EncodedBlock {
  /** Of its bytes. */
  address: number;
  /** The bit-planes from its first coded one down. */
  planes: number;
  /** For each layer, the passes and the bytes up to its end. */
  passes: number[];
  ends: number[];
  /** For T.800 blocks, the address of each pass's i32 length, or -1 if it was not coded, and its f32 gain. */
  table?: number;
}

/** The kernel's FRACTION_BITS. */
const FRACTION_BITS = 5;
/** What the kernel wants free before each block or pass. */
const SPARE_BYTES = 25 * 1024;
const HEADER_WORDS = 2;
const MS_PER_SAMPLE = { highThroughput: 3e-6, arithmetic: 25e-6 };

/**
 * A way to the file that skips the heap, for when the GPU has all the blocks' bytes in one buffer. It is given the tiles
 * while those are still on their way, and then the bytes, in which the blocks' addresses are offsets.
 */
export type Shortcut = (tiles: Tile<EncodedBlock>[]) => (bytes: Uint8Array) => Uint8Array;

/** One run of the block coder over the whole picture. */
export class Pass {
  /** Holds the coded bytes. */
  readonly store: Scope;
  /** The part of the stage that `report` covers. */
  progress = { from: 0, to: 1 };
  shortcut: Shortcut | undefined;
  /** Holds the coded bytes in place of `store`, so that blocks' addresses are offsets in it. */
  spool: Spool | undefined;
  /** Whether T.800 blocks will be cut, for which their tables must be on the heap. */
  willCut = true;
  /** What the shortcut made, if it was taken. */
  file: Uint8Array | undefined;
  private stored = 0;

  /** Once the bytes pass `keepBytes` they are only counted. `leastGain` is that of `encodePasses`. */
  constructor(
    readonly job: Job,
    readonly kernels: Jpeg2000Kernels,
    readonly highThroughput: boolean,
    private readonly keepBytes: number,
    readonly leastGain: number,
  ) {
    this.store = job.arena.scope();
  }

  get isWhole(): boolean {
    return this.stored <= this.keepBytes;
  }

  /** Room for `bytes` more, unless they are too many. */
  keep(bytes: number): number | undefined {
    this.stored += bytes;
    return this.isWhole ? this.store.alloc(bytes) : undefined;
  }

  report(runner: BlockRunner, fraction: number): Promise<void> {
    const { from, to } = this.progress;
    runner.fraction = from + (to - from) * fraction;
    return this.job.checkpoint("encode", runner.fraction);
  }
}

/** Whole code-blocks of one row of a subband. */
export interface BandRow {
  band: Band<EncodedBlock>;
  box: Box;
  address: number;
  stride: number;
  /** Whether the 9/7 samples have been multiplied by `scaleOf` and cut to integers already. */
  quantized?: boolean;
}

const ONE_PASS = [1];
/** By length. A large picture has far more blocks than lengths, and this halves their memory. */
const HT_ENDS = new Map<number, number[]>();

/** Its cleanup pass ends at bit-plane 0. */
export function htBlock(address: number, length: number): EncodedBlock {
  const ends = HT_ENDS.get(length) ?? [length];
  HT_ENDS.set(length, ends);
  return { address, planes: 1, passes: ONE_PASS, ends };
}

/** From a 9/7 coefficient to the block coder's integer; 0 on the reversible path. */
export function scaleOf({ step }: Band<unknown>, pass: Pass): number {
  return step === 0 ? 0 : 2 ** (pass.highThroughput ? 0 : FRACTION_BITS) / step;
}

/** No `blocks` blocks with `samples` samples of `planes` bit-planes take more. Both coders expand noise by under 1 in 4. */
export function codedBytesAtMost(blocks: number, samples: number, planes: number): number {
  return Math.ceil((samples * (planes + 2) * 1.25) / 8) + blocks * (32 + 24 * planes);
}

/** What one call allocates while it runs. */
export function callBytes(width: number, height: number, planes: number, blockSide: number): number {
  const blocks = Math.ceil(width / blockSide) + 1;
  return footprint(SPARE_BYTES + codedBytesAtMost(blocks, (width + 2) * (height + 1), planes));
}

function callFor(
  { band, box, address, stride, quantized }: BandRow,
  pass: Pass,
  target: { address: number; bytes: number },
): Call {
  const [width, height] = [widthOf(box), heightOf(box)];
  const source = { address, bytes: (height - 1) * stride + width * SAMPLE_BYTES, access: "read" } as const;
  const { blockWidth } = band;
  const firstWidth = blockWidth - (box.x0 % blockWidth);
  const scale = quantized ? 0 : scaleOf(band, pass);
  const shift = band.step === 0 && !pass.highThroughput ? FRACTION_BITS : 0;
  const { highThroughput, leastGain } = pass;
  const coding = { orientation: band.orientation, highThroughput, scale, shift, leastGain };
  const row: RowToCode = { stride, width, height, firstWidth, blockWidth, ...coding };
  return {
    args: [source, { ...target, access: "write" }, target.bytes, row],
    simdMs: width * height * (pass.highThroughput ? MS_PER_SAMPLE.highThroughput : MS_PER_SAMPLE.arithmetic),
  };
}

/** Keeps a row's records, and enters its blocks in its band. `read` gives them anew after the heap may have grown. */
export function collect(
  { band, box }: Pick<BandRow, "band" | "box">,
  pass: Pass,
  bytes: number,
  read: () => Uint8Array,
): void {
  const { spool } = pass;
  const kept = spool ? spool.length : pass.keep(bytes);
  const records = read();
  if (spool) spool.append(records);
  else if (kept !== undefined) view.u8(kept, bytes).set(records);
  const words = new Int32Array(records.buffer, records.byteOffset, bytes / 4);
  const grid = cellsOf(box, band.blockWidth);
  const tables: [EncodedBlock, Int32Array][] = [];
  for (let at = 0, index = indexIn(band.grid, grid.x0, grid.y0); at < words.length; index++) {
    const [length, planes] = [words[at], words[at + 1]];
    at += HEADER_WORDS;
    if (planes === 0) continue;
    const start = (kept ?? 0) + 4 * at;
    const passes = pass.highThroughput ? 0 : 3 * planes - 2;
    const block = pass.highThroughput
      ? htBlock(start, length)
      : { address: start + 8 * passes, planes, passes: [passes], ends: [length], table: start };
    band.blocks[index] = block;
    if (spool && pass.willCut && passes > 0) tables.push([block, words.slice(at, at + 2 * passes)]);
    at += 2 * passes + roundUp(length, 4) / 4;
  }
  if (tables.length > 0) keepTables(tables, pass);
}

function keepTables(tables: [EncodedBlock, Int32Array][], { store }: Pass): void {
  let address = store.alloc(tables.reduce((sum, [, table]) => sum + table.byteLength, 0));
  for (const [block, table] of tables) {
    view.i32(address, table.length).set(table);
    block.table = address;
    address += table.byteLength;
  }
}

/** Quantises and codes `rows`, passing over empty ones. */
export function* encodeBlockRows(rows: BandRow[], pass: Pass, take = collect): Pipeline {
  const scope = pass.job.arena.scope();
  const busy = rows.filter(({ box }) => areaOf(box) > 0);
  const targets = busy.map(({ band, box }) => {
    const bytes = callBytes(widthOf(box), heightOf(box), band.planes, band.blockWidth) - footprint(0);
    return { address: scope.alloc(bytes), bytes };
  });
  const sizes = busy.length > 0 ? yield busy.map((row, index) => callFor(row, pass, targets[index])) : [];
  if (sizes.some((bytes) => bytes < 0)) throw new RangeError("a row of code-blocks is longer than its bound");
  for (const [index, row] of busy.entries())
    take(row, pass, sizes[index], () => view.u8(targets[index].address, sizes[index]));
  scope.release();
}
