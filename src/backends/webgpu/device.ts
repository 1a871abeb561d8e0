// Opens the GPU on first use and keeps it, with its pipelines, until it is lost or disposed of.
// The device has WebGPU's default limits on every adapter, so what runs on one runs on a phone.

import { MISSING_ADVICE, providers, readProfile } from "#adapter";
import type { Shader } from "#shaders/shader";
import { BlockwaveError } from "../../errors.ts";
import type { Provider } from "./adapter.web.ts";
import { BufferPool } from "./buffers.ts";
import { type AdapterInfo, defaultTuning, type Tuning, tuningIn } from "./profile.ts";

export const MAX_BINDING_BYTES = 128 * 2 ** 20;
export const MAX_GROUPS = 65535;
const OPTIONAL_FEATURES: GPUFeatureName[] = ["timestamp-query", "subgroups"];
const SOFTWARE_ADAPTER = /swiftshader|llvmpipe|lavapipe|software|basic render/i;

export interface BindingEntry {
  binding: number;
  resource: GPUBufferBinding;
}

const PACKED_DOT = "packed_4x8_integer_dot_product";
/** Takes the place of the built-in function where the compiler lacks it. */
const PLAIN_DOT = `
fn dot4U8Packed(a: u32, b: u32) -> u32 {
  let shifts = vec4u(0, 8, 16, 24);
  return dot((vec4u(a) >> shifts) & vec4u(255), (vec4u(b) >> shifts) & vec4u(255));
}`;

const MAX_BIND_GROUPS = 4096;
const ids = new WeakMap<object, number>();
let lastId = 0;

function idOf(object: object): number {
  return ids.getOrInsertComputed(object, () => ++lastId);
}

export class Gpu {
  readonly buffers: BufferPool;
  tuning: Tuning;
  /** The kernels that have asked for a workgroup size. */
  readonly tunable = new Set<string>();
  lost = false;
  hasPackedDot: boolean;
  /** Dispatches submitted so far. */
  dispatches = 0;
  /** What has crossed the bus so far, uniforms aside. */
  readonly busBytes = { up: 0, down: 0 };
  /** The most that a tile has. The deepest pixels then fill one binding. */
  tilePixels = MAX_BINDING_BYTES / 8;
  /** While set, each dispatch's time on the GPU is added under its entry point's name, in milliseconds. */
  timings: Map<string, number> | undefined;
  private readonly unsettled = new Set<Promise<unknown>>();
  private readonly bindGroups = new Map<string, GPUBindGroup>();
  private readonly modules = new Map<string, GPUShaderModule>();
  private readonly pipelines = new Map<string, GPUComputePipeline>();

  constructor(
    readonly device: GPUDevice,
    readonly info: AdapterInfo,
    /** Dawn frees its instance when this is collected. */
    readonly provider?: Provider,
  ) {
    this.buffers = new BufferPool(device, (promise) => this.watch(promise));
    this.tuning = defaultTuning(info);
    this.hasPackedDot = (provider?.gpu ?? globalThis.navigator?.gpu)?.wgslLanguageFeatures?.has(PACKED_DOT) ?? false;
    device.lost.then(() => {
      this.lost = true;
    });
  }

  /** For a promise that nothing may await. It gives undefined instead of rejecting, as some do once the device is lost. */
  watch<T>(promise: Promise<T>): Promise<T | undefined> {
    const watched = promise.catch(() => undefined).finally(() => this.unsettled.delete(watched));
    this.unsettled.add(watched);
    return watched;
  }

  /** Dawn aborts the process if it is dropped with a promise unsettled. */
  async close(): Promise<void> {
    await Promise.all(this.unsettled);
    this.device.destroy();
    await this.device.lost;
  }

  /** Warm jobs get the same buffers from the pool, so they can use the same bind groups. */
  bindGroup(pipeline: GPUComputePipeline, entries: BindingEntry[]): GPUBindGroup {
    let key = `${idOf(pipeline)}`;
    for (const { binding, resource } of entries)
      key += ` ${binding}:${idOf(resource.buffer)}:${resource.offset}:${resource.size}`;
    let group = this.bindGroups.get(key);
    if (!group) {
      if (this.bindGroups.size >= MAX_BIND_GROUPS) this.bindGroups.clear();
      group = this.device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
      this.bindGroups.set(key, group);
    }
    return group;
  }

  pipeline({ entry, source }: Shader, constants: Record<string, number>): GPUComputePipeline {
    const key = `${idOf(source)} ${entry} ${this.hasPackedDot} ${JSON.stringify(constants)}`;
    const known = this.pipelines.get(key);
    if (known) return known;
    let { code } = source;
    if (!this.hasPackedDot && code.includes("dot4U8Packed")) code += PLAIN_DOT;
    const overrides: Record<string, number> = {};
    for (const [name, value] of Object.entries(constants)) {
      if (source.fixed.includes(name))
        code = code.replace(new RegExp(`^(const ${name}: (\\w+) = ).*`, "m"), `$1$2(${value});`);
      else overrides[name] = value;
    }
    const module = this.modules.get(code) ?? this.device.createShaderModule({ code });
    this.modules.set(code, module);
    const pipeline = this.device.createComputePipeline({
      layout: "auto",
      compute: { module, entryPoint: entry, constants: overrides },
    });
    this.pipelines.set(key, pipeline);
    return pipeline;
  }
}

/** Older browsers give an adapter no `info`. */
function describe(adapter: GPUAdapter, runtime: Provider["runtime"]): AdapterInfo {
  const { vendor = "", architecture = "", device = "", description = "", isFallbackAdapter } = adapter.info ?? {};
  const words = [vendor, architecture, device, description].join(" ");
  const name = runtime === "dawn" ? `${vendor} ${device}` : description || words.trim() || "unnamed adapter";
  const isFallback = isFallbackAdapter ?? (adapter as { isFallbackAdapter?: boolean }).isFallbackAdapter;
  return { name, runtime, software: Boolean(isFallback) || SOFTWARE_ADAPTER.test(words) };
}

async function openDevice(): Promise<Gpu | undefined> {
  for await (const provider of providers()) {
    const adapter = await provider.gpu.requestAdapter({ powerPreference: "high-performance" }).catch(() => null);
    const requiredFeatures = OPTIONAL_FEATURES.filter((feature) => adapter?.features.has(feature));
    const device = await adapter?.requestDevice({ requiredFeatures }).catch(() => undefined);
    if (!adapter || !device) continue;
    const gpu = new Gpu(device, describe(adapter, provider.runtime), provider);
    gpu.tuning = tuningIn(await readProfile(), gpu.info) ?? gpu.tuning;
    return gpu;
  }
  return undefined;
}

const borrowed = new WeakMap<GPUDevice, Gpu>();

/** A device that is the caller's, and that nothing here ever closes. Nothing is known of it, so it gets a browser's settings. */
export function gpuOn(device: GPUDevice): Gpu {
  if (!borrowed.has(device))
    borrowed.set(device, new Gpu(device, { name: device.label, runtime: "browser", software: false }));
  return borrowed.get(device) as Gpu;
}

let current: Gpu | undefined;
let opening: Promise<void> | undefined;
let absent = false;

/** The GPU if it is open already. */
export function warmGpu(): Gpu | undefined {
  return current?.lost ? undefined : current;
}

export async function findGpu(): Promise<Gpu | undefined> {
  if (warmGpu() || absent) return warmGpu();
  opening ??= openDevice().then((gpu) => {
    current = gpu;
    absent = !gpu;
    opening = undefined;
  });
  await opening;
  return current;
}

export async function requireGpu(): Promise<Gpu> {
  const gpu = await findGpu();
  if (gpu) return gpu;
  throw new BlockwaveError("backend-unavailable", `No WebGPU adapter was found. ${MISSING_ADVICE}`);
}

export async function closeGpu(): Promise<void> {
  await opening;
  const closing = current?.close();
  current = undefined;
  absent = false;
  await closing;
}
