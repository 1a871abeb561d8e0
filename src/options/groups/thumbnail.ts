// These mean what they mean in Cloudflare Images.
import * as v from "valibot";
import { invalidOption } from "../../errors.ts";
import type { Image, Source } from "../../types.ts";
import { checkOptions, show } from "../check.ts";
import type { Values } from "../fields.ts";
import { choice, codeOnly, custom, decimal, type Fields, field, flag, integer, numberFromText } from "../fields.ts";
import { insideOf, itemsOf, settingsOf, valuesOf } from "../grouped.ts";
import { fromText } from "../text.ts";
import { DECODE } from "./decode.ts";
import { border, color, gravity, LENGTH, type Length, trim } from "./geometry.ts";

const MAX_SIDE = 2 ** 31 - 1;
export const MAX_OVERLAYS = 16;

/** An unsharp mask. Differences under `threshold`, of 255, are left alone. */
export interface Sharpening {
  mode?: "box" | "gaussian";
  amount: number;
  sigma?: number;
  threshold?: number;
}

const amount = decimal(0, 10).schema;
const sharpen = custom<number | Sharpening>(
  v.union([
    amount,
    v.strictObject({ mode: v.optional(v.literal("box")), amount }),
    v.strictObject({
      mode: v.literal("gaussian"),
      amount,
      sigma: v.optional(decimal(0.01, 5).schema),
      threshold: v.optional(integer(0, 255).schema),
    }),
  ]),
  "a number from 0 to 10, or (mode=gaussian,amount=1,sigma=1.5,threshold=0) with a sigma of at most 5",
  (text) => valuesOf(text) ?? numberFromText(text),
);

/** Those that an overlay has too. */
const LOOK = {
  fit: field(choice(["scale-down", "contain", "cover", "crop", "aspect-crop", "pad", "squeeze", "scale-up"]), {
    help: "How the picture meets width and height.",
    default: "scale-down",
  }),
  gravity: field(gravity, { help: "What to keep when cropping.", default: "center", alias: "g" }),
  trim: field(trim, { help: "What to cut from each side first; border cuts off a plain one." }),
  flip: field(choice(["h", "v", "hv"], { vh: "hv" }), { help: "Mirror the picture." }),
  rotate: field(choice([0, 90, 180, 270]), { help: "Degrees to turn clockwise." }),
  background: field(color, {
    help: "The colour behind transparency and padding.",
    default: "white, or none round a transparent picture",
  }),
  border: field(border, { help: "A frame to add round the result." }),
  linear: field(flag, { help: "Resize in linear light, which keeps the brightness of fine detail.", default: false }),
  sharpen: field(
    { ...sharpen, control: decimal(0, 10).control },
    { help: "Sharpening; 1 suits a shrunk photo.", default: 0 },
  ),
  blur: field(decimal(0, 250), { help: "The blur radius, in pixels.", default: 0 }),
  brightness: field(decimal(0, 100), { help: "Multiplies brightness; 0 is ignored.", default: 1 }),
  contrast: field(decimal(0, 100), { help: "Multiplies contrast; 0 is ignored.", default: 1 }),
  gamma: field(decimal(0, 100), { help: "Below 1 darkens, above 1 lightens; 0 is ignored.", default: 1 }),
  saturation: field(decimal(0, 100), { help: "Multiplies saturation; 0 gives grey.", default: 1 }),
};

const length = custom<Length>(LENGTH, "whole pixels, a fraction below 1, or a percentage such as 50p", (text) =>
  numberFromText(text.toLowerCase()),
);
const offset = integer(-MAX_SIDE, MAX_SIDE);

/** The options of one item of `draw`, beside its picture. */
export const OVERLAY = {
  width: field(length, { help: "The width to fit.", alias: "w" }),
  height: field(length, { help: "The height to fit.", alias: "h" }),
  top: field(offset, { help: "Pixels from the top edge." }),
  right: field(offset, { help: "Pixels from the right edge." }),
  bottom: field(offset, { help: "Pixels from the bottom edge." }),
  left: field(offset, { help: "Pixels from the left edge." }),
  opacity: field(decimal(0, 1), { help: "From clear to opaque.", default: 1 }),
  repeat: field(
    custom<boolean | "x" | "y">(v.union([v.boolean(), v.picklist(["x", "y"])]), "true, false, x or y", (text) =>
      flag.fromText(text.toLowerCase()),
    ),
    { help: "Tile it both ways, or one.", default: false },
  ),
  composite: field(choice(["over"]), { help: "How it meets the picture.", default: "over" }),
  ...LOOK,
} satisfies Fields;

export type Overlay = Values<typeof OVERLAY> & { image: Source | Image | ImageData | ImageBitmap | VideoFrame };

export function checkOverlay(options: object): Values<typeof OVERLAY> {
  const checked = checkOptions(OVERLAY, options);
  for (const [near, far] of [
    ["left", "right"],
    ["top", "bottom"],
  ])
    if (near in checked && far in checked)
      throw invalidOption(`An overlay's ${near} and ${far} exclude each other. Give only one.`);
  return checked;
}

/**
 * Reads `(url=a.png,top=5)`, or a list of such groups in brackets. `url` names each picture, and so does `image`.
 * The rest of each is checked.
 */
export function overlaysFromText(text: string): (Values<typeof OVERLAY> & { url: string })[] {
  const inside = insideOf(text) ?? "";
  return (insideOf(inside) === undefined ? [text] : itemsOf(inside)).map((item) => {
    const { image, url = image, ...texts } = settingsOf(item) ?? {};
    if ("text" in texts)
      throw invalidOption("Blockwave lacks the Cloudflare option of draw with text. Draw an SVG instead.");
    if (!url)
      throw invalidOption(`draw must name each picture, as in (url=logo.png,bottom=5,right=5), not ${show(item)}.`);
    return { ...checkOverlay(fromText(OVERLAY, Object.entries(texts))), url };
  });
}

const draw = codeOnly(
  v.pipe(
    v.array(v.custom<Overlay>((item) => typeof item === "object" && item !== null && "image" in item)),
    v.maxLength(MAX_OVERLAYS),
  ),
  `a list of at most ${MAX_OVERLAYS} overlays, each with an image`,
);

export const THUMBNAIL = {
  width: field(integer(1, MAX_SIDE), { help: "The width to fit, in pixels.", alias: "w" }),
  height: field(integer(1, MAX_SIDE), { help: "The height to fit, in pixels.", alias: "h" }),
  dpr: field(decimal(0.01, 10), { help: "Multiplies the pixels of width, height, trim, border and draw.", default: 1 }),
  region: DECODE.region,
  ownLevels: field(flag, {
    help: "Start from the smallest of the file's own levels that is large enough, with no filter if it has the very size. It is faster, and a little less sharp.",
    default: false,
  }),
  ...LOOK,
  draw: field(draw, { help: "Watermarks and overlays, of which the last is on top." }),
};
