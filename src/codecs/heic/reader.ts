// Reads HEIC. Phones store a photo as a grid of small tiles, so the decoder's heap stays small whatever its size.

import { heifOpener } from "../../heif/reader.ts";
import { SNAPSHOT_BYTES } from "../../memory/heap-snapshot.ts";
import { decodeFile, libheif } from "./libheif.ts";

/** The configuration's bytes up to its chroma format, which its depth follows. */
const PROFILE_BYTES = 16;
const LIBRARY_BYTES = 4 * 2 ** 20;
/** For a pixel of 8 bits: libde265's picture and its blocks, libheif's copy, and the steps to RGB. */
const HEAP_BYTES_PER_PIXEL = 18;
const NS_PER_PIXEL = 70;

export const open = heifOpener({
  format: "heic",
  label: "HEIC",
  itemType: "hvc1",
  configurationType: "hvcC",

  samplesOf(configuration) {
    const [chromaFormat, extraBits] = configuration.bytes(PROFILE_BYTES + 2).subarray(PROFILE_BYTES);
    return { depth: 8 + (extraBits & 7), isGrey: (chromaFormat & 3) === 0 };
  },

  need({ width, height }, { depth }, bytes) {
    const samples = width * height * Math.ceil(depth / 8);
    return {
      ...libheif.need(LIBRARY_BYTES + 4 * bytes + samples * HEAP_BYTES_PER_PIXEL),
      held: SNAPSHOT_BYTES,
      cpuMs: 1 + (samples * NS_PER_PIXEL) / 1e6,
    };
  },

  decode: async (file, samples, job, take) =>
    (await libheif.attempt(job, (heif) => decodeFile(heif, file, samples, take))) ?? false,
});
