import { hasText } from "../../core/bytes.ts";
import type { WrittenCodec } from "../../core/codec.ts";
import { PALETTE } from "../../options/groups/palette.ts";

export const png: WrittenCodec<"png", typeof PALETTE> = {
  name: "png",
  label: "PNG",
  mime: "image/png",
  extensions: ["png"],
  sniff: (head) => hasText(head, "\x89PNG"),
  options: PALETTE,
  traits: { lossless: "always", keepsSamples: true, isForBrowsers: true, animates: "onRequest" },
  reader: () => import("./reader.ts"),
  optimizer: () => import("./optimize/index.ts"),
  writer: () => import("./writer.ts"),
};
