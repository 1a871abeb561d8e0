// A step between decoder and encoder. It is planned from shapes alone, so a job's memory is known before it starts.

import { footprints } from "../../backends/wasm/heap.ts";
import type { Kernels } from "../../backends/wasm/kernels.ts";
import type { Job } from "../../core/job.ts";
import type { Node } from "../../core/node.ts";
import { RowCursor, type Rows, rowBytes, type Strip, shapeOf, stripBytes, stripRows } from "../../core/rows.ts";
import type { Scope } from "../../memory/arena.ts";
import { type Need, type Pace, sumNeeds, timeFor } from "../../memory/need.ts";
import type { Shape } from "../../types.ts";
import { ShadedNode, type StageShader } from "./shaded.ts";

export type PixelKernels = Kernels<"pixels">;

const USUAL_PACE: Pace = { sample: 2 };

export interface Stage {
  /** What it gives. */
  shape: Shape;
  /** The size of each block that it allocates. */
  blocks: number[];
  /** Where it is more than a pass over what comes and what goes. */
  cpuMs?: number;
  /** What it takes beyond `blocks` and `cpuMs`. */
  need?: Need;
  /** Makes its tables before `attach`, where that must be awaited. */
  prepare?(job: Job, scope: Scope): Promise<void>;
  shader?: StageShader;
  /** `addresses` are those of `blocks`. */
  attach(source: Rows, addresses: number[], kernels: PixelKernels, job: Job): Rows["next"];
}

class StageNode implements Node {
  constructor(
    readonly inputs: [Node],
    private readonly from: Shape,
    private readonly stage: Stage,
  ) {}

  need(): Need {
    const { blocks, shape, cpuMs = timeFor(this.from, USUAL_PACE) + timeFor(shape, USUAL_PACE) } = this.stage;
    return sumNeeds([{ heap: footprints(blocks), cpuMs }, this.stage.need ?? {}]);
  }

  async open(job: Job, scope: Scope): Promise<Rows> {
    const source = await this.inputs[0].open(job, scope);
    await this.stage.prepare?.(job, scope);
    const kernels = await job.kernels("pixels");
    const addresses = this.stage.blocks.map((bytes) => scope.alloc(bytes));
    return { ...shapeOf(this.stage.shape), next: this.stage.attach(source, addresses, kernels, job) };
  }
}

/** Stages in order. `node` is the last, and `shape` what it gives. */
export class Chain {
  constructor(
    public node: Node,
    public shape: Shape,
  ) {}

  /** `plan` returns nothing where its stage would change nothing. */
  add(plan: (shape: Shape) => Stage | undefined): void {
    const stage = plan(this.shape);
    if (!stage) return;
    const from = this.shape;
    const onCpu = (input: Node): Node => new StageNode([input], from, stage);
    this.node = stage.shader
      ? new ShadedNode([this.node], { from, to: stage.shape }, stage.shader, onCpu)
      : onCpu(this.node);
    this.shape = stage.shape;
  }

  /** A chain that can go on differently from here. */
  fork(): Chain {
    return new Chain(this.node, this.shape);
  }
}

/** A stage that makes each row from one row of the source. `prepare` fills `tables` and returns the row's kernel. */
export function rowStage(
  shape: Shape,
  tables: number[],
  prepare: (kernels: PixelKernels, tables: number[]) => (target: number, source: number) => void,
): Stage {
  return {
    shape,
    blocks: [stripBytes(shape), ...tables],
    attach(source, [address, ...addresses], kernels) {
      const mapRow = prepare(kernels, addresses);
      const cursor = new RowCursor(source);
      const stride = rowBytes(shape);
      return async (): Promise<Strip> => {
        const strip = await cursor.take(stripRows(shape));
        for (let y = 0; y < strip.rows; y++) mapRow(address + y * stride, strip.address + y * strip.stride);
        return { address, stride, rows: strip.rows };
      };
    },
  };
}
