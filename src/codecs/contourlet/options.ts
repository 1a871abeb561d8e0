import { choice, field, integer, list, type Values } from "../../options/fields.ts";

export const CONTOURLET = {
  directions: field(list(integer(0, 5), 1, 8), { help: "Directional depth at each scale, coarsest first." }),
  pyramid: field(choice(["9-7", "5-3", "burt"]), { help: "The pyramid's filters.", default: "9-7" }),
  ladder: field(choice(["pkva", "pkva8", "pkva6"]), { help: "The directional filter.", default: "pkva" }),
};

export type ContourletOptions = Values<typeof CONTOURLET>;
