// One job's work on the GPU. Commands are recorded, and sent together by `read` or `flush`.
// Every WebGPU call runs inside error scopes that open and close without an `await` between them, so concurrent jobs
// never see each other's errors, and a failure is an exception, never a blank picture.
import type { Shader } from "#shaders/shader";
import { BlockwaveError, messageOf } from "../../errors.ts";
import { bytesOf, view } from "../wasm/heap.ts";
import { type BufferKind, isForUploads, MAP_MODE, USAGE } from "./buffers.ts";
import { type BindingEntry, type Gpu, MAX_GROUPS } from "./device.ts";

/** A range of a storage buffer. To be bound, `offset` must be a multiple of 256. */
export interface Slice {
  buffer: GPUBuffer;
  offset: number;
  size: number;
}

/** A range of the WebAssembly heap. */
export interface HeapRange {
  address: number;
  bytes: number;
}

/** Bytes that are gathered from many places, straight into the buffer that they go up in. */
export interface Gathered {
  bytes: number;
  writeTo(target: Uint8Array): void;
}

/** Workgroups along each axis. */
export type Groups = [x: number, y?: number, z?: number];

interface Dispatch {
  shader: Shader;
  bindings: Record<string, unknown>;
  groups: Groups;
  constants: Record<string, number>;
}

type Command = Dispatch | ((encoder: GPUCommandEncoder) => void);

const UNIFORM_ALIGNMENT = 256;
/** Below this, a staging buffer and its copy command cost more than writeBuffer's extra copy. */
const MAPPED_UPLOAD_BYTES = 256 * 1024;
const MAX_TIMED_DISPATCHES = 2048;

const roundUp = (bytes: number, step: number): number => Math.ceil(bytes / step) * step;
const isDispatch = (command: Command): command is Dispatch => typeof command !== "function";

function contentOf(source: ArrayBufferView | HeapRange | Gathered): Uint8Array {
  if (!("writeTo" in source)) return "address" in source ? view.u8(source.address, source.bytes) : bytesOf(source);
  const content = new Uint8Array(source.bytes);
  source.writeTo(content);
  return content;
}

export function subSlice(slice: Slice, offset: number, size: number = slice.size - offset): Slice {
  return { buffer: slice.buffer, offset: slice.offset + offset, size };
}

/** At least `count` workgroups, in two dimensions since one takes too few. */
export function groupsOver(count: number): Groups {
  const rows = Math.ceil(count / MAX_GROUPS);
  return [Math.ceil(count / rows), rows];
}

/** Bytes that have come back from the GPU. They are gone after `end`, or once the task is released. */
export interface Loan {
  bytes: Uint8Array;
  end(): void;
}

export class GpuError extends BlockwaveError {
  constructor(cause: unknown) {
    super("backend-unavailable", `The GPU failed: ${messageOf(cause)}. Try again, or use backend "auto".`, { cause });
  }
}

export class GpuTask {
  private commands: Command[] = [];
  private readonly owned = new Set<GPUBuffer>();
  /** Staging and uniform buffers, which are free again once the recorded commands are submitted. */
  private transient: GPUBuffer[] = [];
  private checks: Promise<GPUError | null | undefined>[] = [];
  private failed = false;
  /** Work for the host, to be done once, when the GPU is next waited for. */
  meanwhile: (() => void) | undefined;

  /** `requireLive` runs after every wait, since the job may have lost its heap blocks to another meanwhile. */
  constructor(
    readonly gpu: Gpu,
    private readonly requireLive: () => void = () => undefined,
    private readonly lane = 0,
  ) {}

  /** The tuned workgroup size of a kernel whose result does not depend on it. */
  groupSize(kernel: string, fallback: number): number {
    this.gpu.tunable.add(kernel);
    return this.gpu.tuning.groupSizes[kernel] ?? fallback;
  }

  /** Storage with unspecified content. */
  buffer(bytes: number): Slice {
    return { buffer: this.take("storage", bytes), offset: 0, size: Math.max(4, roundUp(bytes, 4)) };
  }

  /** Storage that is not the pool's, and outlasts the task. */
  bufferToKeep(bytes: number): GPUBuffer {
    return this.guarded(() => this.gpu.device.createBuffer({ size: Math.max(4, bytes), usage: USAGE.storage }));
  }

  zeroed(bytes: number): Slice {
    const slice = this.buffer(bytes);
    this.clear(slice);
    return slice;
  }

  clear({ buffer, offset, size }: Slice): void {
    this.commands.push((encoder) => encoder.clearBuffer(buffer, offset, size));
  }

  copy(target: Slice, { buffer, offset, size }: Slice): void {
    this.commands.push((encoder) => encoder.copyBufferToBuffer(buffer, offset, target.buffer, target.offset, size));
  }

  /** Copies `source` to `target`, or to new storage of at least `room` bytes, in order with the other commands. */
  async upload(source: ArrayBufferView | HeapRange | Gathered, target?: Slice, room = 0): Promise<Slice> {
    const size = roundUp("bytes" in source ? source.bytes : source.byteLength, 4);
    const slice = target ?? this.buffer(Math.max(size, room));
    this.gpu.busBytes.up += size;
    if (size >= MAPPED_UPLOAD_BYTES && this.gpu.tuning.upload === "mapped") {
      const staging = this.take("upload", size);
      this.transient.push(staging);
      await this.gpu.buffers.mapping(staging);
      this.requireJob();
      this.caught(() => {
        const mapped = new Uint8Array(staging.getMappedRange(0, size));
        if ("writeTo" in source) source.writeTo(mapped);
        else mapped.set(contentOf(source));
        staging.unmap();
      });
      this.copy(slice, { buffer: staging, offset: 0, size });
    } else {
      if (target && this.commands.length > 0) this.submit(); // writeBuffer would overtake them.
      this.guarded(() => this.write(slice, contentOf(source)));
    }
    return slice;
  }

  /** `bindings` go by their names in the shader: a slice for storage, and for a uniform its fields or its bytes. */
  dispatch<Bindings, Constants>(
    shader: Shader<Bindings, Constants>,
    bindings: NoInfer<Bindings>,
    groups: Groups,
    constants?: NoInfer<Constants>,
  ): void {
    this.commands.push({ shader, bindings, groups, constants: constants ?? {} } as Dispatch);
  }

  /** Runs the recorded commands, and brings back the bytes of `slice`. */
  async borrow(slice: Slice): Promise<Loan> {
    const size = roundUp(slice.size, 4);
    const staging = this.take("download", size);
    this.copy({ buffer: staging, offset: 0, size }, { ...slice, size });
    if (this.gpu.timings) await this.submitTimed(this.gpu.timings);
    else this.submit();
    const mapping = staging.mapAsync(MAP_MODE.read, 0, size);
    this.meanwhile?.();
    this.meanwhile = undefined;
    await this.settle(mapping);
    const mapped = this.caught(() => new Uint8Array(staging.getMappedRange(0, size), 0, slice.size));
    this.gpu.busBytes.down += size;
    return { bytes: mapped, end: () => this.giveBack(staging) };
  }

  /** Lends the bytes of `slice` to `use`. They are gone when it returns. */
  async read<T>(slice: Slice, use: (bytes: Uint8Array) => T): Promise<T> {
    const loan = await this.borrow(slice);
    try {
      this.requireJob();
      return use(loan.bytes);
    } finally {
      loan.end();
    }
  }

  /** Runs the recorded commands and copies the first `bytes` of `slice` to the heap. */
  readInto(address: number, slice: Slice, bytes: number = slice.size): Promise<void> {
    return this.read(subSlice(slice, 0, bytes), (result) => view.u8(address, bytes).set(result));
  }

  /** Runs the recorded commands and waits for them. Long searches call this about every 100 ms. */
  async flush(): Promise<void> {
    if (this.gpu.timings) await this.submitTimed(this.gpu.timings);
    else this.submit();
    await this.settle(this.gpu.device.queue.onSubmittedWorkDone());
  }

  /** Starts the recorded commands without waiting, so that the GPU works while the next upload is copied. */
  send(): void {
    if (this.gpu.timings) return; // Timed commands are submitted together.
    // Reusing a staging buffer now would wait for the GPU.
    const inUse = this.transient.filter(isForUploads);
    this.transient = this.transient.filter((buffer) => !isForUploads(buffer));
    this.submit();
    this.transient = inUse;
  }

  /** Gives storage back once the commands recorded so far are submitted. */
  free({ buffer }: Slice): void {
    this.transient.push(buffer);
  }

  /** Gives all buffers back. After a failure they may be invalid, so they are destroyed. */
  release(): void {
    for (const buffer of this.owned) {
      if (this.failed) buffer.destroy();
      else this.gpu.buffers.giveBack(buffer);
    }
    this.owned.clear();
  }

  private take(kind: BufferKind, bytes: number): GPUBuffer {
    const { buffers } = this.gpu;
    const buffer = buffers.take(kind, bytes, this.lane) ?? this.guarded(() => buffers.create(kind, bytes, this.lane));
    this.owned.add(buffer);
    return buffer;
  }

  private giveBack(buffer: GPUBuffer): void {
    if (this.owned.delete(buffer)) this.gpu.buffers.giveBack(buffer);
  }

  /** writeBuffer takes whole words, so the last bytes go in a padded copy. */
  private write({ buffer, offset }: Slice, bytes: Uint8Array): void {
    const { queue } = this.gpu.device;
    const whole = bytes.length & ~3;
    if (whole > 0) queue.writeBuffer(buffer, offset, bytes.buffer as ArrayBuffer, bytes.byteOffset, whole);
    if (whole === bytes.length) return;
    const last = new Uint8Array(4);
    last.set(bytes.subarray(whole));
    queue.writeBuffer(buffer, offset + whole, last);
  }

  /** A buffer may be mapped when the job ends here, so none goes back to the pool. */
  private requireJob(): void {
    try {
      this.requireLive();
    } catch (error) {
      this.failed = true;
      throw error;
    }
  }

  /** For calls that fail by throwing. */
  private caught<T>(calls: () => T): T {
    try {
      return calls();
    } catch (error) {
      throw this.failure(error);
    }
  }

  private guarded<T>(calls: () => T): T {
    const { device } = this.gpu;
    device.pushErrorScope("out-of-memory");
    device.pushErrorScope("validation");
    try {
      return this.caught(calls);
    } finally {
      this.checks.push(this.gpu.watch(device.popErrorScope()), this.gpu.watch(device.popErrorScope()));
    }
  }

  private failure(cause: unknown): GpuError {
    this.failed = true;
    return cause instanceof GpuError ? cause : new GpuError(cause);
  }

  /** Waits for `work`, and throws if it or any call before it failed. */
  private async settle(work: Promise<unknown>): Promise<void> {
    const [outcome, ...errors] = await Promise.all([Promise.allSettled([work]), ...this.checks.splice(0)]);
    this.requireJob();
    const error = errors.find(Boolean);
    if (error) throw this.failure(error.message);
    if (this.gpu.lost) throw this.failure("the device was lost");
    if (outcome[0].status === "rejected") throw this.failure(outcome[0].reason);
  }

  /** Packs the uniforms of all dispatches into one buffer, and gives each dispatch's bindings by number. */
  private resolveBindings(dispatches: Dispatch[]): Map<Dispatch, BindingEntry[]> {
    const room = ({ bytes = 0 }: Shader["bindings"][number]): number => roundUp(bytes, UNIFORM_ALIGNMENT);
    const total = dispatches.flatMap(({ shader }) => shader.bindings).reduce((sum, one) => sum + room(one), 0);
    const packed = new Uint8Array(total);
    const fields = new DataView(packed.buffer);
    const buffer = this.take("uniform", total);
    this.transient.push(buffer);
    let end = 0;
    const resolve = ({ shader, bindings }: Dispatch): BindingEntry[] =>
      shader.bindings.map((one) => {
        const value = bindings[one.name];
        if (!one.write) return { binding: one.index, resource: value as Slice };
        const offset = end;
        end += room(one);
        if (value instanceof Uint8Array) packed.set(value, offset);
        else one.write(fields, offset, value);
        return { binding: one.index, resource: { buffer, offset, size: end - offset } };
      });
    const entries = new Map(dispatches.map((dispatch) => [dispatch, resolve(dispatch)]));
    if (total > 0) this.gpu.device.queue.writeBuffer(buffer, 0, packed);
    return entries;
  }

  private encodeDispatch(pass: GPUComputePassEncoder, call: Dispatch, entries: BindingEntry[]): void {
    const pipeline = this.gpu.pipeline(call.shader, call.constants);
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, this.gpu.bindGroup(pipeline, entries));
    pass.dispatchWorkgroups(call.groups[0], call.groups[1] ?? 1, call.groups[2] ?? 1);
    this.gpu.dispatches++;
  }

  /** With a `querySet`, dispatch n runs in a pass of its own between timestamps 2n and 2n + 1. */
  private submit(querySet?: GPUQuerySet): void {
    const commands = this.commands.splice(0);
    this.guarded(() => {
      const entries = this.resolveBindings(commands.filter(isDispatch));
      const encoder = this.gpu.device.createCommandEncoder();
      let pass: GPUComputePassEncoder | undefined;
      let stamps = 0;
      for (const command of commands) {
        if (querySet || !isDispatch(command)) {
          pass?.end();
          pass = undefined;
        }
        if (!isDispatch(command)) {
          command(encoder);
          continue;
        }
        const timed = querySet && stamps < querySet.count;
        pass ??= encoder.beginComputePass(
          timed
            ? { timestampWrites: { querySet, beginningOfPassWriteIndex: stamps++, endOfPassWriteIndex: stamps++ } }
            : {},
        );
        this.encodeDispatch(pass, command, entries.get(command) as BindingEntry[]);
      }
      pass?.end();
      this.gpu.device.queue.submit([encoder.finish()]);
    });
    for (const buffer of this.transient.splice(0)) this.giveBack(buffer);
  }

  private async submitTimed(timings: Map<string, number>): Promise<void> {
    const names = this.commands.filter(isDispatch).map(({ shader }) => shader.entry);
    const count = 2 * Math.min(names.length, MAX_TIMED_DISPATCHES);
    if (count === 0) return this.submit();
    const size = count * BigInt64Array.BYTES_PER_ELEMENT;
    const querySet = this.guarded(() => this.gpu.device.createQuerySet({ type: "timestamp", count }));
    const [resolved, staging] = [this.take("query", size), this.take("download", size)];
    this.submit(querySet);
    await this.settle(this.gpu.device.queue.onSubmittedWorkDone());
    this.commands.push((encoder) => encoder.resolveQuerySet(querySet, 0, count, resolved, 0));
    this.copy({ buffer: staging, offset: 0, size }, { buffer: resolved, offset: 0, size });
    this.submit();
    await this.settle(staging.mapAsync(MAP_MODE.read, 0, size));
    const nanoseconds = new BigInt64Array(staging.getMappedRange(0, size));
    names.slice(0, count / 2).forEach((name, n) => {
      timings.set(name, (timings.get(name) ?? 0) + Number(nanoseconds[2 * n + 1] - nanoseconds[2 * n]) / 1e6);
    });
    this.giveBack(staging);
    querySet.destroy();
  }
}
