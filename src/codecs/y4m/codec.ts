import { hasText } from "../../core/bytes.ts";
import type { WrittenCodec } from "../../core/codec.ts";
import { CHROMA } from "../../options/groups/chroma.ts";

export const y4m: WrittenCodec<"y4m", typeof CHROMA> = {
  name: "y4m",
  label: "Y4M",
  mime: "video/x-yuv4mpeg",
  extensions: ["y4m"],
  sniff: (head) => hasText(head, "YUV4MPEG2"),
  options: CHROMA,
  traits: { animates: "byDefault", ignoresQuality: true, isVideo: true, spools: true },
  reader: () => import("./reader.ts"),
  optimizer: () => import("./optimizer.ts"),
  writer: () => import("./writer.ts"),
};
