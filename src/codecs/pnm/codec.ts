import type { WrittenCodec } from "../../core/codec.ts";
import { PNM } from "./options.ts";
import { hasSignature } from "./signature.ts";

export const pnm: WrittenCodec<"pnm", typeof PNM> = {
  name: "pnm",
  label: "PNM",
  mime: "image/x-portable-anymap",
  extensions: ["pnm", "pgm", "ppm", "pam"],
  sniff: hasSignature,
  options: PNM,
  traits: { lossless: "always", keepsSamples: true },
  reader: () => import("./reader.ts"),
  optimizer: () => import("./optimizer.ts"),
  writer: () => import("./writer.ts"),
};
