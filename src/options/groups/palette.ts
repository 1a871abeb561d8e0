// The options of formats that can store a palette.
import { decimal, field, integer, type Values } from "../fields.ts";

export const DEFAULT_DITHER = 1;

export const PALETTE = {
  colors: field(integer(2, 256), {
    help: "The most colours to use. A picture with more loses some.",
    default: "256 in a GIF, and all in a PNG",
  }),
  dither: field(decimal(0, 1), { help: "How strongly to mix colours where some were lost.", default: DEFAULT_DITHER }),
};

export type PaletteOptions = Values<typeof PALETTE>;
