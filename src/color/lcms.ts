// Little CMS, from lcms-wasm, for ICC profiles made of tables. Its WebAssembly is called directly: the package's
// JavaScript does not start in workerd.
import { compile } from "#wasm";
import type { Job } from "../core/job.ts";
import { ForeignHeap, type Instance } from "../memory/foreign.ts";
import type { Need } from "../memory/need.ts";

const PAGE_BYTES = 65536;
const INITIAL_BYTES = 16 * 2 ** 20;
/** The library keeps a copy of a profile, and for each table that it reads, up to three with 16-bit entries. */
const BYTES_PER_PROFILE_BYTE = 8;
/** For black points, which it finds through transforms of their own. */
const SPARE_BYTES = 2 ** 20;
const RELATIVE_COLORIMETRIC = 1;
const BLACK_POINT_COMPENSATION = 0x2000;
/** The library's number for each colour space, and the float that stands for a full sample. */
export const SPACES = {
  GRAY: { code: 3, channels: 1, full: 1 },
  "RGB ": { code: 4, channels: 3, full: 1 },
  CMYK: { code: 6, channels: 4, full: 100 },
};
export type TableSpace = keyof typeof SPACES;

/** As lcms2.h builds TYPE_RGB_FLT and its kin. */
const floatFormat = (space: TableSpace): number =>
  (1 << 22) | (SPACES[space].code << 16) | (SPACES[space].channels << 3) | Float32Array.BYTES_PER_ELEMENT;

interface Lcms {
  memory: WebAssembly.Memory;
  malloc(bytes: number): number;
  free(address: number): void;
  cmsOpenProfileFromMem(address: number, bytes: number): number;
  cmsCreate_sRGBProfile(): number;
  cmsCloseProfile(profile: number): void;
  cmsCreateTransform(from: number, format: number, to: number, toFormat: number, intent: number, flags: number): number;
  cmsDoTransform(transform: number, source: number, target: number, pixels: number): void;
  cmsDeleteTransform(transform: number): void;
  emscripten_stack_init(): void;
  __wasm_call_ctors(): void;
}

/** What the call in progress has stated. A damaged profile can claim tables far larger than itself, and those must fail. */
let mostBytes = 0;

function instantiate(module: WebAssembly.Module): Instance<Lcms> {
  const provided: Record<string, (...values: number[]) => unknown> = {
    emscripten_memcpy_js: (target, source, bytes) =>
      void new Uint8Array(lcms.memory.buffer).copyWithin(target, source, source + bytes),
    emscripten_resize_heap: (bytes) =>
      bytes >>> 0 <= mostBytes && lcms.memory.grow(Math.ceil((bytes - lcms.memory.buffer.byteLength) / PAGE_BYTES)) > 0,
    // The clock only dates the profiles that the library makes for itself.
    emscripten_date_now: () => 0,
    _tzset_js: () => undefined,
    _gmtime_js: () => undefined,
  };
  // The other imports are for files, failed assertions and C++ exceptions.
  const imports: WebAssembly.Imports = {};
  for (const { module: group, name } of WebAssembly.Module.imports(module)) {
    imports[group] ??= {};
    imports[group][name] =
      provided[name] ??
      (() => {
        throw new WebAssembly.RuntimeError(`Little CMS called ${name}`);
      });
  }
  const lcms = new WebAssembly.Instance(module, imports).exports as unknown as Lcms;
  lcms.emscripten_stack_init();
  lcms.__wasm_call_ctors();
  return { library: lcms, memory: lcms.memory };
}

const heap = new ForeignHeap<Lcms>("lcms", INITIAL_BYTES, async () => {
  const module = await compile("lcms", "simd");
  return async () => instantiate(module);
});

const bytesFor = (icc: Uint8Array): number => INITIAL_BYTES + SPARE_BYTES + BYTES_PER_PROFILE_BYTE * icc.length;

export const lcmsNeed = (icc: Uint8Array): Need => heap.need(bytesFor(icc) + PAGE_BYTES);

function openTransform(lcms: Lcms, icc: Uint8Array, space: TableSpace): number {
  const copy = lcms.malloc(icc.length);
  if (!copy) return 0;
  new Uint8Array(lcms.memory.buffer).set(icc, copy);
  const [from, to] = [lcms.cmsOpenProfileFromMem(copy, icc.length), lcms.cmsCreate_sRGBProfile()];
  lcms.free(copy);
  const formats = [floatFormat(space), floatFormat("RGB ")];
  const transform =
    from &&
    to &&
    lcms.cmsCreateTransform(from, formats[0], to, formats[1], RELATIVE_COLORIMETRIC, BLACK_POINT_COMPENSATION);
  for (const profile of [from, to]) if (profile) lcms.cmsCloseProfile(profile);
  return transform;
}

function sample(lcms: Lcms, icc: Uint8Array, space: TableSpace, nodes: number): Float32Array | undefined {
  const { channels, full } = SPACES[space];
  mostBytes = bytesFor(icc);
  const transform = openTransform(lcms, icc, space);
  if (!transform) return undefined;
  // A line along the last channel goes through at a time.
  const line = lcms.malloc(nodes * (channels + 3) * Float32Array.BYTES_PER_ELEMENT);
  const result = line + nodes * channels * Float32Array.BYTES_PER_ELEMENT;
  const grid = new Float32Array(3 * nodes ** channels);
  for (let first = 0; line && first < nodes ** channels; first += nodes) {
    const samples = new Float32Array(lcms.memory.buffer, line, nodes * channels);
    for (let step = 0; step < nodes; step++) {
      for (let channel = channels - 1, rest = first + step; channel >= 0; channel--, rest = Math.floor(rest / nodes))
        samples[step * channels + channel] = (full * (rest % nodes)) / (nodes - 1);
    }
    lcms.cmsDoTransform(transform, line, result, nodes);
    grid.set(new Float32Array(lcms.memory.buffer, result, 3 * nodes), 3 * first);
  }
  lcms.free(line);
  lcms.cmsDeleteTransform(transform);
  return line ? grid : undefined;
}

/**
 * The sRGB levels that a profile gives on a grid of `nodes` along each channel, with the first channel slowest. Colours outside
 * sRGB run past 0 and 1, so that interpolation near its edge stays true. Undefined if the library cannot use the profile.
 */
export async function sampleProfile(
  icc: Uint8Array,
  space: TableSpace,
  nodes: number,
  job: Job,
): Promise<Float32Array | undefined> {
  try {
    return await heap.run(job, (lcms) => sample(lcms, icc, space, nodes));
  } catch (error) {
    // A damaged profile can fail an assertion.
    if (error instanceof WebAssembly.RuntimeError) return undefined;
    throw error;
  }
}
