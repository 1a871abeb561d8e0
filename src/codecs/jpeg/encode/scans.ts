// Runs the Huffman coder over quantised blocks, to count a scan's symbols or to write it.
import { footprint, view } from "../../../backends/wasm/heap.ts";
import type { Kernels } from "../../../backends/wasm/kernels.ts";
import { concat } from "../../../core/bytes.ts";
import type { Job } from "../../../core/job.ts";
import type { McuGrid } from "./grid.ts";
import { codesOf, type Definitions, optimalDefinitions, SYMBOLS, TABLE_COUNT } from "./huffman.ts";
import { END_OF_FILE, type ScanPlan, scanHeader } from "./markers.ts";

/** Blocks coded between drains of the bit buffer. */
export const BLOCKS_PER_BATCH = 768;
/** 64 symbols of 27 bits. */
const MAX_BLOCK_BYTES = 216;
/** For correction bits held over from the last batch, and the stores that run ahead of the writer. */
const SPARE_BYTES = 1024;
const BIT_BUFFER_BYTES = BLOCKS_PER_BATCH * MAX_BLOCK_BYTES + SPARE_BYTES;
const TABLE_WORDS = TABLE_COUNT * SYMBOLS;
/** Of blocks, or of MCUs in a scan of all components. */
const UNITS_PER_CHECKPOINT = 4096;

export interface Sample {
  rowStep: number;
  top: number;
}

const EVERY_ROW: Sample = { rowStep: 1, top: 0 };

export class ScanCoder {
  static readonly WORKING_SET = footprint(BIT_BUFFER_BYTES) + footprint(2 * BIT_BUFFER_BYTES) + 8192;

  protected readonly state: number;
  private readonly tables: number;
  private readonly stuffed: number;
  private readonly top: number;
  private isCounting = false;
  private pieces: Uint8Array[] = [];

  constructor(
    public grid: McuGrid,
    readonly kernels: Kernels<"jpeg">,
    readonly job: Job,
  ) {
    const { arena } = job;
    this.state = arena.alloc(kernels.coderBytes());
    this.tables = arena.alloc(TABLE_WORDS * Uint32Array.BYTES_PER_ELEMENT);
    this.stuffed = arena.alloc(2 * BIT_BUFFER_BYTES);
    this.top = arena.alloc(BIT_BUFFER_BYTES) + BIT_BUFFER_BYTES;
    this.use(grid);
  }

  /** Turns to another band of the picture. */
  use(grid: McuGrid): void {
    this.grid = grid;
    this.kernels.setUpCoder(this.state, grid, this.top);
  }

  /** Adds bytes to the file. */
  append(bytes: Uint8Array): void {
    this.job.arena.hold(bytes.length);
    this.pieces.push(bytes);
  }

  /** Ends the file and starts a new one. */
  finish(): Uint8Array {
    this.append(END_OF_FILE);
    const length = this.pieces.reduce((sum, piece) => sum + piece.length, 0);
    this.job.arena.hold(length);
    const file = concat(this.pieces.splice(0));
    this.job.arena.hold(-length);
    return file;
  }

  beginCounting(): void {
    view.u32(this.tables, TABLE_WORDS).fill(0);
    this.isCounting = true;
    this.kernels.beginPass(this.state, this.tables, true);
  }

  get counts(): Uint32Array {
    return view.u32(this.tables, TABLE_WORDS).slice();
  }

  beginWriting(plan: ScanPlan, definitions: Definitions): void {
    this.append(scanHeader(this.grid, plan, definitions));
    this.beginCoding(definitions);
  }

  private beginCoding(definitions: Definitions): void {
    view.u32(this.tables, TABLE_WORDS).set(codesOf(definitions));
    this.isCounting = false;
    this.kernels.beginPass(this.state, this.tables, false);
  }

  /** Codes MCU row `row`, whose blocks are at `blocks`. */
  codeMcuRow(blocks: number, row: number, withAc = true): void {
    const { across, down, blocksPerMcu, mcuBytes } = this.grid;
    const batch = BLOCKS_PER_BATCH / blocksPerMcu;
    for (let x = 0; x < across; x += batch) {
      this.kernels.codeMcus(this.state, blocks + x * mcuBytes, row * across + x, Math.min(batch, across - x), withAc);
      this.drain(row === down - 1 && x + batch >= across);
    }
  }

  /** The symbols of a scan over `blocks`, in every `rowStep`th row of a picture in which they start at MCU row `top`. */
  async count(blocks: number, plan: ScanPlan, sample: Sample): Promise<Uint32Array> {
    this.beginCounting();
    await this.walk(blocks, plan, sample);
    return this.counts;
  }

  /** Writes a scan with the best tables for its symbols. */
  async write(blocks: number, plan: ScanPlan, counts: Uint32Array): Promise<void> {
    this.beginWriting(plan, optimalDefinitions(counts));
    await this.walk(blocks, plan, EVERY_ROW);
  }

  /** A scan's data alone, which is not added to the file. The caller counts it. */
  async code(blocks: number, plan: ScanPlan, definitions: Definitions): Promise<Uint8Array> {
    const before = this.pieces.length;
    this.beginCoding(definitions);
    await this.walk(blocks, plan, EVERY_ROW);
    const data = concat(this.pieces.splice(before));
    this.job.arena.hold(-data.length);
    return data;
  }

  protected async walk(blocks: number, plan: ScanPlan, { rowStep, top }: Sample): Promise<void> {
    const { component, first, last } = plan;
    const { grid, kernels } = this;
    const isLumaBand = first > 0 && component === 0;
    const [across, down] = isLumaBand
      ? [Math.ceil(grid.width / 8), Math.ceil(grid.height / 8)]
      : [grid.across, grid.down];
    const start = (rowStep - ((isLumaBand ? grid.v * top : top) % rowStep)) % rowStep;
    for (let y = start, sinceCheckpoint = 0; y < down; y += rowStep, sinceCheckpoint += across) {
      if (first === 0) this.codeMcuRow(blocks + y * grid.rowBytes, y, last > 0);
      for (let x = 0; first > 0 && x < across; x += BLOCKS_PER_BATCH) {
        kernels.codeBand(this.state, blocks, plan, y, x, Math.min(across, x + BLOCKS_PER_BATCH));
        this.drain(false);
      }
      if (sinceCheckpoint < UNITS_PER_CHECKPOINT) continue;
      sinceCheckpoint = 0;
      await this.job.checkpoint("code", y / down);
    }
    if (first === 0) return;
    kernels.endBand(this.state, component);
    this.drain(true);
  }

  protected drain(isLast: boolean): void {
    if (this.isCounting) return;
    this.append(view.u8(this.stuffed, this.kernels.drain(this.state, this.stuffed, isLast)).slice());
  }
}
