import { hasText } from "../../core/bytes.ts";
import type { WrittenCodec } from "../../core/codec.ts";
import { PALETTE } from "../../options/groups/palette.ts";

export const gif: WrittenCodec<"gif", typeof PALETTE> = {
  name: "gif",
  label: "GIF",
  mime: "image/gif",
  extensions: ["gif"],
  sniff: (head) => hasText(head, "GIF8"),
  options: PALETTE,
  traits: { isForBrowsers: true, animates: "byDefault", ignoresQuality: true },
  reader: () => import("./reader.ts"),
  optimizer: () => import("./optimizer.ts"),
  writer: () => import("./writer.ts"),
};
