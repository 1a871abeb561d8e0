import { hasText } from "../../core/bytes.ts";
import type { WrittenCodec } from "../../core/codec.ts";

export const bmp: WrittenCodec<"bmp"> = {
  name: "bmp",
  label: "BMP",
  mime: "image/bmp",
  extensions: ["bmp"],
  sniff: (head) => hasText(head, "BM"),
  options: {},
  traits: { lossless: "always" },
  reader: () => import("./reader.ts"),
  optimizer: () => import("./optimizer.ts"),
  writer: () => import("./writer.ts"),
};
