// What `BandStore` does, for coefficients that stay on the GPU. Only counts of symbols, sizes and coded bytes come back.
import { codeUnits, findRuns, markUnits } from "#shaders/jpeg/encode/progressive";
import { quantizeBlocks } from "#shaders/jpeg/encode/trellis";
import { type GpuTask, type Groups, type Slice, subSlice } from "../../../backends/webgpu/task.ts";
import { roundUp } from "../../../core/bytes.ts";
import type { Job } from "../../../core/job.ts";
import type { Store } from "./coefficients.ts";
import { outputOrder, type Part } from "./gpu.ts";
import type { McuGrid } from "./grid.ts";
import { codesOf, type Definitions, SYMBOLS, TABLE_COUNT } from "./huffman.ts";
import { type ScanPlan, SEQUENTIAL } from "./markers.ts";
import { modelsOf, type Quantizer } from "./trellis.ts";

/** GROUP of each shader, and the modes and the size of a `Unit` of progressive.wgsl. */
const GROUP = { trellis: 64, scan: 128 };
const MODE = { count: 0, measure: 1, pack: 2 };
const UNIT_BYTES = 12;
const WORD_BYTES = 4;
const TABLE_WORDS = TABLE_COUNT * SYMBOLS;
const BINDING_ALIGNMENT = 256;

/** One scan over one part, with its runs found. */
interface Pass {
  /** Across a band, and bands. */
  groups: Groups;
  units: Slice;
  run(mode: number, buffers: { codes: Slice; groupBits: Slice; results: Slice }): void;
}

const wordsOf = (bytes: Uint8Array): Uint32Array => new Uint32Array(bytes.slice().buffer);

/** Bytes `start` to `end` of a stream of words that have their first byte on top, with a zero after each 0xFF. */
function stuffed(words: Uint8Array, start: number, end: number): Uint8Array {
  const bytes = new Uint8Array(2 * (end - start));
  let length = 0;
  for (let at = start; at < end; at++) {
    const byte = words[at ^ 3];
    bytes[length] = byte;
    length += byte === 0xff ? 2 : 1;
  }
  return bytes.slice(0, length);
}

/** Turns the bits of each workgroup into its first bit. Returns the byte at which each band starts, and the last one ends. */
function placeGroups(bits: Uint32Array, [across, bands = 1]: Groups): number[] {
  const starts = [0];
  for (let band = 0; band < bands; band++) {
    let bit = 8 * starts[band];
    for (let at = band * across; at < (band + 1) * across; at++) [bits[at], bit] = [bit, bit + bits[at]];
    starts.push(Math.ceil(bit / 8));
  }
  return starts;
}

export class GpuStore implements Store {
  private readonly parts: (Part & { quantized: Slice })[];
  /** For the bindings that a mode does not use. */
  private readonly unused: { codes: Slice; groupBits: Slice; results: Slice };

  /** Each of `parts` has exact coefficients, and whole bands of `bandRows`. */
  constructor(
    private readonly grid: McuGrid,
    parts: Part[],
    private readonly bandRows: number,
    private readonly task: GpuTask,
    private readonly job: Job,
  ) {
    this.parts = parts.map((part) => ({ ...part, quantized: task.buffer(part.blocks.size) }));
    this.unused = { codes: task.buffer(TABLE_WORDS * WORD_BYTES), groupBits: task.buffer(0), results: task.buffer(0) };
  }

  async quantize(quantizer: Quantizer, last?: Uint32Array): Promise<Uint32Array> {
    const { task, grid, bandRows } = this;
    const outputs = await task.upload(outputOrder(quantizer.divisors));
    const models = await task.upload(modelsOf(quantizer, last ?? new Uint32Array(TABLE_WORDS)));
    for (const { blocks: exact, quantized, rows, count } of this.parts) {
      const part = { ...grid, down: rows, bandRows, hasTrellis: Number(last !== undefined) };
      task.dispatch(quantizeBlocks, { part, exact, outputs, models, quantized }, [Math.ceil(count / GROUP.trellis)]);
    }
    for (const slice of [outputs, models]) task.free(slice);
    return (await this.count([SEQUENTIAL], 1))[0];
  }

  async count(scans: ScanPlan[], rowStep: number): Promise<Uint32Array[]> {
    const { task } = this;
    const bytes = TABLE_WORDS * WORD_BYTES;
    const counts = task.zeroed(scans.length * bytes);
    for (const [index, scan] of scans.entries()) {
      for (const { run, units } of this.passesOf(scan, rowStep)) {
        run(MODE.count, { ...this.unused, results: subSlice(counts, index * bytes, bytes) });
        task.free(units);
      }
    }
    task.free(counts);
    const words = await task.read(counts, wordsOf);
    await this.job.checkpoint("code", 0);
    return scans.map((_, index) => words.subarray(index * TABLE_WORDS, (index + 1) * TABLE_WORDS));
  }

  async code(scans: ScanPlan[], tables: Definitions[]): Promise<Uint8Array[][]> {
    const { task } = this;
    const coded: Uint8Array[][] = [];
    for (const [index, scan] of scans.entries()) {
      const codes = await task.upload(codesOf(tables[index]));
      const bands: Uint8Array[] = [];
      for (const { groups, units, run } of this.passesOf(scan, 1)) {
        const groupBits = task.buffer(roundUp(groups[0] * (groups[1] as number) * WORD_BYTES, BINDING_ALIGNMENT));
        run(MODE.measure, { ...this.unused, codes, groupBits });
        const bits = await task.read(groupBits, wordsOf);
        const starts = placeGroups(bits, groups);
        const results = task.zeroed(starts.at(-1) as number);
        run(MODE.pack, { codes, groupBits: await task.upload(bits, groupBits), results });
        for (const slice of [units, groupBits, results]) task.free(slice);
        await task.read(results, (words) =>
          bands.push(...starts.slice(1).map((end, band) => stuffed(words, starts[band], end))),
        );
      }
      task.free(codes);
      coded.push(bands);
      await this.job.checkpoint("code", (index + 1) / scans.length);
    }
    return coded;
  }

  private *passesOf(plan: ScanPlan, rowStep: number): Generator<Pass> {
    const { task, grid, bandRows } = this;
    const lumaAcross = Math.ceil(grid.width / 8);
    const isLumaAlone = plan.first > 0 && plan.component === 0;
    const length = isLumaAlone ? lumaAcross : grid.across * (plan.first === 0 ? grid.blocksPerMcu : 1);
    const across = Math.ceil((length * Math.ceil((bandRows * (isLumaAlone ? grid.v : 1)) / rowStep)) / GROUP.scan);
    for (const { quantized: blocks, top, rows } of this.parts) {
      const lumaDown = Math.min(rows * grid.v, Math.ceil(grid.height / 8) - top * grid.v);
      const layout = { ...grid, down: rows, top, bandRows, lumaAcross, lumaDown };
      const scan = { ...layout, ...plan, refines: Number(plan.refines), rowStep, mode: MODE.count };
      const bands = Math.ceil(rows / bandRows);
      const groups: Groups = [across, bands];
      const units = task.buffer(across * bands * GROUP.scan * UNIT_BYTES);
      if (plan.first > 0) {
        task.dispatch(markUnits, { scan, blocks, units }, groups);
        task.dispatch(findRuns, { scan, units }, groups);
      }
      const run: Pass["run"] = (mode, buffers) =>
        task.dispatch(codeUnits, { scan: { ...scan, mode }, blocks, units, ...buffers }, groups);
      yield { groups, units, run };
    }
  }
}
