// The rows of one plane, segment by segment: expanded, unpredicted and unpacked to one or two bytes a sample.
import type { YcbcrUnits } from "#kernels/tiff";
import { footprints, move, view } from "../../backends/wasm/heap.ts";
import type { Kernels } from "../../backends/wasm/kernels.ts";
import type { Job } from "../../core/job.ts";
import { type Directory, LABEL, TAG } from "./directory.ts";
import type { Expand, Piece } from "./expand.ts";
import { type Layout, PREDICTOR, storedRowBytes } from "./layout.ts";
import type { Segment } from "./segment.ts";

/** Of Rec. 601. */
const USUAL_LUMA = [0.299, 0.587, 0.114];

export interface Tools {
  job: Job;
  tiff: Kernels<"tiff">;
  raster: Kernels<"raster">;
}

export async function readUnits(directory: Directory, unit: NonNullable<Layout["unit"]>): Promise<YcbcrUnits> {
  const given = await directory.numbers(TAG.ycbcrCoefficients, 3);
  const [redShare, , blueShare] = given.length === 3 ? given : USUAL_LUMA;
  const [black = 0, white = 255, neutral = 128, full = 255] = await directory.numbers(TAG.referenceBlackWhite, 4);
  const levels = {
    lumaZero: black,
    lumaGain: 255 / (white - black),
    chromaZero: neutral,
    chromaGain: 127 / (full - neutral),
  };
  return { ...unit, redShare, blueShare, ...levels };
}

export class PlaneRows {
  private readonly stored: number;
  private readonly unpacked: number;
  private pieces: AsyncIterator<Piece> | undefined;
  private piece: Piece = new Uint8Array(0);
  private used = 0;
  private y = 0;
  private partial = false;

  constructor(
    private readonly layout: Layout,
    private readonly expand: Expand,
    private readonly units: YcbcrUnits | undefined,
    private readonly tools: Tools,
  ) {
    [this.stored, this.unpacked] = PlaneRows.blocks(layout).map((bytes) => tools.job.arena.alloc(bytes));
  }

  private static blocks(layout: Layout): number[] {
    const { segment, samples, planes, bits } = layout;
    return [storedRowBytes(layout), segment.width * (samples / planes) * Math.ceil(bits / 8)];
  }

  static heapBytes(layout: Layout): number {
    return footprints(PlaneRows.blocks(layout));
  }

  /** A segment of no bytes is left out on purpose, as in sparse maps, and is all zeros. */
  start(segment: Segment): void {
    this.pieces = segment.length > 0 ? this.expand(segment) : undefined;
    [this.piece, this.used, this.y, this.partial] = [new Uint8Array(0), 0, 0, segment.partial];
  }

  /** The address of the next row's samples, which the caller may change. */
  async next(): Promise<number> {
    const { layout, units, stored, unpacked } = this;
    const rowInUnit = this.y++ % (units?.down ?? 1);
    if (rowInUnit === 0) await this.fill(storedRowBytes(layout));
    if (!units) return this.unpack();
    if (rowInUnit === 0 && layout.predictor === PREDICTOR.differences)
      this.tools.tiff.undoDifferences(stored, storedRowBytes(layout), layout.samples, 1);
    this.tools.tiff.ycbcrToRgb(unpacked, stored, layout.segment.width, rowInUnit, units);
    return unpacked;
  }

  private async fill(bytes: number): Promise<void> {
    let filled = 0;
    while (filled < bytes && this.pieces) {
      const { piece, used } = this;
      const count = Math.min(bytes - filled, piece.length - used);
      if ("address" in piece) move(this.stored + filled, piece.address + used, count);
      else view.u8(this.stored + filled, count).set(piece.subarray(used, used + count));
      filled += count;
      this.used += count;
      if (filled === bytes) return;
      const { done, value } = await this.pieces.next();
      if (done) this.tools.job.missingPixels(LABEL, this.partial, "its pixel data ends early");
      if (done) this.pieces = undefined;
      else [this.piece, this.used] = [value, 0];
    }
    view.u8(this.stored + filled, bytes - filled).fill(0);
  }

  private unpack(): number {
    const { segment, samples, planes, bits, predictor, isFloat, directory } = this.layout;
    const { job, tiff, raster } = this.tools;
    const step = samples / planes;
    const [count, sampleBytes] = [segment.width * step, bits / 8];
    let row = this.stored;
    if (predictor === PREDICTOR.floats) {
      tiff.undoDifferences(row, count * sampleBytes, step, 1);
      tiff.joinFloatBytes(this.unpacked, row, count, sampleBytes);
      row = this.unpacked;
    } else if (bits % 8 !== 0) {
      tiff.unpackSamples(this.unpacked, row, count, bits);
      return this.unpacked;
    } else if (bits > 8 && !directory.file.isLittle) raster.reverseSamples(row, count, sampleBytes);
    if (predictor === PREDICTOR.differences) tiff.undoDifferences(row, count, step, sampleBytes);
    if ((isFloat || bits > 16) && tiff.narrowSamples(row, row, count, sampleBytes, isFloat))
      job.warn("samples-converted", "This TIFF has floats outside 0 to 1, which were clipped.", {
        conversion: "floats-clipped",
      });
    return row;
  }
}
