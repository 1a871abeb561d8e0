import type { WrittenCodec } from "../../core/codec.ts";
import { libraryOf } from "../../core/optional.ts";
import { brandsOf, isAvif } from "../../heif/brands.ts";

export const avif: WrittenCodec<"avif"> = {
  name: "avif",
  label: "AVIF",
  mime: "image/avif",
  extensions: ["avif"],
  sniff: (head) => isAvif(brandsOf(head)),
  options: {},
  traits: { lossless: "optional", isForBrowsers: true },
  reader: () => import("./reader.ts"),
  optimizer: () => import("../../heif/optimizer.ts"),
  writer: async () => {
    libraryOf("avif");
    return import("./writer.ts");
  },
};
