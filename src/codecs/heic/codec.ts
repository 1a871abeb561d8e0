import type { Codec } from "../../core/codec.ts";
import { brandsOf, isAvif } from "../../heif/brands.ts";

export const heic: Codec<"heic"> = {
  name: "heic",
  label: "HEIC",
  mime: "image/heic",
  extensions: ["heic", "heif", "hif"],
  sniff: (head) =>
    !isAvif(brandsOf(head)) && brandsOf(head).some((brand) => /^(hei[cxms]|hev[cxms]|m[is]f1)$/.test(brand)),
  options: {},
  traits: {},
  reader: () => import("./reader.ts"),
  optimizer: () => import("../../heif/optimizer.ts"),
};
