import type { Codec } from "../../core/codec.ts";
import { PROLOG } from "./document.ts";

export const svg: Codec<"svg"> = {
  name: "svg",
  label: "SVG",
  mime: "image/svg+xml",
  extensions: ["svg"],
  sniff: (head) => PROLOG.test(String.fromCharCode(...head)),
  options: {},
  traits: { isVector: true },
  reader: () => import("./reader.ts"),
  optimizer: () => import("./optimizer.ts"),
};
