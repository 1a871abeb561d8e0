// A JPEG as a surface, with a channel for each component. It gives the same samples as render.ts.
// Blocks come from scan.gpu.ts, or else up from the CPU's decoder, which then also has the last word on any damage.
import { toPixels } from "#shaders/jpeg/decode/color";
import { inverseBlocks } from "#shaders/jpeg/decode/idct";
import { type GpuTask, type Slice, subSlice } from "../../../backends/webgpu/task.ts";
import { roundUp } from "../../../core/bytes.ts";
import type { Job } from "../../../core/job.ts";
import { bandsOf, groupsFor, partOf, type Surface, type Tile, tileBindings } from "../../../core/surface.ts";
import type { Channels, Rect } from "../../../types.ts";
import { type Coefficients, type OpenFile, quantTableOf } from "./coefficients.ts";
import { suitsGpu } from "./cost.ts";
import { blockRowBytes, type Layout } from "./layout.ts";
import { type BlockBand, type GpuScan, startScan } from "./scan.gpu.ts";

/** BLOCKS of idct.wgsl. */
const BLOCKS_PER_GROUP = 16;
const SAMPLE_BYTES = 4;

/** Where a band's samples are: for each component, the index of its first, and the row that that belongs to. */
export interface SampleBand {
  samples: Slice;
  parts: { start: number; top: number; stride: number }[];
}

export interface GpuDecoding {
  file: OpenFile;
  layout: Layout;
  job: Job;
  /** All that follows the first scan's header, if it is in memory. */
  data: Uint8Array | undefined;
  /** The CPU's decoder, which keeps all its blocks. It starts when it is first asked for. */
  onCpu(): Promise<Coefficients>;
}

export class GpuRenderer {
  /** The MCU rows of a band, less the one on each side that smooth upsampling may look into. */
  readonly bandMcuRows: number;
  private isSound: Promise<boolean> | undefined;
  private quantTables: Slice[] | undefined;

  private constructor(
    private readonly task: GpuTask,
    private readonly decoding: GpuDecoding,
    private readonly scan: GpuScan | undefined,
  ) {
    const rowSamples = decoding.layout.components.reduce((sum, { across, v, size }) => sum + across * v * size ** 2, 0);
    this.bandMcuRows = Math.max(1, Math.floor((2 * task.gpu.tilePixels) / rowSamples) - 3);
  }

  /** The GPU starts on the scan at once, while the steps after this one get ready. */
  static async open(task: GpuTask, decoding: GpuDecoding): Promise<GpuRenderer> {
    const { file, layout, data } = decoding;
    const isTried = data && suitsGpu(file, layout, data.length);
    return new GpuRenderer(task, decoding, isTried ? await startScan(task, file, layout, data) : undefined);
  }

  /** The picture from row `top` on. */
  surface(top: number, height: number): Surface {
    const { layout, job } = this.decoding;
    return {
      width: layout.width,
      height,
      depth: layout.depth,
      channels: layout.components.length as Channels,
      paint: async (part, tile) => {
        const rect = { ...part, y: part.y + top };
        for (const band of bandsOf(rect, this.bandMcuRows * layout.mcuHeight)) {
          await this.paintBand(band, partOf(tile, rect, band));
          if (band.height < rect.height) this.task.send();
          await job.checkpoint("decode", (band.y + band.height) / layout.height);
        }
      },
    };
  }

  /** The blocks of MCU rows `top` up to `end`. */
  async blocks(top: number, end: number): Promise<BlockBand> {
    const { task, scan } = this;
    const { file, layout, onCpu } = this.decoding;
    this.isSound ??= scan?.isSound();
    const coefficients = scan && (await this.isSound) ? undefined : await onCpu();
    if (!this.quantTables) {
      this.quantTables = [];
      for (const index of layout.components.keys()) {
        const table = coefficients
          ? { address: coefficients.quantTables[index], bytes: 128 }
          : quantTableOf(file, layout, index);
        this.quantTables.push(await task.upload(table));
      }
    }
    return coefficients ? this.uploadBlocks(coefficients, top, end) : (scan as GpuScan).band(top, end);
  }

  /** Records the inverse DCT of MCU rows `top` up to `end`. The samples are the caller's to free. */
  async transform(top: number, end: number): Promise<SampleBand> {
    const { task } = this;
    const { components, depth } = this.decoding.layout;
    const { blocks, places } = await this.blocks(top, end);
    let total = 0;
    const parts = components.map(({ across, v, size }) => {
      const start = total;
      total += (end - top) * v * across * size * size;
      return { start, top: top * v * size, stride: across * size };
    });
    const samples = task.buffer(total * SAMPLE_BYTES);
    for (const [index, { across, h, v, size }] of components.entries()) {
      const component = { across, h, v, ...places[index], start: parts[index].start, depth };
      const bindings = { component, blocks, quantTable: (this.quantTables as Slice[])[index], samples };
      task.dispatch(inverseBlocks, bindings, [Math.ceil(across / BLOCKS_PER_GROUP), (end - top) * v], { SIZE: size });
    }
    task.free(blocks);
    return { samples, parts };
  }

  private async uploadBlocks(coefficients: Coefficients, top: number, end: number): Promise<BlockBand> {
    const { layout, job } = this.decoding;
    for (let row = top; row < end; row++) {
      await coefficients.reach(row);
      await job.checkpoint("decode", top / layout.mcusDown);
    }
    const sizes = layout.components.map((component) => (end - top) * component.v * blockRowBytes(component));
    const blocks = this.task.buffer(sizes.reduce((sum, bytes) => sum + roundUp(bytes, 4), 0));
    const places = [];
    for (let index = 0, offset = 0; index < sizes.length; offset += roundUp(sizes[index++], 4)) {
      const { across, h, v, size } = layout.components[index];
      await this.task.upload(
        { address: coefficients.blocksOf(index, top), bytes: sizes[index] },
        subSlice(blocks, offset),
      );
      const rowStride = across * size ** 2;
      places.push({ firstBlock: offset / 2, mcuStride: h * size ** 2, rowStride, mcuRowStride: v * rowStride });
    }
    return { blocks, places };
  }

  private async paintBand(rect: Rect, tile: Tile): Promise<void> {
    const { layout } = this.decoding;
    const { mcuWidth, mcuHeight, mcusDown, model, depth } = layout;
    const context = layout.components.some(({ smoothDown }) => smoothDown) ? 1 : 0;
    const top = Math.max(0, Math.floor((rect.y - context) / mcuHeight));
    const end = Math.min(mcusDown, Math.ceil((rect.y + rect.height + context) / mcuHeight));
    const { samples, parts } = await this.transform(top, end);
    const components = layout.components.map(({ h, v, size, width, height, smoothAcross, smoothDown }, index) => {
      const { start, top, stride } = parts[index];
      return {
        origin: start - top * stride,
        stride,
        size: [width, height],
        mcuSize: [h * size, v * size],
        isSmooth: [+smoothAcross, +smoothDown],
      };
    });
    const band = {
      corner: [rect.x, rect.y],
      mcuSize: [mcuWidth, mcuHeight],
      components,
      isYcc: Number(model.startsWith("ycc")),
    };
    const format = { channels: components.length as Channels, depth };
    this.task.dispatch(toPixels, { ...tileBindings(tile, format, tile, format, rect), band, samples }, groupsFor(rect));
    this.task.free(samples);
  }
}
