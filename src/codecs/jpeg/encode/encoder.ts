// The order of the encoder's steps, for each effort.

import { view } from "../../../backends/wasm/heap.ts";
import type { Cost } from "../../../backends/webgpu/choice.ts";
import type { GpuTask } from "../../../backends/webgpu/task.ts";
import { concat } from "../../../core/bytes.ts";
import type { WriteOptions } from "../../../core/codec.ts";
import { fitToSize, percentOf, type RateModel } from "../../../core/rate.ts";
import { type Rows, rasterBytes } from "../../../core/rows.ts";
import type { Surface } from "../../../core/surface.ts";
import { withSurface } from "../../../core/transfer.ts";
import type { Shape } from "../../../types.ts";
import type { JpegOptions } from "../options.ts";
import { bandsOf } from "./bands.ts";
import { Coefficients } from "./coefficients.ts";
import type { GpuEncoder } from "./gpu.ts";
import { gridOf, type McuGrid } from "./grid.ts";
import { optimalDefinitions, standardDefinitions } from "./huffman.ts";
import { frameHeader, preamble, type ScanPlan, SEQUENTIAL } from "./markers.ts";
import { DIVISORS_BYTES, divisorsOf, type QuantTables } from "./quantization.ts";
import type { ScanCoder } from "./scans.ts";
import { searchScript, usualScript } from "./script.ts";
import { quantizeMcus, Transformer } from "./transform.ts";
import { plainQuantizer } from "./trellis.ts";
import { tunedQuantizer } from "./tuning.ts";

/** The efforts from which each tool is used. */
const FROM_EFFORT = { optimalTables: 1, trellis: 5, scriptSearch: 6, wideSearch: 8, secondTrellis: 9 };
/** SIMD's time for a block, to transform it and to entropy-code it once. */
const BLOCK_MS = { transform: 6e-5, coding: 4e-5 };
/** What these take, in such codings, and the usual attempts of a search for a size. */
const CODINGS = { progressive: 12, trellis: 50, attempts: 5 };
/** The waits for the GPU that one file in bands takes. */
const ROUND_TRIPS = { sequential: 4, progressive: 30 };

/** Of the tables' percentage: every step is 1 at the finest, and 255 at the coarsest. */
const RATE_MODEL: RateModel = {
  finest: -1,
  coarsest: 11.4,
  octavesPerHalving: 1.5,
  closeEnough: 0.995,
  maxAttempts: 12,
};
const FIRST_PERCENT = 50;

/** What a job's options call for. */
export interface Strategy {
  /** One sequential scan at a known quality, which can be coded as its blocks come. */
  isPlain: boolean;
  hasStandardCodes: boolean;
  hasTrellis: boolean;
  /** Whether exact coefficients are kept beside the quantised ones. */
  keepsExact: boolean;
}

export function strategyOf({ effort, progressive, targetBytes }: WriteOptions<JpegOptions>): Strategy {
  const hasTrellis = effort >= FROM_EFFORT.trellis;
  const keepsExact = hasTrellis || targetBytes !== undefined;
  return {
    isPlain: !keepsExact && !progressive,
    hasStandardCodes: effort < FROM_EFFORT.optimalTables && !progressive,
    hasTrellis,
    keepsExact,
  };
}

/** The time that one core takes. */
function usualMs({ across, down, blocksPerMcu }: McuGrid, options: WriteOptions<JpegOptions>): number {
  const { isPlain, hasStandardCodes, hasTrellis } = strategyOf(options);
  const attempts = options.targetBytes === undefined ? 1 : CODINGS.attempts;
  const codings = isPlain
    ? hasStandardCodes
      ? 1
      : 2
    : attempts * (hasTrellis ? CODINGS.trellis : CODINGS.progressive);
  return across * down * blocksPerMcu * (BLOCK_MS.transform + codings * BLOCK_MS.coding);
}

export function gpuCostOf(shape: Shape, options: WriteOptions<JpegOptions>): Cost {
  const { isPlain, hasStandardCodes } = strategyOf(options);
  const attempts = options.targetBytes === undefined ? 1 : CODINGS.attempts;
  const isSearched = options.effort >= FROM_EFFORT.scriptSearch && options.progressive !== false;
  const banded = isSearched || options.progressive ? ROUND_TRIPS.progressive : ROUND_TRIPS.sequential;
  return {
    kernel: isPlain ? "jpeg.encode" : "jpeg.bands",
    simdMs: usualMs(gridOf(shape, options), options),
    takesBytes: rasterBytes(shape),
    transferBytes: 0,
    roundTrips: isPlain ? (hasStandardCodes ? 2 : 3) : attempts * banded,
  };
}

export class Encoder {
  private readonly strategy: Strategy;
  private readonly start: Uint8Array;
  private readonly divisors: number;

  constructor(
    private readonly coder: ScanCoder,
    private readonly options: WriteOptions<JpegOptions>,
  ) {
    this.strategy = strategyOf(options);
    this.start = preamble(options.metadata, coder.job);
    this.divisors = coder.job.arena.alloc(DIVISORS_BYTES);
  }

  async encode(source: Rows): Promise<Uint8Array> {
    const { job } = this.coder;
    if (!this.options.onGpu) return this.encodeInWasm(source);
    const rows = await withSurface(source, job.arena);
    return job.tryGpu(
      () => job.onGpu(async (task) => this.encodeOnGpu(task, await rows.surface(task))),
      () => this.encodeInWasm(rows),
    );
  }

  /** The start of a plain file. Its divisors go to the heap. */
  private beginPlain(): { head: Uint8Array; steps: number[][] } {
    const { tables, divisors: steps } = plainQuantizer(percentOf(this.options.quality));
    view.i16(this.divisors, DIVISORS_BYTES / 2).set(divisorsOf(steps));
    return { head: this.head(tables, false), steps };
  }

  private head(quantTables: QuantTables, progressive: boolean): Uint8Array {
    return concat([this.start, frameHeader(this.coder.grid, quantTables, progressive)]);
  }

  private async encodeOnGpu(task: GpuTask, pixels: Surface): Promise<Uint8Array> {
    const { job, grid } = this.coder;
    const gpu = await import("./gpu.ts");
    const create = (): GpuEncoder => new gpu.GpuEncoder(grid, task, job);
    if (this.strategy.isPlain) {
      const { head, steps } = this.beginPlain();
      const whole = create();
      await whole.transform(pixels, { steps });
      const file = await whole.writeFile(
        head,
        this.strategy.hasStandardCodes ? standardDefinitions(grid.channels) : undefined,
      );
      if (file) return file;
    }
    const { GpuStore } = await import("./bands.gpu.ts");
    const [transformer, bandRows] = [create(), bandsOf(grid)[0].grid.down];
    await transformer.transform(pixels, { bandRows });
    return this.encodeBlocks(new Coefficients(grid, [new GpuStore(grid, transformer.parts, bandRows, task, job)]));
  }

  private async encodeInWasm(source: Rows): Promise<Uint8Array> {
    const { coder } = this;
    const { job, grid, kernels } = coder;
    const { isPlain, hasStandardCodes, keepsExact } = this.strategy;
    const shared =
      !isPlain &&
      (await Coefficients.shared(grid, source, keepsExact, job.timeOf({ cpuMs: usualMs(grid, this.options) }), job));
    if (shared) return this.encodeBlocks(shared).finally(shared.close);
    const isOnePass = isPlain && hasStandardCodes;
    const transformer = new Transformer(source, grid, kernels, job.arena);
    const blocks = job.arena.alloc(isOnePass ? grid.rowBytes : grid.bytes);
    if (isPlain) coder.append(this.beginPlain().head);
    if (isOnePass) coder.beginWriting(SEQUENTIAL, standardDefinitions(grid.channels));
    else coder.beginCounting();
    for (let y = 0; y < grid.down; y++) {
      const row = isOnePass ? blocks : blocks + y * grid.rowBytes;
      await transformer.next(row);
      if (isPlain) {
        quantizeMcus(kernels, grid, row, row, grid.across, this.divisors);
        coder.codeMcuRow(row, y);
      }
      await job.checkpoint("encode", (y + 1) / grid.down);
    }
    if (!isPlain) return this.encodeBlocks(await Coefficients.here(grid, blocks, keepsExact, job));
    if (!isOnePass) await coder.write(blocks, SEQUENTIAL, coder.counts);
    return coder.finish();
  }

  private encodeBlocks(coefficients: Coefficients): Promise<Uint8Array> {
    const { grid, job } = this.coder;
    const { quality, targetBytes, effort } = this.options;
    const { hasTrellis } = this.strategy;
    const encodeAt = async (percent: number): Promise<Uint8Array> => {
      const quantizer = hasTrellis ? tunedQuantizer(percent, grid) : plainQuantizer(percent);
      let counts = await coefficients.quantize(quantizer);
      if (hasTrellis) counts = await coefficients.quantize(quantizer, counts);
      if (effort >= FROM_EFFORT.secondTrellis) counts = await coefficients.quantize(quantizer, counts);
      return this.writeScans(coefficients, quantizer.tables, counts);
    };
    if (targetBytes === undefined) return encodeAt(percentOf(quality));
    return fitToSize(RATE_MODEL, {
      label: "JPEG",
      targetBytes,
      first: FIRST_PERCENT,
      attempt: encodeAt,
      discard: (file) => job.arena.hold(-file.length),
    });
  }

  private async chooseScript(coefficients: Coefficients): Promise<ScanPlan[]> {
    const { effort, progressive } = this.options;
    if (progressive === false || (!progressive && effort < FROM_EFFORT.scriptSearch)) return [SEQUENTIAL];
    return effort < FROM_EFFORT.scriptSearch
      ? usualScript(this.coder.grid.channels)
      : searchScript(coefficients, !progressive, effort >= FROM_EFFORT.wideSearch);
  }

  private async writeScans(
    coefficients: Coefficients,
    quantTables: QuantTables,
    sequentialCounts: Uint32Array,
  ): Promise<Uint8Array> {
    const { coder } = this;
    const script = await this.chooseScript(coefficients);
    const isProgressive = script.length > 1;
    const counts = isProgressive ? await coefficients.count(script) : [sequentialCounts];
    const tables = this.strategy.hasStandardCodes
      ? [standardDefinitions(coder.grid.channels)]
      : counts.map((own) => optimalDefinitions(own));
    coder.append(this.head(quantTables, isProgressive));
    for (const piece of await coefficients.write(script, tables)) coder.append(piece);
    return coder.finish();
  }
}
