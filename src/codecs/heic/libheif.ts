// libheif with libde265, from libheif-js, through its C interface.
import { dataView } from "../../core/bytes.ts";
import { libraryOf } from "../../core/optional.ts";
import type { DecodedTile, Samples } from "../../heif/picture.ts";
import { createResettingStarter, type EmscriptenFactory } from "../../memory/emscripten.ts";
import { ForeignHeap } from "../../memory/foreign.ts";

const INITIAL_BYTES = 17 * 2 ** 20;
const COLOR_SPACE = { rgb: 1, asCoded: 99 };
const CHROMA = { rgb: 10, deepRgb: 14, asCoded: 99 };
const CHANNEL = { luma: 0, interleaved: 10 };
/** A function that returns an error writes it to its first argument. After that come the places of two results. */
const SCRATCH = { error: 0, result: 12, stride: 16, bytes: 20 };

type Functions =
  | "_malloc"
  | "_free"
  | `_heif_context_${"alloc" | "free" | "read_from_memory_without_copy" | "get_primary_image_handle"}`
  | "_heif_decode_image"
  | `_heif_image_${"get_plane_readonly" | "get_width" | "get_height" | "get_bits_per_pixel_range" | "release" | "handle_release"}`;
export type Libheif = Record<Functions, (...values: number[]) => number> & { HEAPU8: Uint8Array };

export const libheif = new ForeignHeap("heic", INITIAL_BYTES, async () => {
  const library = libraryOf("heic");
  return createResettingStarter<Libheif>((await library.decoderCode()) as EmscriptenFactory, await library.decoder());
});

/** Lends `take` a file's picture, as RGB or as luma alone. It throws if that fails, which drops the instance with all that is left in it. */
export function decodeFile(
  heif: Libheif,
  file: Uint8Array,
  { depth, isGrey }: Samples,
  take: (tile: DecodedTile) => void,
): true {
  const scratch = heif._malloc(SCRATCH.bytes + file.length);
  const wordAt = (offset: number): number => dataView(heif.HEAPU8).getUint32(scratch + offset, true);
  const checked = (): number => {
    if (wordAt(SCRATCH.error) !== 0) throw new Error(`libheif's error ${wordAt(SCRATCH.error)}`);
    return wordAt(SCRATCH.result);
  };
  if (scratch === 0) throw new Error("libheif has no memory");
  heif.HEAPU8.set(file, scratch + SCRATCH.bytes);
  const context = heif._heif_context_alloc();
  heif._heif_context_read_from_memory_without_copy(scratch, context, scratch + SCRATCH.bytes, file.length, 0);
  checked();
  heif._heif_context_get_primary_image_handle(scratch, context, scratch + SCRATCH.result);
  const handle = checked();
  const [space, chroma] = isGrey
    ? [COLOR_SPACE.asCoded, CHROMA.asCoded]
    : [COLOR_SPACE.rgb, depth > 8 ? CHROMA.deepRgb : CHROMA.rgb];
  heif._heif_decode_image(scratch, handle, scratch + SCRATCH.result, space, chroma, 0);
  const image = checked();

  const channel = isGrey ? CHANNEL.luma : CHANNEL.interleaved;
  const plane = heif._heif_image_get_plane_readonly(image, channel, scratch + SCRATCH.stride);
  if (plane === 0 || heif._heif_image_get_bits_per_pixel_range(image, channel) !== depth)
    throw new Error("libheif gave other samples");
  const [width, height] = [heif._heif_image_get_width(image, channel), heif._heif_image_get_height(image, channel)];
  take({
    width,
    height,
    channels: isGrey ? 1 : 3,
    depth,
    data: heif.HEAPU8.subarray(plane),
    stride: wordAt(SCRATCH.stride),
  });
  heif._heif_image_release(image);
  heif._heif_image_handle_release(handle);
  heif._heif_context_free(context);
  heif._free(scratch);
  return true;
}
