// One call of the library: its limits, memory, engine, warnings, progress and cancellation.

import { coreCount } from "#threads";
import type { Lender } from "../backends/threads/loans.ts";
import { giveWay } from "../backends/threads/turns.ts";
import { HEAP_CAPACITY } from "../backends/wasm/heap.ts";
import { type Engine, type Kernels, loadKernels, type ModuleName } from "../backends/wasm/kernels.ts";
import { type Cost, chooseGpu } from "../backends/webgpu/choice.ts";
import { type Gpu, gpuOn, requireGpu, warmGpu } from "../backends/webgpu/device.ts";
import { GpuError, GpuTask } from "../backends/webgpu/task.ts";
import { type Turn, takeTurn } from "../backends/webgpu/turns.ts";
import {
  createDiagnostic,
  type Diagnostic,
  type DiagnosticCode,
  type DiagnosticData,
  toReportFields,
} from "../diagnostics.ts";
import { BlockwaveError, rejectWarnings, typed } from "../errors.ts";
import { Account } from "../memory/account.ts";
import type { Arena } from "../memory/arena.ts";
import { memoryBytes, type Need, sumNeeds } from "../memory/need.ts";
import type { CommonOptions } from "../options/groups/common.ts";
import type { Backend, Limits, Report } from "../types.ts";
import { runWithDeadline } from "./deadline.ts";
import { Helpers } from "./helpers.ts";

export const DEFAULT_LIMITS: Limits = {
  pixels: 2 ** 28,
  rows: 1_000_000,
  frames: 10_000,
  inputBytes: 100_000_000,
  memoryBytes: HEAP_CAPACITY,
  scans: 256,
  cpuMs: Number.POSITIVE_INFINITY,
};

/** How long a job in a Worker keeps the thread, if it can be cancelled or shares a budget. The clock stands still meanwhile. */
const TURN = { ms: 40, checkpoints: 128 };
/** How much longer than SIMD the reference engine takes. */
const REFERENCE_SLOWDOWN = 10;
const MAX_WARNINGS = 20;

export class Job {
  readonly limits: Limits;
  readonly account: Account;
  readonly arena: Arena;
  readonly engine: Engine;
  readonly helpers: Helpers;
  /** Called once, with the first need that is within the limits, before that is reserved. */
  beforeStart: ((need: Need) => Promise<void>) | undefined;
  /** Restarts the job on a pool thread by throwing, or returns if it cannot. Absent where jobs do not move. */
  moveToThread: ((need: Need) => Promise<void>) | undefined;
  /** Stops recording its streams, which a restart on another thread would need. */
  pinToThread: (() => void) | undefined;
  /** How many times `onPlan` has been called. */
  planCount = 0;
  /** Set once it has done work that it would have to do again on another thread. */
  staysHere = false;
  /** Whether the file's missing pixels were made up, as `partial` allows. */
  incomplete = false;
  /** What `onProgress` threw, which goes back to the caller as it is. */
  callersError: unknown;
  /** What the job asked of each kernel that can run on the GPU. */
  readonly costs = new Map<string, Cost>();
  /** The sources that it reads, which are closed when it ends. */
  readonly inputs: { bufferBytes: number; close(): void }[] = [];
  /** Keyed by message, which removes duplicates. */
  private diagnostics = new Map<string, Diagnostic>();
  private readonly gpus = new Map<string, Gpu | undefined>();
  private readonly tasks = new Set<GpuTask>();
  private gpuTurn: Turn | undefined;
  private isOffGpu = false;
  /** Whether `timeoutMs` can stop it midway. Otherwise it is enforced in advance, on the estimate. */
  private isInterruptible = coreCount() > 0;
  private readonly isOnPoolThread: boolean;
  private ranOnGpu = false;
  private turn = { start: Date.now(), checkpoints: 0 };

  /** `lender` is for a job that is not on its caller's thread. */
  constructor(
    readonly options: CommonOptions & { device?: GPUDevice },
    lender?: Lender,
  ) {
    const given = Object.entries(options.limits ?? {}).filter(([, value]) => value !== undefined);
    this.limits = { ...DEFAULT_LIMITS, ...Object.fromEntries(given) };
    const { budget, signal } = options;
    this.limits.memoryBytes = Math.min(this.limits.memoryBytes, budget?.bytes ?? Infinity);
    this.account = new Account({ limitBytes: this.limits.memoryBytes, budget, signal });
    this.arena = this.account.arena;
    this.isOnPoolThread = lender !== undefined;
    this.engine = options.backend === "reference" ? "reference" : "simd";
    this.helpers = new Helpers(lender ?? { claim: (bytes) => this.account.tryToAdd(bytes) }, signal);
  }

  async kernels<Name extends ModuleName>(name: Name): Promise<Kernels<Name>> {
    this.requireLive();
    this.arena.enter();
    const kernels = await loadKernels(name, this.engine);
    this.requireLive();
    return kernels;
  }

  warn<Code extends DiagnosticCode>(code: Code, message: string, data: DiagnosticData[Code]): void {
    this.addDiagnostics(createDiagnostic(code, message, data));
  }

  addDiagnostics(...diagnostics: Diagnostic[]): void {
    for (const diagnostic of diagnostics)
      if (this.diagnostics.size < MAX_WARNINGS) this.diagnostics.set(diagnostic.message, diagnostic);
  }

  /** For work whose result may be discarded: its diagnostics are returned instead of added to the job's. */
  async captureDiagnostics<T>(work: () => Promise<T>): Promise<{ result: T; diagnostics: Diagnostic[] }> {
    const outerDiagnostics = this.diagnostics;
    this.diagnostics = new Map();
    try {
      return { result: await work(), diagnostics: [...this.diagnostics.values()] };
    } finally {
      this.diagnostics = outerDiagnostics;
    }
  }

  /** A decoder calls this when pixels are missing. It throws unless `partial` is set; then the decoder fills them in. */
  missingPixels(label: string, partial: boolean, cause = "the file ends early"): void {
    if (!partial) {
      const advice = "Get a new copy of the file, or set partial to take the pixels that are there.";
      throw new BlockwaveError("corrupt-input", `This ${label} is damaged: ${cause}. ${advice}`, {
        data: { reason: "pixels-missing", label },
      });
    }
    this.incomplete = true;
    this.warn("pixels-missing", `Part of this ${label} is missing: ${cause}.`, { label });
  }

  requirePixels(label: string, width: number, height: number): void {
    const refuse = (name: "pixels" | "rows", count: number): never => {
      throw new BlockwaveError(
        "too-large",
        `This ${width} x ${height} ${label} has ${count} ${name}; the limit is ${this.limits[name]}. ` +
          `Use a smaller picture or raise limits.${name}.`,
        { data: { reason: "limit-exceeded", limit: name, actual: count, maximum: this.limits[name] } },
      );
    };
    if (width * height > this.limits.pixels) refuse("pixels", width * height);
    if (height > this.limits.rows) refuse("rows", height);
  }

  /** Holds `count` frames of this size to the limits. Where a source does not say how many it has, call it as they come. */
  requireFrames(label: string, count: number, width: number, height: number): void {
    const { frames, pixels } = this.limits;
    const refuse = (excess: string, name: "frames" | "pixels", actual: number): never => {
      const advice = `Take one frame, use a shorter animation, or raise limits.${name}.`;
      throw new BlockwaveError("too-large", `This ${label} has ${excess}. ${advice}`, {
        data: { reason: "limit-exceeded", limit: name, actual, maximum: this.limits[name] },
      });
    };
    if (count > frames) refuse(`at least ${count} frames; the limit is ${frames}`, "frames", count);
    if (count * width * height > pixels)
      refuse(
        `at least ${count * width * height} pixels in ${count} frames; the limit is ${pixels}`,
        "pixels",
        count * width * height,
      );
  }

  timeOf({ cpuMs = 0 }: Need): number {
    return cpuMs * (this.engine === "reference" ? REFERENCE_SLOWDOWN : 1);
  }

  /**
   * Call before third-party code whose run time the header does not bound. Such code can be stopped only by stopping its
   * thread, so a job with a signal or a timeout moves to the pool now. `need` is the memory to start with there.
   */
  async isolate(need: Need): Promise<void> {
    if (this.isOnPoolThread || !this.options.signal) return;
    await this.moveToThread?.(need);
    this.isInterruptible = false;
  }

  /** The largest estimate that `requireTime` accepts. */
  get maxEstimateMs(): number {
    return Math.min(this.limits.cpuMs, (!this.isInterruptible && this.options.timeoutMs) || Infinity);
  }

  /** Refuses work that cannot finish within `limits.cpuMs`, or within a `timeoutMs` that could not interrupt it. */
  requireTime(need: Need): void {
    if (this.timeOf(need) <= this.maxEstimateMs) return;
    const advice = need.timeAdvice ?? "Ask for a smaller result, or use a smaller picture.";
    if (this.timeOf(need) <= this.limits.cpuMs) {
      const message = `The job's estimated time is ${Math.ceil(this.timeOf(need))} ms; timeoutMs is ${this.options.timeoutMs}.`;
      throw new BlockwaveError("timeout", `${message} ${advice}`);
    }
    throw new BlockwaveError(
      "too-large",
      `This job would take about ${Math.round(this.timeOf(need))} ms of CPU time; the limit is ${this.limits.cpuMs}. ${advice}`,
      { data: { reason: "limit-exceeded", limit: "cpuMs", actual: this.timeOf(need), maximum: this.limits.cpuMs } },
    );
  }

  /** `need` with the buffers of the job's sources. */
  private withInputs(need: Need): Need {
    return sumNeeds([need, ...this.inputs.map(({ bufferBytes }) => ({ held: bufferBytes }))]);
  }

  hasRoomFor(need: Need): boolean {
    return this.account.fits(this.withInputs(need));
  }

  /** Whether `need` is within the limits of memory and time. */
  allows(need: Need): boolean {
    return this.hasRoomFor(need) && this.timeOf(need) <= this.maxEstimateMs;
  }

  /** States all that the job will take, once, before it starts. Under a shared budget, this waits for room. */
  async reserve(need: Need): Promise<void> {
    this.account.requireFit(this.withInputs(need));
    this.requireTime(need);
    const { beforeStart } = this;
    const { onPlan } = this.options;
    if (onPlan)
      await this.callOut(() => onPlan({ memoryBytes: memoryBytes(this.withInputs(need)), cpuMs: this.timeOf(need) }));
    this.planCount++;
    this.beforeStart = undefined;
    await beforeStart?.(this.withInputs(need));
    await this.account.reserve(this.withInputs(need));
  }

  private get ownGpu(): Gpu | undefined {
    return this.options.device && gpuOn(this.options.device);
  }

  /** Whether the plan has put any step on the GPU. */
  get usesGpu(): boolean {
    return !this.isOffGpu && [...this.gpus.values()].some(Boolean);
  }

  admitForeign(library: string, bytes: number): Error | undefined {
    return this.account.admitForeign(library, bytes);
  }

  /** Call after any real wait: the job may have been cancelled, or have lost its memory with its lease. */
  requireLive(): void {
    this.account.requireLive();
  }

  /** Lets go of the sources and the heap, and keeps the lease. */
  dropWork(): void {
    for (const input of this.inputs.splice(0)) input.close();
    for (const task of this.tasks) task.release();
    this.tasks.clear();
    this.leaveGpuTurn();
    this.arena.close();
  }

  /** @internal Omitted from the declarations, so that they need no `esnext.disposable` library. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.dropWork();
    const dismissal = this.helpers.dismiss();
    if (dismissal) await dismissal;
    this.account.close();
  }

  /** Reports progress and throws if the job is cancelled. Call it between strips, or every few milliseconds. */
  async checkpoint(stage: string, fraction: number): Promise<void> {
    try {
      this.options.onProgress?.({ stage, fraction });
    } catch (error) {
      this.callersError = error;
      throw error;
    }
    await this.pause();
  }

  /** A checkpoint that reports nothing. */
  async pause(): Promise<void> {
    const { signal, budget } = this.options;
    if (coreCount() > 0) await giveWay();
    else if (
      (signal || budget) &&
      (Date.now() - this.turn.start > TURN.ms || ++this.turn.checkpoints > TURN.checkpoints)
    ) {
      await new Promise((resolve) => setTimeout(resolve));
      this.turn = { start: Date.now(), checkpoints: 0 };
    }
    this.requireLive();
  }

  /** Waits for the caller's own code, unless the job is cancelled first. Its failure goes back to the caller as it is. */
  async callOut<T>(call: () => T): Promise<Awaited<T>> {
    const { signal } = this.options;
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const abort = (): void => reject(signal?.reason);
    let result: Awaited<T>;
    try {
      signal?.throwIfAborted();
      signal?.addEventListener("abort", abort);
      (async () => call())().then(resolve, reject);
      result = await promise;
    } catch (error) {
      this.callersError = error;
      throw error;
    } finally {
      signal?.removeEventListener("abort", abort);
    }
    this.account.renew();
    return result;
  }

  /** The GPU that runs `cost.kernel` in this job, if any. The first answer holds for the rest of the job. */
  async gpuFor(cost: Cost): Promise<Gpu | undefined> {
    const { backend = "auto" } = this.options;
    if (cost.isOnlyOnRequest && backend !== "webgpu") return undefined;
    this.costs.getOrInsert(cost.kernel, cost);
    if ((backend !== "auto" && backend !== "webgpu") || this.isOffGpu) return undefined;
    if (!this.gpus.has(cost.kernel)) {
      this.gpus.set(cost.kernel, await (backend === "auto" ? chooseGpu(cost) : (this.ownGpu ?? requireGpu())));
      this.requireLive();
    }
    return this.gpus.get(cost.kernel);
  }

  /** Keeps the rest of the job in WebAssembly. Returns false, and changes nothing, if the caller asked for the GPU. */
  leaveGpu(): boolean {
    this.isOffGpu = this.options.backend !== "webgpu";
    return this.isOffGpu;
  }

  /** For a step that is beyond the GPU: it fails with `error` if the caller asked for the GPU, and may otherwise go on. */
  passOverGpu(error: BlockwaveError): void {
    if (this.options.backend === "webgpu") throw error;
  }

  /**
   * Does one step on the job's back end. Under "auto", `onCpu` also takes over when the GPU fails, so `onGpu` must leave
   * the step's input as it was. The task's buffers are released when `onGpu` ends.
   */
  async accelerate<T>(cost: Cost, onGpu: (task: GpuTask) => Promise<T>, onCpu: () => T | Promise<T>): Promise<T> {
    const gpu = await this.gpuFor(cost);
    return gpu ? this.tryGpu(() => this.onGpu(onGpu), onCpu) : onCpu();
  }

  /** For a step that the planner has put on the GPU. Once that has failed under "auto", the rest of the job is `onCpu`. */
  async tryGpu<T>(onGpu: () => Promise<T>, onCpu: () => T | Promise<T>): Promise<T> {
    if (this.isOffGpu) return onCpu();
    try {
      return await onGpu();
    } catch (error) {
      if (!(error instanceof GpuError) || !this.leaveGpu()) throw error;
      this.ranOnGpu = false;
      this.warn("gpu-fallback", "The GPU failed, so the job went on in WebAssembly.", {});
    }
    return onCpu();
  }

  /** A task that lasts until `closeTask`, or until the job ends. */
  async openTask(): Promise<GpuTask> {
    // A GPU that was chosen and then lost makes the task fail, as it should.
    const gpu = this.ownGpu ?? warmGpu() ?? [...this.gpus.values()].find(Boolean) ?? (await requireGpu());
    this.gpuTurn ??= await takeTurn(this.options.signal);
    this.requireLive();
    const task = new GpuTask(gpu, () => this.requireLive(), this.gpuTurn.lane);
    this.tasks.add(task);
    this.ranOnGpu = true;
    return task;
  }

  closeTask(task: GpuTask): void {
    this.tasks.delete(task);
    task.release();
    if (this.tasks.size === 0) this.leaveGpuTurn();
  }

  private leaveGpuTurn(): void {
    this.gpuTurn?.end();
    this.gpuTurn = undefined;
  }

  /** Does one step on the GPU, or fails. */
  async onGpu<T>(work: (task: GpuTask) => Promise<T>): Promise<T> {
    const task = await this.openTask();
    try {
      return await work(task);
    } finally {
      this.closeTask(task);
    }
  }

  /** What a call that met `error` rejects with: a typed error, or the caller's own. */
  failure(error: unknown): unknown {
    const { signal } = this.options;
    return signal?.aborted ? signal.reason : (this.callersError ?? typed(error));
  }

  /** Throws if there are diagnostics and `failOnWarning` is set. */
  report(): Report {
    const diagnostics = [...this.diagnostics.values()];
    if (this.options.failOnWarning) rejectWarnings(diagnostics);
    const backend: Backend = this.ranOnGpu ? "webgpu" : this.engine;
    return { backend, ...toReportFields(diagnostics), ...(this.incomplete && { incomplete: true }) };
  }
}

/** Runs `work` as a job. However it ends, its memory is released, and it rejects only with a typed error or the caller's own. */
export function runJob<T>(options: CommonOptions, work: (job: Job) => Promise<T>): Promise<T> {
  return runWithDeadline(options, async (signal) => {
    await using job = new Job({ ...options, signal });
    try {
      return await work(job);
    } catch (error) {
      throw job.failure(error);
    }
  });
}
