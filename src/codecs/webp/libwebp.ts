// libwebp, from @jsquash/webp. Its decoder and its encoder each have a heap of their own.
import { compile } from "#wasm";
import { BlockwaveError } from "../../errors.ts";
import { type EmscriptenFactory, emscriptenStarter } from "../../memory/emscripten.ts";
import { ForeignHeap } from "../../memory/foreign.ts";
import type { Shape } from "../../types.ts";

const INITIAL_BYTES = 16 * 2 ** 20;
const MAX_SIDE = 16383;
/** libwebp holds whole frames, at up to 40 bytes a pixel, in a heap of at most 2 GiB. */
const MAX_PIXELS = 50_000_000;

interface Decoder {
  decode(file: Uint8Array): { data: Uint8ClampedArray } | null;
}

interface Encoder {
  encode(rgba: Uint8Array, width: number, height: number, settings: object): Uint8Array | null;
}

export const decoder = new ForeignHeap("libwebp's decoder", INITIAL_BYTES, async () => {
  const { default: glue } = await import("@jsquash/webp/codec/dec/webp_dec.js");
  return emscriptenStarter<Decoder>(glue as unknown as EmscriptenFactory, await compile("webp-decoder", "simd"));
});

export const encoder = new ForeignHeap("libwebp's encoder", INITIAL_BYTES, async () => {
  const { default: glue } = await import("@jsquash/webp/codec/enc/webp_enc_simd.js");
  return emscriptenStarter<Encoder>(glue as unknown as EmscriptenFactory, await compile("webp-encoder", "simd"));
});

export function requireWebpSize({ width, height }: Pick<Shape, "width" | "height">): void {
  if (Math.max(width, height) <= MAX_SIDE && width * height <= MAX_PIXELS) return;
  const limit = `${MAX_SIDE} pixels a side and ${MAX_PIXELS} in all`;
  throw new BlockwaveError(
    "too-large",
    `WebP is limited to ${limit}, not ${width} x ${height}. Use a smaller picture or another format.`,
  );
}
