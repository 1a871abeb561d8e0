import * as v from "valibot";
import type { Rect } from "../../types.ts";
import { choice, custom, decimal, field, fileContent, flag, integer, numberFromText } from "../fields.ts";
import { valuesOf } from "../grouped.ts";

const offset = v.pipe(v.number(), v.integer(), v.minValue(0));
const side = v.pipe(v.number(), v.integer(), v.minValue(1));

const region = custom<Rect | number[]>(
  v.union([v.object({ x: offset, y: offset, width: side, height: side }), v.strictTuple([offset, offset, side, side])]),
  "x, y, width and height in whole pixels (x-y-w-h in text)",
  (text) => valuesOf(text) ?? text.split("-").map(numberFromText),
);

const window = custom<number[]>(
  v.strictTuple([v.pipe(v.number(), v.finite()), v.pipe(v.number(), v.finite(), v.minValue(1))]),
  "a center and a width of at least 1 (40-400 or -600-1500 in text)",
  (text) => text.split(/(?<=\d)[-,;]/).map(numberFromText),
);

/** Options of every call that reads a file. */
export const READ = {
  partial: field(flag, { help: "Take the pixels that a cut-off file has.", default: false }),
  page: field(integer(0, 2 ** 31 - 1), { help: "The frame or page to take, from 0." }),
  autoOrient: field(flag, { help: "Turn the picture upright.", default: true }),
  window: field(window, { help: "The range of deep or signed samples to spread over 8 bits, as in DICOM." }),
  colorSpace: field(choice(["srgb", "source"]), { help: "Convert to sRGB, or keep the samples and their profile." }),
  codebook: field(fileContent, { help: "A shared codebook, which the file names by its hash." }),
};

export const DECODE = {
  scale: field(decimal(1 / 65536, 16), { help: "The size to decode at, such as 1/2.", default: 1 }),
  region: field(region, { help: "The part to decode, in pixels of the upright picture at full size." }),
  depth: field(choice([8, 16, "source"]), { help: "Bits a sample.", default: 8 }),
  raw: field(flag, { help: "Keep the stored orientation, colours and depth.", default: false }),
};
