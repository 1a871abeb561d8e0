// Reads lossless JPEG (process 14): grey or colour, 2 to 16 bits, every predictor. A file of one scan streams.

import { footprint, view } from "../../../backends/wasm/heap.ts";
import { clamp } from "../../../core/bytes.ts";
import type { Reader } from "../../../core/codec.ts";
import type { Job } from "../../../core/job.ts";
import { type Rows, rasterBytes, rasterRows, rowBytes, rowsFrom, stripBytes, stripRows } from "../../../core/rows.ts";
import { corrupt, unsupported } from "../../../errors.ts";
import { timeFor } from "../../../memory/need.ts";
import type { Shape } from "../../../types.ts";
import type { OpenFile } from "../decode/coefficients.ts";
import { LABEL, type ScanHeader } from "../decode/headers.ts";
import { LosslessScans } from "./scans.ts";

/** T.871's YCbCr to RGB, in place, at any depth. */
function toRgb(address: number, { width, depth }: Shape): void {
  const samples = (depth > 8 ? view.u16 : view.u8)(address, 3 * width);
  const [middle, peak] = [2 ** (depth - 1), 2 ** depth - 1];
  for (let at = 0; at < samples.length; at += 3) {
    const luma = samples[at];
    const blue = samples[at + 1] - middle;
    const red = samples[at + 2] - middle;
    samples[at] = clamp(Math.round(luma + 1.402 * red), 0, peak);
    samples[at + 1] = clamp(Math.round(luma - 0.344136 * blue - 0.714136 * red), 0, peak);
    samples[at + 2] = clamp(Math.round(luma + 1.772 * blue), 0, peak);
  }
}

/** Gathers a picture whose components come in scans of their own. Returns its address. */
async function readAllScans(
  file: OpenFile,
  shape: Shape,
  scans: LosslessScans,
  partial: boolean,
  job: Job,
): Promise<number> {
  const address = job.arena.alloc(rasterBytes(shape));
  const missing = new Set(file.frame.components.keys());
  let header: ScanHeader | "end" | "cut" = file.firstScan;
  for (; typeof header !== "string"; header = await file.segments.nextScan()) {
    const done = shape.channels - missing.size;
    if (!header.members.every(({ index }) => missing.delete(index))) throw corrupt(LABEL, "a component has two scans");
    await scans.start(header);
    for (let y = 0; y < shape.height && !scans.isLost; y++) {
      await scans.nextRow(address + y * rowBytes(shape));
      if (y % stripRows(shape) === 0) await job.checkpoint("decode", (done + y / shape.height) / shape.channels);
    }
    if (missing.size === 0 || scans.isLost) return address;
    await scans.passUsed();
  }
  job.missingPixels(LABEL, partial, header === "end" ? "a component has no scan" : undefined);
  return address;
}

export function openLossless(file: OpenFile, job: Job): Reader {
  const { frame, segments, firstScan } = file;
  const { width, height, depth, components } = frame;
  if (components.length === 4) throw unsupported(LABEL, "lossless coding of four components");
  if (components.some(({ h, v }) => h * v > 1)) throw unsupported(LABEL, "lossless coding of subsampled components");
  const shape: Shape = { width, height, depth, channels: components.length === 1 ? 1 : 3 };
  const streams = firstScan.members.length === components.length;
  // Unless a segment says YCbCr, lossless colour is RGB: the conversion would itself lose something.
  const isYcc = shape.channels === 3 && (segments.hasJfif || segments.adobeTransform === 1);

  async function rows(partial: boolean): Promise<Rows> {
    const scans = new LosslessScans(file, partial, await job.kernels("jpeg"), job);
    if (!streams) {
      const address = await readAllScans(file, shape, scans, partial, job);
      for (let y = 0; isYcc && y < height; y++) toRgb(address + y * rowBytes(shape), shape);
      return rasterRows({ ...shape, address, stride: rowBytes(shape) });
    }
    await scans.start(firstScan);
    return rowsFrom(shape, job, async (target) => {
      await scans.nextRow(target);
      if (scans.isLost) view.u8(target, rowBytes(shape)).fill(0);
      else if (isYcc) toRgb(target, shape);
    });
  }

  return {
    header: { ...shape, format: "jpeg", frames: 1, metadata: segments.metadata },
    need: () => ({
      heap: LosslessScans.workingSet(file) + footprint(streams ? stripBytes(shape) : rasterBytes(shape)),
      cpuMs: timeFor(shape, { sample: 20 }),
    }),
    rows: ({ partial }) => rows(partial),
  };
}
