// Turns blocks into rows of pixels in WebAssembly, an MCU row at a time.
import { footprint } from "../../../backends/wasm/heap.ts";
import type { Kernels } from "../../../backends/wasm/kernels.ts";
import { clamp, roundUp } from "../../../core/bytes.ts";
import type { Job } from "../../../core/job.ts";
import type { Strip } from "../../../core/rows.ts";
import type { Coefficients } from "./coefficients.ts";
import { blockRowBytes, type ComponentLayout, type Layout } from "./layout.ts";

/** The vector kernels run up to 16 samples past a row. */
const ROW_PADDING = 32;
/** Smooth upsampling looks one row into the MCU row before. */
const RING_MCU_ROWS = 2;

export interface Decoding {
  layout: Layout;
  coefficients: Coefficients;
  kernels: Kernels<"jpeg">;
  job: Job;
}

const sampleBytes = ({ depth }: Layout): number => (depth > 8 ? 2 : 1);
const planeStride = (layout: Layout, { across, size }: ComponentLayout): number =>
  roundUp((across * size + ROW_PADDING) * sampleBytes(layout), 16);
const ringRows = ({ v, size }: ComponentLayout): number => RING_MCU_ROWS * v * size;
const fullRowBytes = (layout: Layout): number => (layout.width + ROW_PADDING) * sampleBytes(layout);

/** One channel for each component. A strip has at most `mcuHeight` + 1 rows. */
export class Renderer {
  static workingSet(layout: Layout): number {
    const planes = layout.components.map((component) =>
      footprint(ringRows(component) * planeStride(layout, component)),
    );
    const rows = footprint(fullRowBytes(layout)) * layout.components.length * (layout.mcuHeight + 2);
    return planes.reduce((sum, bytes) => sum + bytes, rows);
  }

  private readonly planes: number[];
  private readonly enlarged: number[];
  private readonly strip: number;
  private transformedRows = 0;

  constructor(private readonly decoding: Decoding) {
    const { layout, job } = decoding;
    this.planes = layout.components.map((component) =>
      job.arena.alloc(ringRows(component) * planeStride(layout, component)),
    );
    this.enlarged = layout.components.map(() => job.arena.alloc(fullRowBytes(layout)));
    this.strip = job.arena.alloc(fullRowBytes(layout) * layout.components.length * (layout.mcuHeight + 1));
  }

  /** The rows from `y` on that the next MCU row completes. Calls go down the picture, and may pass over rows. */
  async render(y: number): Promise<Strip> {
    const { layout } = this.decoding;
    const { width, height, mcuHeight, components } = layout;
    const context = components.some(({ smoothDown }) => smoothDown) ? 1 : 0;
    const mcuRow = Math.min(layout.mcusDown - 1, Math.floor((y + context) / mcuHeight));
    const firstNeeded = Math.max(this.transformedRows, Math.floor((y - context) / mcuHeight));
    for (let row = firstNeeded; row <= mcuRow; row++) await this.transform(row);

    const end = mcuRow === layout.mcusDown - 1 ? height : (mcuRow + 1) * mcuHeight - context;
    const stride = width * components.length * sampleBytes(layout);
    for (let row = y; row < end; row++) this.renderRow(this.strip + (row - y) * stride, row);
    return { address: this.strip, stride, rows: end - y };
  }

  async transform(mcuRow: number): Promise<void> {
    const { layout, coefficients, kernels } = this.decoding;
    await coefficients.reach(mcuRow);
    layout.components.forEach((component, index) => {
      const { v, size, ownAcross } = component;
      const inversion = { quantTable: coefficients.quantTables[index], size, depth: layout.depth };
      for (let row = 0; row < v; row++) {
        const target = this.planeRow(index, (mcuRow * v + row) * size);
        const blocks = coefficients.blocksOf(index, mcuRow) + row * blockRowBytes(component);
        kernels.inverseBlocks(target, planeStride(layout, component), blocks, ownAcross, inversion);
      }
    });
    this.transformedRows = mcuRow + 1;
  }

  /** The samples of row `y` of a component, within the last two MCU rows transformed. */
  planeRow(index: number, y: number): number {
    const { layout } = this.decoding;
    const component = layout.components[index];
    return this.planes[index] + (y % ringRows(component)) * planeStride(layout, component);
  }

  /** A component's samples for picture row `y`, at the picture's width. */
  private fullRow(index: number, y: number): number {
    const { layout, kernels } = this.decoding;
    const { h, v, size, width, height, smoothAcross, smoothDown } = layout.components[index];
    const own = Math.floor((y * v * size) / layout.mcuHeight);
    const near = this.planeRow(index, own);
    const far = smoothDown ? this.planeRow(index, clamp(y % 2 ? own + 1 : own - 1, 0, height - 1)) : near;
    const target = this.enlarged[index];
    if (smoothAcross) kernels.doubleRow(target, near, far, width, layout.depth);
    else if (h * size === layout.mcuWidth && far === near) return near;
    else
      kernels.stretchRow(target, near, far, {
        width: layout.width,
        have: h * size,
        want: layout.mcuWidth,
        depth: layout.depth,
      });
    return target;
  }

  private renderRow(target: number, y: number): void {
    const { layout, kernels } = this.decoding;
    const { width, depth, model } = layout;
    const channels = layout.components.length;
    const isYcc = model === "ycc" || model === "ycck";
    if (isYcc)
      kernels.yccToRgb(target, this.fullRow(0, y), this.fullRow(1, y), this.fullRow(2, y), width, { channels, depth });
    for (let index = isYcc ? 3 : 0; index < channels; index++) {
      kernels.placeChannel(target + index * sampleBytes(layout), this.fullRow(index, y), width, channels, depth);
    }
  }
}
