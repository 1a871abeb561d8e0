// The options of GET /image/, in the syntax of Cloudflare Images.
import { invalidOption } from "../errors.ts";
import { checkOptions, namedFormat, RATE_OPTIONS, show } from "../options/check.ts";
import { type Field, integer, list, numberFromText } from "../options/fields.ts";
import { entryOf, insideOf, itemsOf, settingsOf, splitOutside } from "../options/grouped.ts";
import { MAX_OVERLAYS, overlaysFromText } from "../options/groups/thumbnail.ts";
import { type GivenThumbnailOptions, THUMBNAIL_OPTIONS } from "../options/schema.ts";
import { fromText, kebab } from "../options/text.ts";
import { inSetting } from "./setting-values.ts";

/** The widths that `width=auto` chooses among. */
export interface AutoWidth {
  breakpoints: number[];
  mobile: number;
  desktop: number;
}

export interface ImageOptions {
  thumbnail: GivenThumbnailOptions;
  overlays: ReturnType<typeof overlaysFromText>;
  autoWidth?: AutoWidth;
  /** The quality for a slow connection. */
  slowQuality?: number;
  /** `compression=fast`. */
  isHurried: boolean;
  /** `format=json`. */
  describes: boolean;
  /** Whether `format=jpeg` alone made it progressive. */
  mayBeBaseline: boolean;
  redirectOnError: boolean;
}

type Texts = Map<string, string>;

const MAX_LENGTH = 2048;
const AUTO_WIDTH = { breakpoints: "320-768-960-1200", mobile: "768", desktop: "1200" };
const WIDTH = integer(1, 2 ** 31 - 1);
const AUTO_WIDTH_OPTIONS = {
  breakpoints: { ...list(WIDTH, 1, 32), help: "" },
  mobile: { ...WIDTH, help: "" },
  desktop: { ...WIDTH, help: "" },
};
/** Cloudflare's options that would change the picture, and that Blockwave lacks. */
const LACKED = /^((segment|zoom|face-zoom|origin-auth)=|gravity=(\(mode=)?face|upscale=generate)/i;
const QUALITY_WORDS = new Map([
  ["high", "90"],
  ["medium-high", "80"],
  ["medium-low", "65"],
  ["low", "50"],
]);
const FIELDS = new Map<string, Field>(Object.entries(THUMBNAIL_OPTIONS).map(([name, field]) => [kebab(name), field]));
const ALIASES = new Map([
  ...[...FIELDS].flatMap(([name, { alias }]) => (alias ? [[alias, name] as const] : [])),
  ["scq", "slow-connection-quality"],
]);
/** The option that each setting of a group stands for, as `fit=(mode=contain)` does for `fit=contain`. */
const GROUPS: Record<string, Record<string, string>> = {
  fit: { mode: "fit", upscale: "upscale" },
  quality: {
    level: "quality",
    v: "quality",
    "slow-connection": "slow-connection-quality",
    sc: "slow-connection-quality",
  },
  width: {
    ...{ mode: "width", m: "width", mobile: "wmobile", mb: "wmobile", desktop: "wdesktop", dt: "wdesktop" },
    ...{ breakpoints: "wbreakpoints", b: "wbreakpoints", bp: "wbreakpoints" },
  },
};
const RATES = [...RATE_OPTIONS.map(kebab), "lossless"];

export function decodePart(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw invalidOption(`${show(text)} is not correctly percent-encoded. Write a % sign as %25.`);
  }
}

/** Takes apart `<options>/<path>`. The options are decoded, but for each overlay's URL, whose commas are its own. */
export function splitImagePath(text: string): { options: string; path: string } {
  const [options] = splitOutside(text, "/");
  const path = text.slice(options.length).replace(/^\/+/, "");
  if (!path) throw invalidOption("The URL must be /image/<options>/<path>, as in /image/width=320/samples/photo.jpg.");
  const parts = options.split(/(?<=[(,]url=)([^,()]*)/i);
  return { options: parts.map((part, index) => (index % 2 === 0 ? decodePart(part) : part)).join(""), path };
}

function ungrouped(given: string, value: string): [string, string][] {
  const name = ALIASES.get(given.toLowerCase()) ?? given.toLowerCase();
  const settings = Object.hasOwn(GROUPS, name) && settingsOf(value);
  if (!settings) return [[name, value]];
  return Object.entries(settings).map(([setting, text]) => {
    if (Object.hasOwn(GROUPS[name], setting)) return [GROUPS[name][setting], text];
    throw invalidOption(`${name} has no setting ${show(setting)}. It has ${Object.keys(GROUPS[name]).join(", ")}.`);
  });
}

/** Each list of options in `text`, weakest first: its presets', and then its own. */
function layersOf(text: string, presets: Record<string, string>): Texts[] {
  const [own, layers]: [Texts, Texts[]] = [new Map(), []];
  for (const [given, value] of itemsOf(text).map(entryOf)) {
    const preset = /^preset$/i.test(given) ? value : value === "" && Object.hasOwn(presets, given) ? given : undefined;
    if (preset !== undefined && !Object.hasOwn(presets, preset))
      throw invalidOption(`There is no preset ${show(preset)}. Add it to PRESETS.`);
    if (preset !== undefined) layers.push(...settingLayers(`preset ${show(preset)}`, presets[preset], {}));
    for (const [name, setting] of preset === undefined ? ungrouped(given, value) : []) {
      if (LACKED.test(`${name}=${setting}`))
        throw invalidOption(
          `Blockwave lacks the Cloudflare option ${show(`${name}=${setting}`)}. Remove it from the URL.`,
        );
      if (own.has(name)) throw invalidOption(`${show(name)} is given twice. Give it once.`);
      own.set(name, setting);
    }
  }
  return [...layers, own];
}

/** A setting is checked by itself first, so that its faults are not taken for the URL's. */
function settingLayers(name: string, text: string, presets: Record<string, string>): Texts[] {
  return inSetting(name, () => {
    const layers = layersOf(text, presets);
    optionsOf(merged(layers));
    return layers;
  });
}

/** A later layer's option replaces an earlier one's, and so does its rate. Its format drops the options of others. */
function merged(layers: Texts[]): Texts {
  const texts: Texts = new Map();
  for (const layer of layers) {
    const format =
      layer.has("format") && namedFormat({ format: FIELDS.get("format")?.fromText(layer.get("format") as string) });
    const setsRate = RATES.some((name) => layer.has(name));
    for (const name of texts.keys()) {
      const isForOthers = format && FIELDS.get(name)?.formats?.includes(format) === false;
      if (isForOthers || (setsRate && RATES.includes(name))) texts.delete(name);
    }
    for (const entry of layer) texts.set(...entry);
  }
  return texts;
}

/** Takes an option out of `texts`, in lower case. If it has only `one` value, any other is refused. */
function take(texts: Texts, name: string, one?: string): string | undefined {
  const value = texts.get(name)?.toLowerCase();
  if (one && value !== undefined && value !== one) throw invalidOption(`${name} must be ${one}, not ${show(value)}.`);
  texts.delete(name);
  return value;
}

/** `trim.left=10`, `trim.border.keep=2` and their kin become the grouped form. */
function groupTrim(texts: Texts): void {
  const parts = [...texts].filter(([name]) => name.startsWith("trim."));
  for (const [name] of parts) texts.delete(name);
  const isBorder = parts.some(([name]) => name.startsWith("trim.border"));
  if (parts.length === 0 || (texts.has("trim") && !isBorder)) return;
  const settings = parts.flatMap(([name, value]) =>
    name === "trim.border" ? [] : `${name.split(".").at(-1)}=${value}`,
  );
  texts.set("trim", `(${[...(isBorder ? ["mode=border"] : []), ...settings]})`);
}

function takeAutoWidth(texts: Texts): AutoWidth | undefined {
  const entries = Object.entries(AUTO_WIDTH).map(([name, usual]): [string, string] => {
    const text = take(texts, `w${name}`) ?? usual;
    return [name, (insideOf(text) ?? text).replace(/[,;]/g, "-")];
  });
  if (texts.get("width")?.toLowerCase() !== "auto") return undefined;
  texts.delete("width");
  return checkOptions(AUTO_WIDTH_OPTIONS, fromText(AUTO_WIDTH_OPTIONS, entries)) as AutoWidth;
}

function takeQuality(texts: Texts, name: string): number | undefined {
  const text = take(texts, name);
  const quality = text === undefined ? undefined : numberFromText(QUALITY_WORDS.get(text) ?? text);
  return checkOptions(THUMBNAIL_OPTIONS, { quality }).quality;
}

function optionsOf(texts: Texts): ImageOptions {
  const overlays = texts.has("draw") ? overlaysFromText(texts.get("draw") as string) : [];
  if (overlays.length > MAX_OVERLAYS) throw invalidOption(`draw takes at most ${MAX_OVERLAYS} overlays.`);
  texts.delete("draw");
  take(texts, "upscale", "interpolate");
  const format = texts.get("format")?.toLowerCase();
  const own = {
    overlays: overlays.map((overlay) => ({ ...overlay, url: decodePart(overlay.url) })),
    autoWidth: takeAutoWidth(texts),
    slowQuality: takeQuality(texts, "slow-connection-quality"),
    isHurried: take(texts, "compression", "fast") !== undefined,
    describes: format === "json",
    mayBeBaseline: /^jpe?g$/.test(format ?? "") && !texts.has("progressive"),
    redirectOnError: take(texts, "onerror", "redirect") !== undefined,
  };
  if (own.describes) texts.delete("format");
  if (own.mayBeBaseline) texts.set("progressive", "true");
  if (format === "baseline-jpeg") texts.set("format", "jpeg").set("progressive", "false");
  const quality = takeQuality(texts, "quality");
  const rate = format === "webp" && quality === 100 ? { lossless: true } : { quality };
  groupTrim(texts);
  // The engine and the threads are the service's to choose, and change no pixel.
  const given = { ...fromText(THUMBNAIL_OPTIONS, texts), ...rate };
  const { backend: _, threads: __, ...thumbnail } = checkOptions(THUMBNAIL_OPTIONS, given);
  for (const placed of [thumbnail, ...own.overlays])
    if (typeof placed.gravity === "object") placed.gravity = { mode: "remainder", ...placed.gravity };
  return { thumbnail, ...own };
}

/** `text` is from `splitImagePath`. Its own options win over those of its presets, and those over `defaults`. */
export function parseImageOptions(text: string, presets: Record<string, string>, defaults = ""): ImageOptions {
  if (text.length > MAX_LENGTH)
    throw invalidOption(`The options have more than ${MAX_LENGTH} characters. Use a preset.`);
  const under = defaults ? settingLayers("DEFAULTS", defaults, presets) : [];
  return optionsOf(merged([...under, ...layersOf(text, presets)]));
}
