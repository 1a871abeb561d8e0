import { choice, decimal, field, flag, integer, type Values } from "../fields.ts";

export const DEFAULT_QUALITY = 85;
export const DEFAULT_EFFORT = 4;

export const ENCODE = {
  quality: field(integer(1, 100), { help: "Higher is better and larger.", default: DEFAULT_QUALITY, alias: "q" }),
  targetBytes: field(integer(1, 2 ** 31 - 1), { help: "The most bytes that the whole file may have." }),
  bpp: field(decimal(0.001, 128), { help: "The most bits a pixel that the whole file may have." }),
  targetScore: field(decimal(1, 100), {
    help: "The least SSIMULACRA 2 score of the smallest file: 70 is high quality, and at 90 no loss can be seen.",
  }),
  anim: field(flag, {
    help: "Keep every frame of an animation.",
    default: "on for gif, webp, y4m and dct3d, and for frames given as pixels",
  }),
  effort: field(integer(0, 9), {
    help: "0 is fastest, 9 smallest. A JPEG takes more by default for a small thumbnail or a targetScore.",
    default: DEFAULT_EFFORT,
  }),
  depth: field(choice([8, 16, "source"]), {
    help: "The bits a sample to write, where the format has them.",
    default: "source, or 8 for a thumbnail that is not lossless",
  }),
  density: field(decimal(1, 65535), { help: "The pixels an inch that the file states." }),
  metadata: field(choice(["none", "copyright", "keep"]), {
    help: "What to keep of EXIF, XMP, IPTC and the density.",
    default: "none",
  }),
};

export const LOSSLESS = field(flag, { help: "Keep every sample exactly.", default: false });

export type MetadataPolicy = Values<typeof ENCODE>["metadata"];
