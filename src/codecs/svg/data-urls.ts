// Finds the URLs in an SVG's attributes and style sheets, and strips the images that `data:` URLs hold.
import { concat, hasText } from "../../core/bytes.ts";
import type { StripOptions } from "../../core/codec.ts";
import { BlockwaveError, corrupt } from "../../errors.ts";
import { LABEL } from "./document.ts";

export type DataUrlReplacer = (url: string) => Promise<string>;

const DATA_URL_HEADER = /^\s*data:([^,]*),/i;
/** WOFF, WOFF2, OpenType, TrueType and collections. */
const FONT_SIGNATURE = /^(774f4646|774f4632|4f54544f|00010000|74727565|74746366)$/;
const EOT_MAGIC = { text: "LP", offset: 34 };
const MAX_FRAGMENT_LENGTH = 256;
/**
 * A comment, a string, an unquoted argument of `url()`, or a bare base64 URL, as in an animation's
 * `values`. An unclosed token runs to the end, so the time is linear.
 */
const CSS_TOKEN =
  /\/\*.*?(?:\*\/|$)|"(?<double>[^"\\]*(?:\\.[^"\\]*)*)"?|'(?<single>[^'\\]*(?:\\.[^'\\]*)*)'?|(?<=url\(\s{0,64})(?<bare>[^\s"')][^)]*)|(?<base64>data:[^,]{0,128};base64,[\w+/=\s]*)/gis;

export function decodePayload(payload: string, isBase64: boolean): Uint8Array {
  const parts = payload.split(/%([\da-f]{2})/i);
  const bytes = concat(
    parts.map((part, index) => (index % 2 === 1 ? Uint8Array.fromHex(part) : new TextEncoder().encode(part))),
  );
  if (!isBase64) return bytes;
  try {
    return Uint8Array.fromBase64(new TextDecoder().decode(bytes));
  } catch {
    throw corrupt(LABEL, "a data: URL has invalid base64");
  }
}

const isFont = (file: Uint8Array): boolean =>
  FONT_SIGNATURE.test(file.subarray(0, 4).toHex()) || hasText(file, EOT_MAGIC.text, EOT_MAGIC.offset);

/**
 * `url` with its image or its style sheet stripped. Fonts and other URLs are returned unchanged, and any other data is an
 * error. `replaceUrl` handles the URLs in a style sheet.
 */
export async function stripDataUrl(
  url: string,
  stripEmbedded: StripOptions["stripEmbedded"],
  replaceUrl: DataUrlReplacer,
): Promise<string> {
  const [header, parameters] = DATA_URL_HEADER.exec(url) ?? [];
  if (header === undefined) return url;
  const [mime, isBase64] = [parameters.split(";")[0], /;\s*base64\s*$/i.test(parameters)];
  const fragment = /#[\w.:-]*$/.exec(url.slice(-MAX_FRAGMENT_LENGTH))?.[0] ?? "";
  const file = decodePayload(url.slice(header.length, url.length - fragment.length), isBase64);
  if (file.length === 0 || isFont(file)) return url;
  const explainFailure = (cause: unknown): never => {
    if (!(cause instanceof BlockwaveError)) throw cause;
    const message = `A data: URL of this SVG cannot be stripped, so only metadata: keep accepts it. ${cause.message}`;
    throw new BlockwaveError(cause.code, message, { cause, data: cause.data });
  };
  const stripped =
    mime === "text/css"
      ? new TextEncoder().encode(await stripCss(new TextDecoder().decode(file), replaceUrl))
      : await stripEmbedded(file).catch(explainFailure);
  if (isBase64 || !(mime === "text/css" || hasText(stripped, "<")))
    return `data:${mime};base64,${stripped.toBase64()}${fragment}`;
  // Text is shorter than base64. A quote, a bracket or a space is escaped unless the URL had one, and so allows it.
  const unsafe = [..."%#\\\t\r\n", ...[..."\"'() "].filter((character) => !url.includes(character))];
  const text = unsafe.reduce(
    (partial, character) => partial.replaceAll(character, `%${Uint8Array.of(character.charCodeAt(0)).toHex()}`),
    new TextDecoder().decode(stripped),
  );
  return `data:${mime},${text}${fragment}`;
}

/** `css` without its comments, and with each URL replaced. */
export async function stripCss(css: string, replaceUrl: DataUrlReplacer): Promise<string> {
  if (!/\/\*|url\(|data:|@import/i.test(css)) return css;
  let [output, end] = ["", 0];
  for (const { 0: token, index, groups = {} } of css.matchAll(CSS_TOKEN)) {
    output += css.slice(end, index);
    end = index + token.length;
    const rawUrl = Object.values(groups).find((value) => value !== undefined);
    if (rawUrl === undefined) {
      // A comment between two words separates them.
      output += /\w\w/.test(`${css[index - 1] ?? ""}${css[end] ?? ""}`) ? "/**/" : "";
      continue;
    }
    const [url, quote] = [rawUrl.replace(/\\(["'])/g, "$1"), /^["']/.exec(token)?.[0] ?? ""];
    const replacement = await replaceUrl(url);
    output +=
      replacement === url ? token : quote + (quote ? replacement.replaceAll(quote, `\\${quote}`) : replacement) + quote;
  }
  return output + css.slice(end);
}
