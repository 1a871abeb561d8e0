// The images that an SVG holds as `data:` URLs: their types and sizes, and placeholders that make the SVG cheap to simplify.
import { dataView } from "../../core/bytes.ts";
import type { OpenInner } from "../../core/codec.ts";
import type { Job } from "../../core/job.ts";
import type { Size } from "../../core/turn.ts";
import { ignoreDamage } from "../../errors.ts";
import type { Format } from "../../types.ts";
import { decodePayload } from "./data-urls.ts";
import { addEmbeddedLoad, type Load, survey } from "./survey.ts";

const EMBEDDED = /(href\s*=\s*(["'])\s*data:)([^,"']*?)(;base64)?,(.*?)\2/gis;
const EMBEDDED_TYPES: Partial<Record<Format, string>> = {
  png: "image/png",
  jpeg: "image/jpeg",
  gif: "image/gif",
  svg: "image/svg+xml",
};
/** A JPEG's frame header of 20 bytes, for four components of 8 bits. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: it is matched against bytes
const CMYK_FRAME = /\xff[\xc0-\xc2]\0\x14\x08.{4}\x04/s;
const MAX_EMBEDDED = 1024;
/** A PNG that ends after its width and height, which is all that the renderer's parser reads. */
const PLACEHOLDER = { prefix: "89504e470d0a1a0a0000000d49484452", widthOffset: 16, heightOffset: 20, length: 24 };

export interface EmbeddedImages {
  /** The text with the true type on each image, since the renderer goes by that alone, and a type that it skips on other data. */
  rest: string;
  /** The same with a placeholder for each raster image. A simplified document repeats an image's data for every use. */
  skeleton: string;
  /** Of the raster images, which the renderer decodes whole. */
  pixelCount: number;
  load: Load;
}

function decodeBase64(payload: string): Uint8Array {
  const digits = payload.replace(/&#\w+;|[^\w+/]|_/g, "");
  return Uint8Array.fromBase64(digits.slice(0, digits.length & ~3));
}

function createPlaceholder({ width, height }: Size): string {
  const file = Uint8Array.fromHex(PLACEHOLDER.prefix.padEnd(2 * PLACEHOLDER.length, "0"));
  dataView(file).setUint32(PLACEHOLDER.widthOffset, width);
  dataView(file).setUint32(PLACEHOLDER.heightOffset, height);
  return `image/png;base64,${file.toBase64()}`;
}

/**
 * The pixels of a raster image in a simplified document. One that is no placeholder had a URL that only an XML parser
 * recognises, so this is where `allowedFormats` and `limits.pixels` reach it.
 */
export async function countPixels(file: Uint8Array, openInner: OpenInner): Promise<number> {
  if (file.length === PLACEHOLDER.length)
    return dataView(file).getUint32(PLACEHOLDER.widthOffset) * dataView(file).getUint32(PLACEHOLDER.heightOffset);
  const header = (await openInner(file, "image").catch(ignoreDamage))?.header;
  return header ? header.width * header.height : 0;
}

export async function inspectEmbeddedImages(
  text: string,
  outerLoad: Load,
  openInner: OpenInner,
  job: Job,
): Promise<EmbeddedImages> {
  let [rest, skeleton, end, imageCount, pixelCount, load] = ["", "", 0, 0, 0, outerLoad];
  for (const match of text.matchAll(EMBEDDED)) {
    if (++imageCount > MAX_EMBEDDED) break;
    const { 0: attribute, 1: start, 2: quote, 4: base64Marker = "", 5: payload, index } = match;
    const file = base64Marker
      ? decodeBase64(payload)
      : decodePayload(payload.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&quot;", '"'), false);
    const header = (await openInner(file, "image").catch(ignoreDamage))?.header;
    const mime = header && EMBEDDED_TYPES[header.format];
    if (!mime || (header.format === "jpeg" && CMYK_FRAME.test(new TextDecoder("latin1").decode(file)))) {
      const message =
        "This SVG holds a picture that is damaged, is CMYK or is no PNG, JPEG, GIF or SVG, which was left out.";
      job.warn("svg-content-skipped", message, { feature: "image" });
    } else if (header.format === "svg") load = addEmbeddedLoad(load, survey(new TextDecoder().decode(file)));
    else pixelCount += header.width * header.height;
    const before = text.slice(end, index) + start;
    const data = `${mime ?? "application/octet-stream"}${base64Marker},${payload}`;
    rest += before + data + quote;
    skeleton += before + (mime && header.format !== "svg" ? createPlaceholder(header) : data) + quote;
    end = index + attribute.length;
  }
  return { rest: rest + text.slice(end), skeleton: skeleton + text.slice(end), pixelCount, load };
}
