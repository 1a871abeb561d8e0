// Draws one picture over another. Both come in strips, unless the overlay's rows are needed more than once.
import { footprint } from "../../backends/wasm/heap.ts";
import type { Job } from "../../core/job.ts";
import type { Node } from "../../core/node.ts";
import {
  gather,
  pixelBytes,
  type Raster,
  RowCursor,
  type Rows,
  rasterBytes,
  rowBytes,
  shapeOf,
  stripBytes,
  stripRows,
} from "../../core/rows.ts";
import type { Scope } from "../../memory/arena.ts";
import { type Need, timeFor } from "../../memory/need.ts";
import type { Overlay } from "../../options/groups/thumbnail.ts";
import type { Shape } from "../../types.ts";
import type { Chain } from "./stage.ts";

const PACE = { sample: 6 };

/** Where the copies of an overlay lie along one axis: they start at `first`, which may be outside, and none at `end` or later. */
interface Span {
  first: number;
  end: number;
}

function spanOf(side: number, length: number, offsets: (number | undefined)[], repeats: boolean): Span {
  const [near, far] = offsets;
  const start = near ?? (far === undefined ? Math.floor((side - length) / 2) : side - length - far);
  if (repeats) return { first: start - Math.ceil(start / length) * length, end: side };
  return { first: start, end: Math.min(side, start + length) };
}

class DrawNode implements Node {
  private held: Raster | undefined;

  constructor(
    readonly inputs: [base: Node, overlay: Node],
    private readonly shapes: { base: Shape; overlay: Shape },
    private readonly placing: { across: Span; down: Span; opacity: number },
    private readonly isHeld: boolean,
  ) {}

  need(): Need {
    const { base, overlay } = this.shapes;
    const heap = footprint(stripBytes(base)) + (this.isHeld ? footprint(rasterBytes(overlay)) : 0);
    return { heap, cpuMs: timeFor(base, PACE) };
  }

  /** Gives the address of the overlay's row for a row of the base. Those come in order. */
  private async openOverlay(job: Job, scope: Scope): Promise<(y: number) => Promise<number>> {
    const { first } = this.placing.down;
    if (this.isHeld) {
      this.held ??= await gather(await this.inputs[1].open(job, scope), job);
      const { address, stride, height } = this.held;
      return async (y) => address + ((y - first) % height) * stride;
    }
    const cursor = new RowCursor(await this.inputs[1].open(job, scope));
    let taken = 0;
    return async (y) => {
      while (taken < y - first) taken += (await cursor.take(y - first - taken)).rows;
      taken++;
      return (await cursor.take(1)).address;
    };
  }

  async open(job: Job, scope: Scope): Promise<Rows> {
    const { base, overlay } = this.shapes;
    const { across, down, opacity } = this.placing;
    const cursor = new RowCursor(await this.inputs[0].open(job, scope));
    const overlayRow = await this.openOverlay(job, scope);
    const kernels = await job.kernels("pixels");
    const [address, stride] = [scope.alloc(stripBytes(base)), rowBytes(base)];
    const drawCopies = (target: number, source: number): void => {
      for (let start = across.first; start < across.end; start += overlay.width) {
        const [left, right] = [Math.max(0, start), Math.min(base.width, start + overlay.width)];
        const from = source + (left - start) * pixelBytes(overlay);
        if (left < right) kernels.drawRow(target + left * pixelBytes(base), from, right - left, base, opacity);
      }
    };
    let y = 0;
    return {
      ...shapeOf(base),
      async next() {
        const rows = Math.min(stripRows(base), base.height - y);
        await cursor.copyTo(address, stride, rows);
        for (let row = 0; row < rows; row++, y++)
          if (y >= down.first && y < down.end) drawCopies(address + row * stride, await overlayRow(y));
        await job.checkpoint("draw", y / base.height);
        return { address, stride, rows };
      },
    };
  }
}

/** `overlay` has the colours and depth of `base`, and alpha. An animated base is opened once for each frame. */
export function drawOn(base: Chain, overlay: Chain, options: Overlay & { dpr: number }, isAnimated: boolean): void {
  const { repeat = false, opacity = 1, dpr } = options;
  const scaled = (offsets: (number | undefined)[]): (number | undefined)[] =>
    offsets.map((offset) => offset && Math.round(offset * dpr));
  const [tilesAcross, tilesDown] = ["x", "y"].map((axis) => repeat === true || repeat === axis);
  const across = spanOf(base.shape.width, overlay.shape.width, scaled([options.left, options.right]), tilesAcross);
  const down = spanOf(base.shape.height, overlay.shape.height, scaled([options.top, options.bottom]), tilesDown);
  const shapes = { base: base.shape, overlay: overlay.shape };
  base.node = new DrawNode([base.node, overlay.node], shapes, { across, down, opacity }, tilesDown || isAnimated);
}
