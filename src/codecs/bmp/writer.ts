// Writes BMP: 8-bit grey, 24-bit colour, or 32 bits with alpha. Alpha and profiles need the version 5 header.

import { footprint, view } from "../../backends/wasm/heap.ts";
import { dataView, latin1 } from "../../core/bytes.ts";
import type { Writer } from "../../core/codec.ts";
import { eachRow, rowBytes } from "../../core/rows.ts";
import { timeFor } from "../../memory/need.ts";
import { perMeter } from "../../metadata/density.ts";
import type { Metadata, Shape } from "../../types.ts";
import { AT, BYTE_MASKS, COMPRESSION, FILE_HEADER_BYTES, INFO_BYTES, strideOf } from "./header.ts";

const PALETTE_BYTES = 1024;
const ALPHA_MASK = 0xff000000;
const PERCEPTUAL_INTENT = 4;

function sizesOf(
  { width, height, channels }: Shape,
  icc: Uint8Array | undefined,
): Record<"info" | "pixelsAt" | "stride" | "end" | "file", number> {
  const info = channels === 4 || icc ? INFO_BYTES.v5 : INFO_BYTES.plain;
  const pixelsAt = FILE_HEADER_BYTES + info + (channels === 1 ? PALETTE_BYTES : 0);
  const stride = strideOf(width, 8 * channels);
  const end = pixelsAt + stride * height;
  return { info, pixelsAt, stride, end, file: end + (icc?.length ?? 0) };
}

/** The file with all but its pixels. */
function blankFile(shape: Shape, { icc, density }: Metadata): Uint8Array {
  const { info, pixelsAt, end, file: length } = sizesOf(shape, icc);
  const file = new Uint8Array(length);
  const set = (at: number, ...values: number[]): void => {
    for (const [index, value] of values.entries()) dataView(file).setUint32(at + 4 * index, value, true);
  };
  file.set(latin1("BM"));
  set(AT.fileSize, length, 0, pixelsAt, info, shape.width, shape.height);
  file.set([1, 0, 8 * shape.channels, 0], AT.planes);
  set(AT.compression, shape.channels === 4 ? COMPRESSION.fields : COMPRESSION.none, end - pixelsAt);
  if (density) set(AT.density, perMeter(density.x), perMeter(density.y));
  if (shape.channels === 4) set(AT.masks, ...BYTE_MASKS, ALPHA_MASK);
  if (shape.channels === 1)
    set(pixelsAt - PALETTE_BYTES, ...Array.from({ length: 256 }, (_, level) => level * 0x010101));
  if (info === INFO_BYTES.v5) {
    file.set(latin1(icc ? "DEBM" : "BGRs"), AT.colorSpace);
    set(AT.intent, PERCEPTUAL_INTENT, icc ? end - FILE_HEADER_BYTES : 0, length - end);
    file.set(icc ?? [], end);
  }
  return file;
}

export const writer: Writer = {
  layout: ({ channels }) => ({ channels: channels === 2 ? 4 : channels, depth: 8 }),
  holds: () => ["icc", "density"],
  need: (shape, { metadata }) => ({
    heap: footprint(rowBytes(shape)),
    held: sizesOf(shape, metadata.icc).file,
    cpuMs: timeFor(shape, { sample: 4 }),
  }),

  async write(rows, { metadata }, job) {
    const { width, height, channels } = rows;
    const kernels = await job.kernels("raster");
    const { pixelsAt, stride, file: length } = sizesOf(rows, metadata.icc);
    const swapped = job.arena.alloc(rowBytes(rows));
    job.arena.hold(length);
    const file = blankFile(rows, metadata);
    // Reading RGB with the masks of BGR swaps red and blue.
    const masks = channels === 1 ? [0xff] : [...BYTE_MASKS, ALPHA_MASK].slice(0, channels);
    await eachRow(rows, job, (address, y) => {
      for (const [channel, mask] of masks.entries())
        kernels.extractField(swapped + channel, channels, address, channels, width, mask);
      file.set(view.u8(swapped, rowBytes(rows)), pixelsAt + (height - 1 - y) * stride);
    });
    return file;
  },
};
