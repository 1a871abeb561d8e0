// The JPEG encoder on the GPU. It transforms a surface in bands. A sequential file is then
// entropy-coded there too, so that only its bytes come back; any other is made by bands.gpu.ts.
import { sumGroups } from "#shaders/common/sums";
import { countStuffing, stuffBytes } from "#shaders/jpeg/encode/coder";
import { forwardBlocks } from "#shaders/jpeg/encode/fdct";
import { countSymbols, measureBlocks, packBlocks } from "#shaders/jpeg/encode/sequential";
import type { Shader } from "#shaders/shader";
import { MAX_BINDING_BYTES } from "../../../backends/webgpu/device.ts";
import { type GpuTask, type Slice, subSlice } from "../../../backends/webgpu/task.ts";
import { concat, dataView, roundUp } from "../../../core/bytes.ts";
import type { Job } from "../../../core/job.ts";
import { drawTile, type Surface } from "../../../core/surface.ts";
import { ZIGZAG } from "../tables.ts";
import { BLOCK_BYTES, type McuGrid } from "./grid.ts";
import { codedBits, codesOf, type Definitions, optimalDefinitions, SYMBOLS, TABLE_COUNT } from "./huffman.ts";
import { END_OF_FILE, SEQUENTIAL, scanHeader } from "./markers.ts";
import { DIVISOR_COUNT, divisorsOf } from "./quantization.ts";

const WORD_BYTES = 4;
/** `sizes` of coder.wgsl, which the stuffed bytes follow. */
const SIZES_BYTES = 8;
/** BLOCKS of fdct.wgsl. */
const TRANSFORM_BLOCKS = 16;
/** What one workgroup of coder.wgsl takes. */
const STUFFING_GROUP = { size: 256, bytes: 256 * 16 };
/** Room for the first try where the size is not known: about 4.5 bits a pixel at 4:2:0. */
const GUESSED_BLOCK_BYTES = 24;
/** Stuffing may double the bytes. */
const MAX_STREAM_BYTES = MAX_BINDING_BYTES / 2 - 2 * STUFFING_GROUP.bytes;
const USUAL_STUFFING = 1.03;
/** With more blocks, bit offsets could pass 2^32. */
const MAX_CODED_BLOCKS = 2_450_000;

export interface Part {
  blocks: Slice;
  /** Its first row of MCUs, and how many it has. */
  top: number;
  rows: number;
  /** The index of its first block, and how many it has. */
  first: number;
  count: number;
}

export class GpuEncoder {
  readonly parts: Part[] = [];
  private readonly blockCount: number;
  /** Every block's DC, for the predictors that cross bands. */
  private readonly dcs: Slice;

  constructor(
    private readonly grid: McuGrid,
    private readonly task: GpuTask,
    private readonly job: Job,
  ) {
    this.blockCount = grid.bytes / BLOCK_BYTES;
    this.dcs = task.buffer(this.blockCount * WORD_BYTES);
  }

  /**
   * With `steps`, blocks are quantised and in zigzag order. Without, they are exact and in the order of the CPU's.
   * Each part has a multiple of `bandRows` rows of MCUs.
   */
  async transform(source: Surface, { steps, bandRows = 1 }: { steps?: number[][]; bandRows?: number }): Promise<void> {
    const { grid, task } = this;
    const { width, height, channels, h, v, across, down, blocksPerMcu } = grid;
    const outputs = await task.upload(outputOrder(steps));
    // A band's blocks have at most 6 bytes a pixel, so they fit a binding too.
    const most = bandRows * Math.max(1, Math.floor(task.gpu.tilePixels / (64 * h * v * across * bandRows)));
    for (let top = 0; top < down; top += most) {
      const rows = Math.min(most, down - top);
      const rect = { x: 0, y: 8 * v * top, width, height: Math.min(8 * v * rows, height - 8 * v * top) };
      const { pixels } = await drawTile(task, source, rect);
      const band = {
        blocks: task.buffer(rows * grid.rowBytes),
        top,
        rows,
        first: top * across * blocksPerMcu,
        count: rows * across * blocksPerMcu,
      };
      task.dispatch(
        forwardBlocks,
        {
          band: { ...band, width, rows: rect.height, mcusAcross: across },
          pixels,
          outputs,
          blocks: band.blocks,
          dcs: this.dcs,
        },
        [Math.ceil(band.count / TRANSFORM_BLOCKS)],
        { H: h, V: v, CHANNELS: channels },
      );
      task.free(pixels);
      this.parts.push(band);
      if (top + rows < down) task.send();
      await this.job.checkpoint("encode", (top + rows) / down);
    }
  }

  /** The whole file, given its start; or nothing if it is too large for the GPU. Without `definitions`, the best are found. */
  async writeFile(head: Uint8Array, definitions?: Definitions): Promise<Uint8Array | undefined> {
    const { task } = this;
    if (this.blockCount > MAX_CODED_BLOCKS) return undefined;
    const counts = definitions ? undefined : await this.countSymbols();
    const tables = definitions ?? optimalDefinitions(counts as Uint32Array);
    const codes = codesOf(tables);
    const start = concat([head, scanHeader(this.grid, SEQUENTIAL, tables)]);
    const placed = this.place(await task.upload(codes));

    let bytes = counts
      ? Math.ceil(codedBits(counts, codes) / 8)
      : Math.min(MAX_STREAM_BYTES, this.blockCount * GUESSED_BLOCK_BYTES);
    while (bytes <= MAX_STREAM_BYTES) {
      const capacity = roundUp(bytes, STUFFING_GROUP.bytes);
      const output = this.stuff(placed.pack(capacity), placed.groupBits);
      // The sizes and the data come back together, unless the data is longer than seemed likely.
      let [needed, length] = [0, Math.ceil(capacity * USUAL_STUFFING)];
      const take = (result: Uint8Array): Uint8Array | undefined => {
        [needed, length] = [0, WORD_BYTES].map((at) => dataView(result).getUint32(at, true));
        if (needed > capacity || SIZES_BYTES + length > result.length) return undefined;
        this.job.arena.hold(start.length + length);
        return concat([start, result.subarray(SIZES_BYTES, SIZES_BYTES + length), END_OF_FILE]);
      };
      const read = (): Promise<Uint8Array | undefined> => task.read(subSlice(output, 0, SIZES_BYTES + length), take);
      const file = await read();
      if (needed <= capacity) return file ?? read();
      bytes = needed;
    }
    return undefined;
  }

  private get groupSize(): number {
    return this.task.groupSize("jpeg.encode", 128);
  }

  /** Dispatches an entry of sequential.wgsl over every band. */
  private eachBand<Bindings>(shader: Shader<Bindings>, rest: Omit<Bindings, "band" | "blocks" | "dcs">): void {
    const { width, height, channels, h, v, across } = this.grid;
    const grid = { mcusAcross: across, lumaAcross: Math.ceil(width / 8), lumaDown: Math.ceil(height / 8) };
    let firstGroup = 0;
    for (const { blocks, first, count } of this.parts) {
      const band = { ...grid, first, count, firstGroup, allBlocks: this.blockCount };
      const groups = Math.ceil(count / this.groupSize);
      const constants = { H: h, V: v, CHANNELS: channels, GROUP_SIZE: this.groupSize };
      this.task.dispatch(shader, { band, blocks, dcs: this.dcs, ...rest } as Bindings, [groups], constants);
      firstGroup += groups;
    }
  }

  private countSymbols(): Promise<Uint32Array> {
    const counts = this.task.zeroed(TABLE_COUNT * SYMBOLS * WORD_BYTES);
    this.eachBand(countSymbols, { results: counts });
    return this.task.read(counts, (words) => new Uint32Array(words.slice().buffer));
  }

  /** Finds the bit at which each block starts. `pack` then writes them to a stream of `capacity` bytes. */
  private place(codes: Slice): { groupBits: Slice; pack(capacity: number): Slice } {
    const { task } = this;
    const offsets = task.buffer(this.blockCount * WORD_BYTES);
    const groupCount = this.parts.reduce((sum, { count }) => sum + Math.ceil(count / this.groupSize), 0);
    const totals = task.buffer((groupCount + 1) * WORD_BYTES);
    this.eachBand(measureBlocks, { codes, offsets, groupBits: totals });
    task.dispatch(sumGroups, { groupCount, totals }, [1]);
    const pack = (capacity: number): Slice => {
      const stream = task.zeroed(capacity);
      this.eachBand(packBlocks, { codes, offsets, groupBits: totals, results: stream });
      return stream;
    };
    return { groupBits: totals, pack };
  }

  /** Gives the bytes of the stream before and after stuffing, as two u32, and then the stuffed bytes. */
  private stuff(stream: Slice, groupBits: Slice): Slice {
    const { task } = this;
    const groups = stream.size / STUFFING_GROUP.bytes;
    const [totals, output] = [task.buffer((groups + 1) * WORD_BYTES), task.zeroed(SIZES_BYTES + 2 * stream.size)];
    task.dispatch(countStuffing, { totals, stream }, [groups]);
    task.dispatch(sumGroups, { groupCount: groups, totals }, [1]);
    task.dispatch(stuffBytes, { totals, stream, groupBits, output }, [groups]);
    return output;
  }
}

/** The table `outputs` of the shaders, for each component. Exact coefficients have factors of 1. */
export function outputOrder(steps: number[][] | undefined): Int32Array {
  const divisors = steps && divisorsOf(steps);
  const entry = (kind: number, index: number): number[] => {
    const at = kind * DIVISOR_COUNT + ZIGZAG[index];
    return divisors ? [ZIGZAG[index], divisors[at], divisors[at + 64], 0] : [index, 32768, 32768, 0];
  };
  return Int32Array.from([0, 1, 2].flatMap((kind) => ZIGZAG.flatMap((_, index) => entry(kind, index))));
}
