// Writes binary PGM and PPM, and PAM for pictures with alpha.

import { footprint, view } from "../../backends/wasm/heap.ts";
import { latin1 } from "../../core/bytes.ts";
import type { Writer } from "../../core/codec.ts";
import { eachRow, hasAlpha, rasterBytes, rowBytes } from "../../core/rows.ts";
import { timeFor } from "../../memory/need.ts";
import type { Shape } from "../../types.ts";
import type { PnmOptions } from "./options.ts";

const TUPLE_TYPES = ["GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"];
const MAX_HEADER_BYTES = 128;

function headerOf({ width, height, channels, depth }: Shape, isPam: boolean): string {
  const peak = 2 ** depth - 1;
  if (!isPam) return `P${channels === 1 ? 5 : 6}\n${width} ${height}\n${peak}\n`;
  return `P7\nWIDTH ${width}\nHEIGHT ${height}\nDEPTH ${channels}\nMAXVAL ${peak}\nTUPLTYPE ${TUPLE_TYPES[channels - 1]}\nENDHDR\n`;
}

export const writer: Writer<PnmOptions> = {
  layout: ({ channels, depth }, { pnmType }) => ({
    channels: pnmType === "pgm" ? 1 : pnmType === "ppm" ? 3 : channels,
    depth,
  }),
  holds: () => [],
  need: (shape) => ({
    heap: footprint(rowBytes(shape)),
    held: MAX_HEADER_BYTES + rasterBytes(shape),
    cpuMs: timeFor(shape, { sample: 2 }),
  }),

  async write(rows, { pnmType }, job) {
    const kernels = await job.kernels("raster");
    const header = latin1(headerOf(rows, pnmType === "pam" || hasAlpha(rows)));
    const stride = rowBytes(rows);
    const swapped = job.arena.alloc(stride);
    job.arena.hold(header.length + rasterBytes(rows));
    const file = new Uint8Array(header.length + rasterBytes(rows));
    file.set(header);
    await eachRow(rows, job, (address, y) => {
      if (rows.depth > 8) kernels.swapBytes(swapped, address, stride / 2);
      file.set(view.u8(rows.depth > 8 ? swapped : address, stride), header.length + y * stride);
    });
    return file;
  },
};
