// Reads AVIF. One coded picture cannot be split, so its size decides the memory.

import { bytesOf } from "../../backends/wasm/heap.ts";
import type { Size } from "../../core/turn.ts";
import { unsupported } from "../../errors.ts";
import { heifOpener } from "../../heif/reader.ts";
import { SNAPSHOT_BYTES } from "../../memory/heap-snapshot.ts";
import type { Need } from "../../memory/need.ts";
import { decoder, LABEL } from "./libavif.ts";

/** In the third byte of the configuration. */
const FLAG = { highDepth: 0x40, twelveBits: 0x20, grey: 0x10 };
const LIBRARY_BYTES = 8 * 2 ** 20;
/** For a pixel of 8 bits: libaom's frames and blocks, and libavif's RGBA. Deeper ones take about twice as much. */
const HEAP_BYTES_PER_PIXEL = 16;
const NS_PER_PIXEL = 200;

export function decodingNeed({ width, height }: Size, depth: number, fileBytes: number): Need {
  const samples = width * height * Math.ceil(depth / 8);
  return {
    ...decoder.need(LIBRARY_BYTES + 2 * fileBytes + samples * HEAP_BYTES_PER_PIXEL),
    held: 4 * samples + SNAPSHOT_BYTES,
    cpuMs: 1 + (samples * NS_PER_PIXEL) / 1e6,
  };
}

/** How many alpha samples `isOpaque` checks, at most. */
const ALPHA_SAMPLE_COUNT = 4096;

function isOpaque(rgba: ArrayLike<number>, depth: number): boolean {
  const step = 4 * Math.ceil(rgba.length / 4 / ALPHA_SAMPLE_COUNT);
  for (let index = 3; index < rgba.length; index += step) if (rgba[index] !== 2 ** depth - 1) return false;
  return true;
}

export const open = heifOpener({
  format: "avif",
  label: LABEL,
  itemType: "av01",
  configurationType: "av1C",

  samplesOf(configuration) {
    const [, , flags] = configuration.bytes(3);
    return {
      depth: flags & FLAG.highDepth ? (flags & FLAG.twelveBits ? 12 : 10) : 8,
      isGrey: (flags & FLAG.grey) !== 0,
    };
  },

  need: (size, { depth }, bytes) => decodingNeed(size, depth, bytes),

  async decode(file, { depth }, job, take) {
    const image = await decoder.attempt(job, (library) => library.decode(file, depth));
    if (!image) return false;
    const { width, height } = image;
    try {
      // The library ignores a failed conversion to RGB, and returns its buffer unwritten. A converted tile is opaque.
      if (!isOpaque(image.data, depth))
        throw unsupported(
          LABEL,
          "matrix coefficients that libavif cannot convert to RGB, such as constant luminance or ICtCp",
        );
      take({ width, height, channels: 4, depth, data: bytesOf(image.data), stride: 4 * width * Math.ceil(depth / 8) });
    } finally {
      // embind's method callers keep their last arguments, and each reset of the heap adds callers.
      image.data.buffer.transfer(0);
    }
    return true;
  },
});
