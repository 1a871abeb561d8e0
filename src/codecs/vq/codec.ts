import { BWV_MIME, bwvMethodOf } from "../../bwv/signature.ts";
import type { WrittenCodec } from "../../core/codec.ts";
import { VQ } from "./options.ts";

export const vq: WrittenCodec<"vq", typeof VQ> = {
  name: "vq",
  label: "VQ",
  mime: BWV_MIME,
  extensions: ["bwv"],
  sniff: (head) => bwvMethodOf(head) === 1,
  options: VQ,
  traits: { rateSelectsCoder: true },
  reader: () => import("./reader.ts"),
  optimizer: () => import("../../bwv/optimizer.ts"),
  writer: () => import("./writer.ts"),
};
