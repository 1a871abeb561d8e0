import { BWV_MIME, bwvMethodOf } from "../../bwv/signature.ts";
import type { WrittenCodec } from "../../core/codec.ts";
import { CONTOURLET } from "./options.ts";

export const contourlet: WrittenCodec<"contourlet", typeof CONTOURLET> = {
  name: "contourlet",
  label: "contourlet",
  mime: BWV_MIME,
  extensions: ["bwv"],
  sniff: (head) => bwvMethodOf(head) === 3,
  options: CONTOURLET,
  traits: {},
  reader: () => import("./reader.ts"),
  optimizer: () => import("../../bwv/optimizer.ts"),
  writer: () => import("./writer.ts"),
};
