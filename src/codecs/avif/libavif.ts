// libavif with libaom, from @jsquash/avif. Its decoder and its encoder each have a heap of their own.
import { libraryOf } from "../../core/optional.ts";
import { createResettingStarter, type EmscriptenFactory, emscriptenStarter } from "../../memory/emscripten.ts";
import { ForeignHeap } from "../../memory/foreign.ts";

export const LABEL = "AVIF";
const INITIAL_BYTES = 16 * 2 ** 20;

interface Decoder {
  /** RGBA. */
  decode(
    file: Uint8Array,
    depth: number,
  ): { width: number; height: number; data: Uint8ClampedArray<ArrayBuffer> | Uint16Array<ArrayBuffer> } | null;
}

interface Encoder {
  encode(rgba: Uint8Array, width: number, height: number, settings: object): Uint8Array | null;
}

export const decoder = new ForeignHeap("libavif's decoder", INITIAL_BYTES, async () => {
  const library = libraryOf("avif");
  return createResettingStarter<Decoder>((await library.decoderCode()) as EmscriptenFactory, await library.decoder());
});

export const encoder = new ForeignHeap("libavif's encoder", INITIAL_BYTES, async () => {
  const library = libraryOf("avif");
  return emscriptenStarter<Encoder>((await library.encoderCode()) as EmscriptenFactory, await library.encoder());
});
