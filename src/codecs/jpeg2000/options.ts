import * as v from "valibot";
import { choice, custom, field, flag, integer, numberFromText, type Values } from "../../options/fields.ts";

const ORDERS = ["LRCP", "RLCP", "RPCL", "PCRL", "CPRL"] as const;
type Order = (typeof ORDERS)[number];
const SMALL_ORDERS = ORDERS.map((order) => order.toLowerCase() as Lowercase<Order>);

const progression = {
  ...choice<Order | Lowercase<Order>>(ORDERS, Object.fromEntries(ORDERS.map((order) => [order.toLowerCase(), order]))),
  schema: v.picklist([...ORDERS, ...SMALL_ORDERS]),
};

const side = v.picklist(Array.from({ length: 13 }, (_, index) => 8 << index));
const precinct = custom<number | number[]>(
  v.union([side, v.pipe(v.array(side), v.minLength(1), v.maxLength(33))]),
  "a power of two from 8 to 32768, or a list of them",
  (text) => (text.includes("-") ? text.split("-").map(numberFromText) : numberFromText(text)),
);

export const JPEG2000 = {
  layout: field(choice(["plain", "zoom"]), {
    help: "With zoom, a file for deep zoom over byte ranges, which keeps its profile and density. The other options override its parts.",
    default: "plain",
  }),
  levels: field(integer(0, 32), { help: "Wavelet levels.", default: 5 }),
  tile: field(integer(16, 65536), { help: "The side of a tile, in pixels.", default: "one tile" }),
  layers: field(integer(1, 64), { help: "Quality layers.", default: 1 }),
  progression: field(progression, { help: "The order of the packets.", default: "RPCL, or LRCP with layers" }),
  precinct: field(precinct, {
    help: "The side of a precinct. A list goes from the finest resolution down, and its last holds for the rest.",
    default: "as large as can be",
  }),
  codeBlock: field(choice([4, 8, 16, 32, 64]), {
    help: "The side of a code-block, at most half a precinct's.",
    default: 64,
  }),
  tileParts: field(flag, {
    help: "Start a tile-part at each resolution, or at each layer in LRCP and each component in CPRL.",
    default: false,
  }),
  index: field(flag, { help: "List the lengths of tile-parts and packets (TLM and PLT).", default: false }),
  container: field(flag, { help: "Wrap the codestream in boxes.", default: true }),
};

export type Jpeg2000Options = Values<typeof JPEG2000>;
