import { hasText } from "../../core/bytes.ts";
import type { WrittenCodec } from "../../core/codec.ts";

export const webp: WrittenCodec<"webp"> = {
  name: "webp",
  label: "WebP",
  mime: "image/webp",
  extensions: ["webp"],
  sniff: (head) => hasText(head, "RIFF") && hasText(head, "WEBP", 8),
  options: {},
  traits: { lossless: "optional", isForBrowsers: true, animates: "byDefault", isDecodeLossless: true },
  reader: () => import("./reader.ts"),
  optimizer: () => import("./optimizer.ts"),
  writer: () => import("./writer.ts"),
};
