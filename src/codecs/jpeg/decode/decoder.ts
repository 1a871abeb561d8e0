// One decoding of a JPEG at one scale, on the engine that the planner picks. Its rows have a channel for each component.
import { footprint } from "../../../backends/wasm/heap.ts";
import type { Cost } from "../../../backends/webgpu/choice.ts";
import type { GpuTask } from "../../../backends/webgpu/task.ts";
import type { ReadRequest } from "../../../core/codec.ts";
import type { Job } from "../../../core/job.ts";
import { type Rows, type Strip, stripBytes, stripRows } from "../../../core/rows.ts";
import { rowsOnGpu } from "../../../core/transfer.ts";
import { type Need, timeFor } from "../../../memory/need.ts";
import type { Channels, Plane, Shape } from "../../../types.ts";
import { Coefficients, canStream, type OpenFile } from "./coefficients.ts";
import { decodingCost, suitsGpu } from "./cost.ts";
import type { Layout } from "./layout.ts";
import { decodePlanes, fillInWasm, fillOnGpu } from "./planes.ts";
import type { GpuRenderer } from "./render.gpu.ts";
import { type Decoding, Renderer } from "./render.ts";

const PACE = { usual: { sample: 5 }, slow: { sample: 20 } };
/** The segments' tables, as JavaScript holds them, and the most that the GPU's form of them takes. */
const TABLE_BYTES = { segments: 32 * 1024, gpu: 800 * 1024 };

export class Decoder {
  /** The rows that the request needs. */
  readonly shape: Shape;
  readonly top: number;
  private started: Promise<Decoding> | undefined;

  constructor(
    private readonly file: OpenFile,
    readonly layout: Layout,
    private readonly request: ReadRequest,
    private readonly job: Job,
  ) {
    const { width, depth, components } = layout;
    const { y = 0, height = layout.height } = request.region ?? {};
    this.top = y;
    this.shape = { width, height, depth, channels: components.length as Channels };
  }

  /** The most rows in a strip. */
  get stripRows(): number {
    return Math.max(this.layout.mcuHeight + 1, this.request.onGpu ? stripRows(this.shape) : 0);
  }

  /** Without the pixels that it gives. */
  get gpuCost(): Cost {
    return decodingCost(this.file, this.layout, this.scanBytes);
  }

  /** On the GPU it includes all that the CPU's decoder takes if it has to step in. */
  get need(): Need {
    const { file, layout } = this;
    const { frame } = file;
    const { onGpu } = this.request;
    const strip = onGpu ? footprint(stripBytes(this.shape)) : 0;
    const isSlow = frame.arithmetic || frame.progressive;
    return {
      heap: Coefficients.workingSet(frame, layout, this.streams) + Renderer.workingSet(layout) + strip,
      held: TABLE_BYTES.segments + (this.gathers ? TABLE_BYTES.gpu + file.input.gatherBytes : 0),
      cpuMs: timeFor({ ...frame, channels: frame.components.length }, isSlow ? PACE.slow : PACE.usual),
    };
  }

  async rows(): Promise<Rows> {
    if (!this.request.onGpu) return this.rowsInWasm();
    const surface = async (task: GpuTask) => (await this.onGpu(task)).surface(this.top, this.shape.height);
    return rowsOnGpu(this.shape, surface, () => this.rowsInWasm(), this.job, this.job.arena);
  }

  planes(): Promise<Plane[]> {
    const { layout, job, request } = this;
    return decodePlanes(layout, request.region, job, (planes) => {
      const inWasm = async (): Promise<void> => fillInWasm(planes, await this.start());
      const onGpu = async (task: GpuTask): Promise<void> =>
        fillOnGpu(planes, await this.onGpu(task), task, layout, job);
      return request.onGpu ? job.tryGpu(() => job.onGpu(onGpu), inWasm) : inWasm();
    });
  }

  private get scanBytes(): number | undefined {
    const { length } = this.file.input;
    return length === undefined ? undefined : length - this.file.scanStart;
  }

  private get streams(): boolean {
    return canStream(this.file) && !this.request.onGpu;
  }

  /** Whether the scan is brought into memory, to go to the GPU. */
  private get gathers(): boolean {
    const { file, layout, scanBytes } = this;
    return (
      this.request.onGpu === true && (scanBytes === undefined ? canStream(file) : suitsGpu(file, layout, scanBytes))
    );
  }

  /** The CPU's decoder of scans, which starts only once. */
  private start(): Promise<Decoding> {
    const { file, layout, job, streams } = this;
    this.started ??= job.kernels("jpeg").then(async (kernels) => {
      const coefficients = new Coefficients(file, layout, { streams, partial: this.request.partial }, kernels, job);
      await coefficients.start();
      return { layout, coefficients, kernels, job };
    });
    return this.started;
  }

  private async onGpu(task: GpuTask): Promise<GpuRenderer> {
    const { file, layout, job } = this;
    const { GpuRenderer } = await import("./render.gpu.ts");
    let data: Uint8Array | undefined;
    if (this.gathers && !this.started) {
      data = await file.input.rest();
      file.input.unread(data);
    }
    return GpuRenderer.open(task, { file, layout, job, data, onCpu: async () => (await this.start()).coefficients });
  }

  private async rowsInWasm(): Promise<Rows> {
    const { layout, job, shape, top } = this;
    const renderer = new Renderer(await this.start());
    let y = top;
    const next = async (): Promise<Strip> => {
      const strip = await renderer.render(y);
      const rows = Math.min(strip.rows, top + shape.height - y);
      y += rows;
      await job.checkpoint("decode", y / layout.height);
      return { ...strip, rows };
    };
    return { ...shape, next };
  }
}
