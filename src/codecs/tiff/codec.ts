import { hasText } from "../../core/bytes.ts";
import type { Codec } from "../../core/codec.ts";

export const tiff: Codec<"tiff"> = {
  name: "tiff",
  label: "TIFF",
  mime: "image/tiff",
  extensions: ["tif", "tiff"],
  sniff: (head) => ["II*\0", "MM\0*", "II+\0", "MM\0+"].some((signature) => hasText(head, signature)),
  options: {},
  traits: { readsRanges: true },
  reader: () => import("./reader.ts"),
  optimizer: () => import("./optimizer.ts"),
};
