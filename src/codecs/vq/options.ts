import { choice, field, flag, integer, type Values } from "../../options/fields.ts";
import { READ } from "../../options/groups/decode.ts";

export const VQ = {
  blockSize: field(choice([2, 4, 8]), {
    help: "The side of a block, in pixels.",
    default: "4, or 8 at low rates",
  }),
  codewords: field(integer(2, 4096), {
    help: "The size of the codebook. With no quality or size, this selects the plain quantiser.",
  }),
  blockMeans: field(flag, {
    help: "Send each block's mean apart from its shape.",
    default: "on, except in the plain quantiser",
  }),
  codebook: READ.codebook,
};

export type VqOptions = Values<typeof VQ>;
