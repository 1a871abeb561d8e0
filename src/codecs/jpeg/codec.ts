import { hasText } from "../../core/bytes.ts";
import type { WrittenCodec } from "../../core/codec.ts";
import { JPEG } from "./options.ts";

export const jpeg: WrittenCodec<"jpeg", typeof JPEG> = {
  name: "jpeg",
  label: "JPEG",
  mime: "image/jpeg",
  extensions: ["jpg", "jpeg"],
  aliases: ["jpg"],
  sniff: (head) => hasText(head, "\xff\xd8"),
  options: JPEG,
  traits: { isForBrowsers: true },
  reader: () => import("./reader.ts"),
  optimizer: () => import("./optimize/index.ts"),
  writer: () => import("./writer.ts"),
};
