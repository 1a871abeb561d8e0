// The options of GET /image/ that go by the client: its formats, its screen and its connection.
import { FORMATS } from "../codecs/index.ts";
import { isSwitchedOn } from "../core/optional.ts";
import { RATE_OPTIONS } from "../options/check.ts";
import type { GivenThumbnailOptions } from "../options/schema.ts";
import type { OutputFormat } from "../types.ts";
import type { AutoWidth, ImageOptions } from "./url-options.ts";

/** Best first. The slowest to write is the first. */
const NEWER_FORMATS: OutputFormat[] = ["avif", "webp"];
/** Cloudflare's marks of a slow connection. */
const SLOW = { roundTripMs: 150, megabitsPerSecond: 5, kinds: ["slow-2g", "2g", "3g"] };

/** Only by name: clients that take anything, such as curl, are better served with JPEG. */
function names(headers: Headers, format: OutputFormat): boolean {
  return (headers.get("Accept") ?? "").split(",").some((item) => {
    const [type, ...parameters] = item.toLowerCase().split(";");
    return type.trim() === FORMATS[format].mime && !parameters.some((one) => /^\s*q=0(\.0*)?\s*$/.test(one));
  });
}

/** Whether a client with these `accept`ed formats shows `format`. */
export const isShown = (format: OutputFormat, accept: OutputFormat[] = []): boolean =>
  FORMATS[format].traits.isForBrowsers === true && (!NEWER_FORMATS.includes(format) || accept.includes(format));

function widthFor(headers: Headers, { breakpoints, mobile, desktop }: AutoWidth): number {
  const viewport = Number(headers.get("Sec-CH-Viewport-Width"));
  if (!(viewport > 0)) return /iPhone|Android/.test(headers.get("User-Agent") ?? "") ? mobile : desktop;
  const wanted = viewport * (Number(headers.get("Sec-CH-DPR")) || 1);
  return Math.min(Math.max(...breakpoints), ...breakpoints.filter((width) => width >= wanted));
}

function isSlow(headers: Headers): boolean {
  return (
    Number(headers.get("RTT")) > SLOW.roundTripMs ||
    Number(headers.get("Downlink") ?? Infinity) < SLOW.megabitsPerSecond ||
    headers.get("Save-Data")?.toLowerCase() === "on" ||
    SLOW.kinds.includes(headers.get("ECT") ?? "")
  );
}

/** The library's options for this client, and the headers that they went by. */
export function negotiate(
  options: ImageOptions,
  headers: Headers,
): { thumbnail: GivenThumbnailOptions; vary: string[] } {
  const { autoWidth, slowQuality, isHurried } = options;
  const thumbnail = { ...options.thumbnail };
  const vary: string[] = [];
  if (thumbnail.format === "auto") {
    const offered = NEWER_FORMATS.slice(isHurried ? 1 : 0).filter(isSwitchedOn);
    thumbnail.accept = offered.filter((format) => names(headers, format));
    vary.push("Accept");
  }
  if (autoWidth) {
    thumbnail.width = widthFor(headers, autoWidth);
    vary.push("Sec-CH-Viewport-Width", "Sec-CH-DPR", "User-Agent");
  }
  const hasOtherRate = thumbnail.lossless || RATE_OPTIONS.some((name) => name !== "quality" && name in thumbnail);
  if (slowQuality !== undefined && !hasOtherRate) {
    if (isSlow(headers)) thumbnail.quality = slowQuality;
    vary.push("RTT", "Downlink", "Save-Data", "ECT");
  }
  return { thumbnail, vary };
}

/** The kinds of client that the queue prepares for: old and new browsers, on phones and desktops. */
export function usualClients(): Headers[] {
  const accepts = [[], NEWER_FORMATS.slice(1), NEWER_FORMATS].map((formats) => formats.map((one) => FORMATS[one].mime));
  return accepts.flatMap((types) =>
    ["Android", "Desktop"].map((agent) => new Headers({ Accept: types.join(), "User-Agent": agent })),
  );
}
