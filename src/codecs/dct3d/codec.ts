import { BWV_MIME, bwvMethodOf } from "../../bwv/signature.ts";
import type { WrittenCodec } from "../../core/codec.ts";
import { CHROMA } from "../../options/groups/chroma.ts";

export const dct3d: WrittenCodec<"dct3d", typeof CHROMA> = {
  name: "dct3d",
  label: "3D DCT",
  mime: BWV_MIME,
  extensions: ["bwv"],
  sniff: (head) => bwvMethodOf(head) === 4,
  options: CHROMA,
  traits: { animates: "byDefault", isVideo: true, sizesClips: true, spools: true },
  reader: () => import("./reader.ts"),
  writer: () => import("./writer.ts"),
  optimizer: () => import("../../bwv/optimizer.ts"),
};
