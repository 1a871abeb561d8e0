// Huffman-codes blocks that lie by component, as the decoder leaves them, in any sampling layout.
import type { Kernels } from "../../../backends/wasm/kernels.ts";
import type { Job } from "../../../core/job.ts";
import { blockRowBytes, type Layout } from "../decode/layout.ts";
import { BLOCK_BYTES, gridOf } from "../encode/grid.ts";
import type { ScanPlan } from "../encode/markers.ts";
import { BLOCKS_PER_BATCH, type Sample, ScanCoder } from "../encode/scans.ts";

const BLOCKS_PER_CHECKPOINT = 16384;

/** A plan with the components that it covers. The first component has the luma tables, and the others share chroma's. */
export interface Scan extends ScanPlan {
  members: number[];
}

export class PlanarCoder extends ScanCoder {
  /** `planes` are the addresses of each component's blocks. */
  constructor(
    private readonly layout: Layout,
    private readonly planes: number[],
    kernels: Kernels<"jpeg">,
    job: Job,
  ) {
    // The kernels are given one row of one component at a time, which is a grey picture to them.
    super(gridOf({ width: 8, height: 8, channels: 1, depth: 8 }, {} as never), kernels, job);
  }

  protected override async walk(_: number, plan: ScanPlan, { rowStep }: Sample): Promise<void> {
    const { members, first, component } = plan as Scan;
    const { layout, kernels, state } = this;
    // A scan of one component has single blocks for MCUs, and no padding ones.
    const isLone = members.length === 1;
    const { ownAcross, ownDown } = layout.components[members[0]];
    const [across, down] = isLone ? [ownAcross, ownDown] : [layout.mcusAcross, layout.mcusDown];
    const predictors = members.map(() => 0);
    for (let y = 0, sinceCheckpoint = 0; y < down; y += rowStep, sinceCheckpoint += across) {
      if (first > 0) this.codeBandRow(plan, y);
      else this.codeMcuRowOf(plan as Scan, y, across, predictors);
      if (sinceCheckpoint < BLOCKS_PER_CHECKPOINT / members.length) continue;
      sinceCheckpoint = 0;
      await this.job.checkpoint("code", y / down);
    }
    if (first > 0) kernels.endBand(state, Math.min(1, component));
    this.drain(true);
  }

  private codeBandRow(plan: ScanPlan, y: number): void {
    const component = this.layout.components[plan.component];
    const row = this.planes[plan.component] + y * blockRowBytes(component);
    for (let x = 0; x < component.ownAcross; x += BLOCKS_PER_BATCH) {
      this.kernels.codeBlockRow(
        this.state,
        row + x * BLOCK_BYTES,
        Math.min(BLOCKS_PER_BATCH, component.ownAcross - x),
        plan,
      );
      this.drain(false);
    }
  }

  private codeMcuRowOf({ members, last }: Scan, mcuRow: number, across: number, predictors: number[]): void {
    const { layout, kernels, state, planes } = this;
    for (let column = 0, blocks = 0; column < across; column++) {
      for (let place = 0; place < members.length; place++) {
        const component = layout.components[members[place]];
        const { h, v } = members.length === 1 ? { h: 1, v: 1 } : component;
        const kind = Math.min(1, members[place]);
        for (let y = mcuRow * v; y < (mcuRow + 1) * v; y++, blocks += h) {
          const real = y < component.ownDown ? Math.max(0, Math.min(h, component.ownAcross - column * h)) : 0;
          const address = planes[members[place]] + y * blockRowBytes(component) + column * h * BLOCK_BYTES;
          predictors[place] = kernels.codeBlocks(state, address, real, kind, predictors[place], last > 0);
          if (real < h) kernels.codePadding(state, h - real, kind, last > 0);
        }
      }
      if (blocks < BLOCKS_PER_BATCH / 2 && column < across - 1) continue;
      blocks = 0;
      this.drain(false);
    }
  }
}
