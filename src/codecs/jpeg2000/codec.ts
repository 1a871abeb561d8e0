import { hasText } from "../../core/bytes.ts";
import type { WrittenCodec } from "../../core/codec.ts";
import { BARE_MIME } from "./mime.ts";
import { JPEG2000 } from "./options.ts";

export const jpeg2000: WrittenCodec<"jpeg2000", typeof JPEG2000> = {
  name: "jpeg2000",
  label: "JPEG 2000",
  mime: "image/jp2",
  extensions: ["jp2"],
  bareMime: BARE_MIME.jpeg2000,
  bareExtensions: ["j2k", "j2c"],
  aliases: ["jp2"],
  sniff: (head) => hasText(head, "\xff\x4f\xff\x51") || hasText(head, "jP  ", 4),
  options: JPEG2000,
  traits: { lossless: "optional", readsRanges: true, spools: true, isDecodeLossless: true },
  reader: () => import("./reader.ts"),
  optimizer: () => import("./optimizer.ts"),
  writer: () => import("./writer.ts"),
};

/** The first bytes are the same for both, and the reader tells them apart. */
export const htj2k: WrittenCodec<"htj2k", typeof JPEG2000> = {
  ...jpeg2000,
  name: "htj2k",
  label: "HTJ2K",
  mime: "image/jph",
  extensions: ["jph"],
  bareMime: BARE_MIME.htj2k,
  bareExtensions: ["jhc"],
  aliases: ["jph"],
};
