// The ways in which a PNG can store a picture exactly: with the fewest channels and bits, with a colour key, or by a palette.
import { footprints, view } from "../../../backends/wasm/heap.ts";
import type { Job } from "../../../core/job.ts";
import { ExactColors } from "../../../core/palette.ts";
import { hasAlpha, type Raster, rasterBytes, rowBytes } from "../../../core/rows.ts";
import { type Need, timeFor } from "../../../memory/need.ts";
import type { Channels, Shape } from "../../../types.ts";

const RGBA = { channels: 4, depth: 8 } as const;
const DEPTHS = [1, 2, 4, 8, 16];

export interface Storage {
  /** The stored samples or indices. */
  rows: Shape;
  /** The address of row `y`, which lasts until the next call. */
  row(y: number): number;
  /** RGBA words. */
  palette?: Uint32Array;
  /** The samples of the colour that is clear. */
  key?: number[];
}

export function reducingNeed(shape: Shape): Need {
  const { width, height } = shape;
  const blocks = [rasterBytes(shape), width * height, rowBytes(shape), 4 * width, width, width, width, 256, 256, 256];
  return { heap: footprints(blocks) + ExactColors.BYTES, cpuMs: timeFor(shape, { sample: 20, row: 3000 }) };
}

function samplesOf({ address, stride, width, channels, depth }: Raster, y: number): Uint8Array | Uint16Array {
  return (depth > 8 ? view.u16 : view.u8)(address + y * stride, width * channels);
}

/** What the samples really use. */
async function survey(
  raster: Raster,
  job: Job,
): Promise<{ isGrey: boolean; depth: number; alpha: "none" | "full" | number[] }> {
  const { channels } = raster;
  const [colors, peak] = [channels > 2 ? 3 : 1, 2 ** raster.depth - 1];
  const isUsed = new Uint8Array(peak + 1);
  let [isGrey, mayBeKeyed] = [true, true];
  let key: number[] | undefined;
  const isKey = (samples: Uint8Array | Uint16Array, at: number): boolean =>
    (key as number[]).every((sample, color) => samples[at + color] === sample);
  for (let y = 0; y < raster.height; y++) {
    const samples = samplesOf(raster, y);
    for (let at = 0; at < samples.length; at++) isUsed[samples[at]] = 1;
    for (let at = 0; colors > 1 && isGrey && at < samples.length; at += channels)
      isGrey = samples[at] === samples[at + 1] && samples[at] === samples[at + 2];
    for (let at = 0; channels > colors && mayBeKeyed && at < samples.length; at += channels) {
      if (samples[at + colors] === peak) continue;
      key ??= [...samples.subarray(at, at + colors)];
      mayBeKeyed = samples[at + colors] === 0 && isKey(samples, at);
    }
    if (y % 64 === 0) await job.checkpoint("survey", y / raster.height);
  }
  for (let y = 0; key && mayBeKeyed && y < raster.height; y++) {
    const samples = samplesOf(raster, y);
    for (let at = 0; mayBeKeyed && at < samples.length; at += channels)
      mayBeKeyed = samples[at + colors] === 0 || samples[at] !== key[0] || !isKey(samples, at);
  }
  // A level of fewer bits stands for a whole multiple of this step.
  const fits = (depth: number): boolean =>
    isUsed.every((used, level) => !used || level % (peak / (2 ** depth - 1)) === 0);
  return { isGrey, depth: DEPTHS.find(fits) as number, alpha: !key ? "none" : mayBeKeyed ? key : "full" };
}

async function direct(raster: Raster, keepsKind: boolean, job: Job): Promise<Storage> {
  const { width, height } = raster;
  const { isGrey, depth: used, alpha } = await survey(raster, job);
  const colors = raster.channels < 3 || (isGrey && !keepsKind) ? 1 : 3;
  const channels = (colors + Number(alpha === "full")) as Channels;
  const rows: Shape = { width, height, channels, depth: channels === 1 ? used : Math.max(8, used) };
  const scale = (2 ** rows.depth - 1) / (2 ** raster.depth - 1);
  const key = Array.isArray(alpha) ? alpha.slice(0, colors).map((sample) => Math.round(sample * scale)) : undefined;
  if (channels === raster.channels && rows.depth === raster.depth)
    return { rows, row: (y) => raster.address + y * raster.stride };
  const address = job.arena.alloc(rowBytes(rows));
  function row(y: number): number {
    const [from, to] = [samplesOf(raster, y), samplesOf({ ...rows, address, stride: 0 }, 0)];
    for (let at = 0, source = 0; at < to.length; at += channels, source += raster.channels) {
      for (let color = 0; color < colors; color++) to[at + color] = from[source + color] * scale + 0.5;
      if (channels > colors) to[at + colors] = from[source + raster.channels - 1] * scale + 0.5;
    }
    return address;
  }
  return { rows, row, key };
}

/** Colours that are not opaque go first, since only they need a place in tRNS. */
function clearFirst(colors: Uint32Array): Uint32Array {
  return Uint32Array.from([...colors].sort((a, b) => Number(a >>> 24 === 255) - Number(b >>> 24 === 255)));
}

/** One for each order of the colours that may compress best. `stored` is the file's own palette. */
async function indexed(raster: Raster, stored: Uint8Array | undefined, job: Job): Promise<Storage[]> {
  const { width, height } = raster;
  const [pixels, bytes] = [await job.kernels("pixels"), await job.kernels("raster")];
  const exact = new ExactColors(await job.kernels("palette"), job.arena.scope());
  const rgba = job.arena.alloc(4 * width);
  const load = (y: number): number => {
    pixels.convertRow(rgba, raster.address + y * raster.stride, width, RGBA, raster, 0);
    return rgba;
  };
  for (let y = 0; y < height; y++) if (!exact.add(load(y), width)) return [];
  const byLight = exact.colors;
  const indices = job.arena.alloc(width * height);
  for (let y = 0; y < height; y++) exact.lookUp(indices + y * width, load(y), width, byLight);

  const counts = new Uint32Array(byLight.length);
  for (const index of view.u8(indices, width * height)) counts[index]++;
  const storedPlace = (color: number): number => {
    const levels = [color & 255, (color >> 8) & 255, (color >> 16) & 255];
    return stored?.findIndex((_, at) => at % 3 === 0 && levels.every((level, k) => stored[at + k] === level)) ?? 0;
  };
  const places = new Map(
    [...byLight].map((color, index) => [color, { count: counts[index], stored: storedPlace(color) }]),
  );
  const sortedBy = (rank: (place: { count: number; stored: number }) => number): Uint32Array =>
    clearFirst(byLight.toSorted((a, b) => rank(places.get(a) as never) - rank(places.get(b) as never)));
  const orders = [byLight, sortedBy(({ count }) => -count), ...(stored ? [sortedBy((place) => place.stored)] : [])];
  const rows: Shape = {
    width,
    height,
    channels: 1,
    depth: DEPTHS.find((bits) => 2 ** bits >= byLight.length) as number,
  };
  return orders.map((palette) => {
    const table = job.arena.put(Uint8Array.from({ length: 256 }, (_, index) => palette.indexOf(byLight[index])));
    const address = job.arena.alloc(width);
    function row(y: number): number {
      view.u8(address, width).set(view.u8(indices + y * width, width));
      bytes.translateBytes(address, width, table);
      return address;
    }
    return { rows, row, palette };
  });
}

/** With `keepsKind`, grey stays grey and colour stays colour. */
export async function storagesOf(
  raster: Raster,
  { keepsKind, palette }: { keepsKind: boolean; palette?: Uint8Array },
  job: Job,
): Promise<Storage[]> {
  const plain = await direct(raster, keepsKind, job);
  const mayIndex = plain.rows.depth <= 8 && !(keepsKind && raster.channels < 3);
  const isLeast = plain.rows.depth === 1 && !hasAlpha(plain.rows);
  return [plain, ...(mayIndex && !isLeast ? await indexed(raster, palette, job) : [])];
}
