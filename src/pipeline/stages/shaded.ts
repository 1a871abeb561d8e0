// A stage that has a shader. It runs wherever the planner puts it.
import { footprint } from "../../backends/wasm/heap.ts";
import type { Cost } from "../../backends/webgpu/choice.ts";
import type { GpuTask } from "../../backends/webgpu/task.ts";
import type { Job } from "../../core/job.ts";
import type { Node } from "../../core/node.ts";
import { type Rows, rasterBytes, stripBytes } from "../../core/rows.ts";
import { fitsGpu, type Surface } from "../../core/surface.ts";
import { rowsOnGpu, withSurface } from "../../core/transfer.ts";
import type { Scope } from "../../memory/arena.ts";
import { type Need, sumNeeds } from "../../memory/need.ts";
import type { Shape } from "../../types.ts";

export interface StageShader {
  /** What SIMD usually takes for the stage. */
  simdMs: number;
  /** The tables that it makes in JavaScript. */
  held?: number;
  open(task: GpuTask, source: Surface, job: Job): Promise<Surface>;
}

export class ShadedNode implements Node {
  onGpu = false;

  /** `onCpu` gives the same stage in WebAssembly, after any input. */
  constructor(
    readonly inputs: [Node],
    private readonly shapes: { from: Shape; to: Shape },
    private readonly shader: StageShader,
    private readonly onCpu: (input: Node) => Node,
  ) {}

  gpuCost(): Cost | undefined {
    const { from, to } = this.shapes;
    if (!fitsGpu(from) || !fitsGpu(to)) return undefined;
    const surfaces = { takesBytes: rasterBytes(from), givesBytes: rasterBytes(to) };
    return { kernel: "pixels", simdMs: this.shader.simdMs, transferBytes: 0, ...surfaces };
  }

  need(): Need {
    const onGpu = { heap: footprint(stripBytes(this.shapes.to)), held: this.shader.held };
    return sumNeeds([this.onCpu(this.inputs[0]).need(), this.onGpu ? onGpu : {}]);
  }

  async open(job: Job, scope: Scope): Promise<Rows> {
    const [input] = this.inputs;
    if (!this.onGpu) return this.onCpu(input).open(job, scope);
    const source = await withSurface(await input.open(job, scope), scope);
    const opened: Node = { inputs: [], need: () => ({}), open: async () => source };
    const surface = async (task: GpuTask): Promise<Surface> => this.shader.open(task, await source.surface(task), job);
    return rowsOnGpu(this.shapes.to, surface, () => this.onCpu(opened).open(job, scope), job, scope);
  }
}

/** A shader from surfaces.gpu.ts, which most jobs never load. SIMD takes `sampleNs` for each sample of `shape`. */
export function shaderOf(
  { width, height, channels }: Shape,
  sampleNs: number,
  open: (
    surfaces: typeof import("./surfaces.gpu.ts"),
    task: GpuTask,
    source: Surface,
    job: Job,
  ) => Surface | Promise<Surface>,
): StageShader {
  return {
    simdMs: (width * height * channels * sampleNs) / 1e6,
    open: async (task, source, job) => open(await import("./surfaces.gpu.ts"), task, source, job),
  };
}
