// The subbands of a tile in the order of its stream, with the records and contexts that code them.
import { Band, Guide } from "#kernels/contourlet";
import { footprints, view } from "../../backends/wasm/heap.ts";
import type { Kernels } from "../../backends/wasm/kernels.ts";
import type { Workspace } from "../../bwv/workspace.ts";
import { roundUp } from "../../core/bytes.ts";
import { type Area, WORD } from "./program.ts";
import { startOf, type Transform, WAVELET_BANDS } from "./transform.ts";

/** Step codes run from 1, with 16 to an octave. 0 marks a subband of zeros. */
export const MAX_STEP_CODE = 383;
/** Offsets are stored with this added. */
export const OFFSET_BIAS = 16;
const SIDE_COLUMNS = 8;
const CALL_SAMPLES = 2 ** 15;
/** Guides shift a place left by this, then right by their own shifts. */
const GUIDE_SHIFT = 8;
/** Models and records. */
const SMALL_BYTES = 64 * 1024;

export interface Subband extends Area {
  /** 0 is the lowpass. */
  level: number;
  index: number;
  /** Its shared models: 0 for the lowpass, 1 for wavelets, 2 for directions. */
  family: number;
  parent?: Subband;
  sibling?: Subband;
}

/** In 256ths of a sample's unit. */
export const stepOf = (code: number): number => (16 + (code & 15)) << (code >> 4);

/** The subband of the coarser scale that points most nearly the same way. */
function parentIndex(index: number, count: number, parents: number): number {
  const [isWavelet, hasWavelets] = [count, parents].map((bands) => bands === WAVELET_BANDS.length);
  if (hasWavelets) return isWavelet ? index : Number(index < count / 2);
  return Math.floor(isWavelet ? (parents * [3, 1, 2][index]) / 4 : (index * parents) / count);
}

export function subbandsOf({ lowpass, scales }: Transform): Subband[] {
  const all: Subband[] = [{ ...lowpass, level: 0, index: 0, family: 0 }];
  let parents: Subband[] = [];
  for (const [scale, areas] of scales.entries()) {
    const family = areas.length === WAVELET_BANDS.length ? 1 : 2;
    const bands: Subband[] = [];
    for (const [index, area] of areas.entries()) {
      const parent = parents[parentIndex(index, areas.length, parents.length)];
      bands.push({ ...area, level: scale + 1, index, family, parent, sibling: bands.at(-1) });
    }
    all.push(...bands);
    parents = bands;
  }
  return all;
}

const strideOf = ({ width }: Area): number => roundUp(width, 8) + SIDE_COLUMNS;
const sizesBytes = (band: Area): number => strideOf(band) * (band.height + 4);
const levelsBytes = ({ width }: Area): number => 2 * (width + 2) * WORD;

/** What a SubbandCoder allocates. */
export function coderBytes(bands: Subband[]): number {
  const scratch = Math.max(...bands.map((band) => sizesBytes(band) + levelsBytes(band) + strideOf(band)));
  return footprints(bands.map(sizesBytes)) + scratch + SMALL_BYTES;
}

export class SubbandCoder {
  /** Four floats that the encoder adds to. */
  readonly tally: number;
  private readonly activity = new Map<Subband | undefined, number>();
  private readonly shared: number[];
  private readonly blended = new Map<number, number>();
  private readonly nothing: number;

  /** `coefficients` is the address of the transform's. */
  constructor(
    private readonly kernels: Kernels<"contourlet">,
    private readonly space: Workspace,
    private readonly coefficients: number,
    private readonly offsets = [0, 0],
  ) {
    this.shared = [0, 1, 2].map(() => space.alloc(kernels.SHARED_BYTES.value));
    this.tally = space.alloc(4 * WORD);
    this.nothing = space.alloc(1);
  }

  samplesOf(band: Subband): number {
    return this.coefficients + startOf(band) * WORD;
  }

  /** Calls `codeRows` with the subband's record, for a few rows at a time. */
  code(band: Subband, stepCode: number, codeRows: (record: number, from: number, to: number) => void): void {
    const { kernels, space } = this;
    const { arena } = space.job;
    const { width, height, level, family } = band;
    const stride = strideOf(band);
    const blended = this.blended.get(level) ?? space.alloc(kernels.BLENDED_BYTES.value);
    this.blended.set(level, blended);
    const activity = space.alloc(sizesBytes(band));
    const scratch = [kernels.SIGN_BYTES.value, sizesBytes(band), levelsBytes(band), stride].map((n) => arena.alloc(n));
    const [signs, sizes, levels, above] = scratch;
    const [firstOffset, laterOffset] = level === 0 ? [0, 0] : this.offsets;
    const record = Band.write(arena.alloc(Band.bytes + 2 * Guide.bytes), {
      samples: this.samplesOf(band),
      rows: height,
      columns: width,
      predicted: Number(level === 0),
      step: stepOf(stepCode),
      firstOffset,
      laterOffset,
      shared: this.shared[family],
      blended,
      signs,
      sizes: sizes + 2 * stride + SIDE_COLUMNS,
      stride,
      levels,
      above,
      tally: this.tally,
    });
    Guide.write(record + Band.bytes, this.guide(band, band.parent));
    Guide.write(record + Band.bytes + Guide.bytes, this.guide(band, band.sibling));
    const batch = Math.ceil(CALL_SAMPLES / width);
    for (let from = 0; from < height; from += batch) codeRows(record, from, Math.min(height, from + batch));
    kernels.finishBand(record, activity);
    this.activity.set(band, activity);
    for (const address of [...scratch, record]) arena.free(address);
  }

  /** The mean error of magnitudes of 1, and of larger ones, in 32nds of a step. */
  measuredOffsets(): number[] {
    const sums = view.f32(this.tally, 4);
    return [0, 2].map((at) => Math.round((32 * sums[at]) / (sums[at + 1] + 1)));
  }

  /** Sides of related subbands differ by a power of two, 32 at most. A missing or empty one has no activity. */
  private guide(band: Subband, related: Subband | undefined): Guide {
    const activity = this.activity.get(related);
    if (!related || !activity) return { activity: this.nothing, stride: 0, rowShift: 31, columnShift: 31 };
    const shift = (side: "width" | "height"): number => GUIDE_SHIFT + Math.round(Math.log2(band[side] / related[side]));
    return { activity, stride: strideOf(related), rowShift: shift("height"), columnShift: shift("width") };
  }
}
