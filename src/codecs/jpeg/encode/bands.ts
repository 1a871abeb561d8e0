// The coefficients of a picture that is coded more than once, in bands of MCU rows. A restart marker ends each band in every
// scan, so bands are independent and may lie on different threads. They follow from the picture's size alone.
import { footprint, view } from "../../../backends/wasm/heap.ts";
import type { Kernels } from "../../../backends/wasm/kernels.ts";
import type { Job } from "../../../core/job.ts";
import type { Rows } from "../../../core/rows.ts";
import type { McuGrid } from "./grid.ts";
import { type Definitions, SYMBOLS, TABLE_COUNT } from "./huffman.ts";
import type { ScanPlan } from "./markers.ts";
import { DIVISORS_BYTES, divisorsOf } from "./quantization.ts";
import { ScanCoder } from "./scans.ts";
import { quantizeMcus, Transformer } from "./transform.ts";
import { MODELS_BYTES, modelsOf, type Quantizer } from "./trellis.ts";

/** About this many blocks a band: its markers then cost under a thousandth of a photo's bytes. */
const BAND_BLOCKS = 9000;
/** A picture that would have fewer is one band. */
const LEAST_BANDS = 4;

export interface Band {
  /** Its first row of MCUs. */
  top: number;
  grid: McuGrid;
}

export function bandsOf(whole: McuGrid): Band[] {
  const rows = Math.ceil(BAND_BLOCKS / (whole.across * whole.blocksPerMcu));
  if (whole.down < LEAST_BANDS * rows) return [{ top: 0, grid: whole }];
  return Array.from({ length: Math.ceil(whole.down / rows) }, (_, index) => {
    const top = index * rows;
    const down = Math.min(rows, whole.down - top);
    const height = Math.min(8 * whole.v * down, whole.height - 8 * whole.v * top);
    return { top, grid: { ...whole, height, down, bytes: down * whole.rowBytes } };
  });
}

export function sumCounts(parts: Uint32Array[]): Uint32Array {
  const sum = new Uint32Array(TABLE_COUNT * SYMBOLS);
  for (const counts of parts) for (let index = 0; index < sum.length; index++) sum[index] += counts[index];
  return sum;
}

/** The bands that one thread holds. */
export class BandStore {
  /** Beyond the coefficients. */
  static readonly WORKING_SET = ScanCoder.WORKING_SET + footprint(DIVISORS_BYTES) + footprint(MODELS_BYTES);

  private readonly held: (Band & { exact: number; quantized: number })[] = [];
  private tools: { coder: ScanCoder; kernels: Kernels<"jpeg">; divisors: number; models: number } | undefined;

  /** Unless it `keepsExact`, quantising works in place, and can be done once. */
  constructor(
    private readonly job: Job,
    private readonly setup: { keepsExact: boolean },
  ) {}

  /** Takes a band whose exact coefficients are on this thread's heap. */
  async adopt(band: Band, exact: number): Promise<void> {
    const { job } = this;
    const kernels = await job.kernels("jpeg");
    this.tools ??= {
      coder: new ScanCoder(band.grid, kernels, job),
      kernels,
      divisors: job.arena.alloc(DIVISORS_BYTES),
      models: job.arena.alloc(MODELS_BYTES),
    };
    this.held.push({ ...band, exact, quantized: this.setup.keepsExact ? job.arena.alloc(band.grid.bytes) : exact });
  }

  async transform(band: Band, pixels: Uint8Array): Promise<void> {
    const { job } = this;
    const { grid } = band;
    const exact = job.arena.alloc(grid.bytes);
    const scope = job.arena.scope();
    const transformer = new Transformer({ resident: pixels } as Rows, grid, await job.kernels("jpeg"), scope);
    for (let y = 0; y < grid.down; y++) await transformer.next(exact + y * grid.rowBytes);
    scope.release();
    await this.adopt(band, exact);
  }

  /** Returns the symbols of a sequential scan of the result. With those of the last time, it is trellis quantisation. */
  async quantize(quantizer: Quantizer, last?: Uint32Array): Promise<Uint32Array> {
    const { coder, kernels, divisors, models } = this.tools as NonNullable<typeof this.tools>;
    view.i16(divisors, DIVISORS_BYTES / 2).set(divisorsOf(quantizer.divisors));
    if (last) view.i32(models, MODELS_BYTES / 4).set(modelsOf(quantizer, last));
    const counts: Uint32Array[] = [];
    for (const { grid, exact, quantized } of this.held) {
      coder.use(grid);
      coder.beginCounting();
      for (let y = 0; y < grid.down; y++) {
        const [target, source] = [quantized + y * grid.rowBytes, exact + y * grid.rowBytes];
        quantizeMcus(kernels, grid, target, source, grid.across, divisors);
        if (last) kernels.optimizeRow(quantized, exact, models, grid, y);
        coder.codeMcuRow(target, y);
        await this.job.checkpoint("quantize", (counts.length + (y + 1) / grid.down) / this.held.length);
      }
      counts.push(coder.counts);
    }
    return sumCounts(counts);
  }

  /** The symbols of each scan, in every `rowStep`th row of the picture. */
  async count(scans: ScanPlan[], rowStep: number): Promise<Uint32Array[]> {
    const counts = await this.eachScan(scans, (coder, { quantized, top }, index) =>
      coder.count(quantized, scans[index], { rowStep, top }),
    );
    return counts.map(sumCounts);
  }

  /** For each scan, the coded data of each band. */
  code(scans: ScanPlan[], tables: Definitions[]): Promise<Uint8Array[][]> {
    return this.eachScan(scans, (coder, { quantized }, index) => coder.code(quantized, scans[index], tables[index]));
  }

  /** A band takes all its scans in a row, while it is in the cache. */
  private async eachScan<T>(
    scans: ScanPlan[],
    work: (coder: ScanCoder, band: (typeof this.held)[number], scan: number) => Promise<T>,
  ): Promise<T[][]> {
    const { coder } = this.tools as NonNullable<typeof this.tools>;
    const results = scans.map((): T[] => []);
    for (const [place, band] of this.held.entries()) {
      coder.use(band.grid);
      for (const index of scans.keys()) results[index].push(await work(coder, band, index));
      await this.job.checkpoint("code", (place + 1) / this.held.length);
    }
    return results;
  }
}
