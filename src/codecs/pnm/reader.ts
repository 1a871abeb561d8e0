// Reads PBM, PGM, PPM and PAM, as text or binary.

import { footprint, view } from "../../backends/wasm/heap.ts";
import type { Open } from "../../core/codec.ts";
import { rowBytes, rowsFrom, stripBytes } from "../../core/rows.ts";
import { timeFor } from "../../memory/need.ts";
import type { Shape } from "../../types.ts";
import { LABEL, readHeader } from "./header.ts";
import { TextSamples } from "./text.ts";

export const open: Open = async (input, job) => {
  const pnm = await readHeader(input);
  const { width, height, channels, peak, isBitmap, isText } = pnm;
  // A largest value that is not 2^n - 1 is scaled to 8 or 16 bits.
  const isExact = Number.isInteger(Math.log2(peak + 1));
  const shape: Shape = { width, height, channels, depth: isExact ? Math.log2(peak + 1) : peak > 255 ? 16 : 8 };
  const count = width * channels;
  return {
    header: { ...shape, format: "pnm", frames: 1, metadata: {} },
    need: () => ({
      heap: footprint(stripBytes(shape)) + footprint(2 * count),
      held: 4 * count + 2 * rowBytes(shape),
      cpuMs: timeFor(shape, { sample: isText ? 60 : 3, row: 1000 }),
    }),
    async rows({ partial }) {
      const kernels = await job.kernels("raster");
      const packed = job.arena.alloc(isBitmap ? Math.ceil(width / 8) : 0);
      const text = new TextSamples(input, pnm);
      const typed = new Uint16Array(isText ? count : 0);

      async function readText(target: number): Promise<boolean> {
        if (!(await text.fill(typed))) return false;
        (peak > 255 ? view.u16 : view.u8)(target, count).set(isBitmap ? typed.map((bit) => 1 - bit) : typed);
        return true;
      }

      async function readBinary(target: number): Promise<boolean> {
        const length = isBitmap ? Math.ceil(width / 8) : rowBytes(shape);
        const bytes = await input.read(length);
        if (bytes.length < length) return false;
        view.u8(isBitmap ? packed : target, length).set(isBitmap ? bytes.map((bits) => ~bits) : bytes);
        if (isBitmap) kernels.unpackBits(target, packed, width, 1);
        if (peak > 255) kernels.swapBytes(target, target, count);
        return true;
      }

      return rowsFrom(shape, job, async (target) => {
        if (!(await (isText ? readText : readBinary)(target))) {
          job.missingPixels(LABEL, partial);
          view.u8(target, rowBytes(shape)).fill(0);
        }
        if (peak !== 255 && peak !== 65535) kernels.rescaleSamples(target, count, peak, shape.depth);
      });
    },
  };
};
