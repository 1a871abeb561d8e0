import { BWV_MIME, bwvMethodOf } from "../../bwv/signature.ts";
import type { WrittenCodec } from "../../core/codec.ts";
import { FRACTAL } from "./options.ts";

export const fractal: WrittenCodec<"fractal", typeof FRACTAL> = {
  name: "fractal",
  label: "fractal",
  mime: BWV_MIME,
  extensions: ["bwv"],
  sniff: (head) => bwvMethodOf(head) === 2,
  options: FRACTAL,
  traits: { rateSelectsCoder: true },
  reader: () => import("./reader.ts"),
  optimizer: () => import("../../bwv/optimizer.ts"),
  writer: () => import("./writer.ts"),
};
