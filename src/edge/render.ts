// What an /image/ URL makes of its sources: a thumbnail, the source itself where that is better, or a description.

import { FORMATS } from "../codecs/index.ts";
import { runWithDeadline } from "../core/deadline.ts";
import { createDiagnostic, toReportFields } from "../diagnostics.ts";
import { BlockwaveError, ignoreDamage, rejectWarnings } from "../errors.ts";
import { optimize, probe, thumbnail, thumbnailSize } from "../index.ts";
import { isBorderTrim } from "../options/groups/geometry.ts";
import type { CommonOptions, GivenThumbnailOptions } from "../options/schema.ts";
import type { Encoded, OutputFormat } from "../types.ts";
import type { Product } from "./cached.ts";
import { getJobOptions, type JobOptions, type Settings } from "./config.ts";
import { isShown, negotiate } from "./negotiate.ts";
import { findOriginal, type Site } from "./sources/find.ts";
import type { Original } from "./sources/original.ts";
import { openPart, openWhole } from "./sources/ranged.ts";
import { type ImageOptions, parseImageOptions } from "./url-options.ts";
import { identityOf, sorted, withoutDefaults } from "./variant.ts";

/** The options that leave the pixels alone, as long as the size stays. */
const HARMLESS = [
  "format",
  "accept",
  "width",
  "height",
  "dpr",
  "fit",
  "gravity",
  "quality",
  "effort",
  "metadata",
  "anim",
  "timeoutMs",
  "allowedFormats",
  "failOnWarning",
];
/** A source that is larger than the result by more than this is taken to stay so without its metadata. */
const USUAL_METADATA_BYTES = 64 * 1024;

interface Order {
  original: Original;
  overlays: Original[];
  options: ImageOptions;
  /** The library's options for this client. */
  chosen: GivenThumbnailOptions;
  /** For every job. */
  terms: JobOptions;
}

const isTooLarge = (error: unknown): boolean => error instanceof BlockwaveError && error.code === "too-large";
const changesOnlySize = ({ chosen, overlays }: Order): boolean =>
  overlays.length === 0 && Object.keys(withoutDefaults(chosen)).every((name) => HARMLESS.includes(name));

/** The options to try in turn while the job is too large. */
function attemptsFor({ chosen, options }: Order): GivenThumbnailOptions[] {
  if (chosen.format === "avif") return [{ ...chosen, format: undefined, accept: ["avif", "webp"] }];
  if (chosen.format === "source") return [chosen, { anim: true, ...chosen, format: undefined }];
  if (options.mayBeBaseline) return [chosen, { ...chosen, progressive: undefined }];
  // The planner passes over a format that is too large, but an outside library's need is only an estimate.
  return chosen.accept?.length ? [chosen, { ...chosen, accept: [] }] : [chosen];
}

/** The source without its metadata, if it shows what `result` does in fewer bytes. `head` is its start. */
async function smallerSource(order: Order, result: Encoded, head: Uint8Array): Promise<Encoded | undefined> {
  const { original, chosen, terms } = order;
  const { format, accept, metadata, anim = format === "source" } = chosen;
  const mayBeSmaller = (original.size ?? 0) < result.bytes.length + USUAL_METADATA_BYTES;
  if ((format !== "auto" && format !== "source") || !mayBeSmaller || result.incomplete || !changesOnlySize(order))
    return undefined;
  const hasItsSize = ({ width, height }: Pick<Encoded, "width" | "height">): boolean =>
    width === result.width && height === result.height;
  // The head often settles it, and spares a second download.
  if (!hasItsSize((await probe(head, terms).catch(ignoreDamage)) ?? result)) return undefined;
  const bare = await optimize(await openWhole(original, terms.signal), { ...terms, metadata, effort: 0 });
  const isOfUse = format === "source" ? bare.format === result.format : isShown(bare.format as OutputFormat, accept);
  if (!isOfUse || !hasItsSize(bare) || bare.bytes.length >= result.bytes.length || bare.warnings.length > 0)
    return undefined;
  return anim || (await probe(bare.bytes, terms)).frames === 1 ? bare : undefined;
}

function addSubstitutionWarning(
  result: Encoded,
  { format: requested = "source", failOnWarning }: GivenThumbnailOptions,
): Encoded {
  const { format } = result;
  const message = `format=${requested} cannot be made here within the limits, so the result is a ${FORMATS[format].label}.`;
  const diagnostics = [...result.diagnostics, createDiagnostic("format-substituted", message, { requested, format })];
  if (failOnWarning) rejectWarnings(diagnostics);
  return { ...result, ...toReportFields(diagnostics) };
}

async function render(order: Order): Promise<Encoded> {
  const { original, overlays, options, chosen, terms } = order;
  const { head, source } = await openPart(original, terms.signal);
  if (chosen.format === "source" && changesOnlySize(order) && FORMATS.svg.sniff(head))
    return optimize(source, { ...terms, metadata: chosen.metadata, failOnWarning: chosen.failOnWarning, effort: 0 });

  const attempts = attemptsFor(order);
  for (const [index, attempt] of attempts.entries()) {
    const draw = [];
    for (const [at, { url: _, ...placing }] of options.overlays.entries())
      draw.push({ ...placing, image: await openWhole(overlays[at], terms.signal) });
    try {
      const result = await thumbnail(index === 0 ? source : (await openPart(original, terms.signal)).source, {
        ...attempt,
        draw,
        ...terms,
      });
      const isSubstituted =
        chosen.format === "avif" ? result.format !== "avif" : chosen.format === "source" && index > 0;
      if (isSubstituted) return addSubstitutionWarning(result, chosen);
      return (await smallerSource(order, result, head).catch(() => undefined)) ?? result;
    } catch (error) {
      if (!isTooLarge(error) || index === attempts.length - 1) throw error;
    }
  }
  throw new RangeError("there was nothing to try");
}

/** The answer to format=json. The header is enough, unless a border or another page is to be found. */
async function describe({ original, chosen, terms }: Order): Promise<Response> {
  const info = await probe((await openPart(original, terms.signal)).source, terms);
  const { trim, page } = chosen;
  const needsPixels = page || isBorderTrim(trim);
  const { width, height } = needsPixels
    ? await thumbnail(await openWhole(original, terms.signal), { ...chosen, ...terms })
    : thumbnailSize(info, chosen);
  return Response.json({
    width,
    height,
    original: { file_size: original.size, width: info.width, height: info.height, format: info.mime },
  });
}

/** Everything in `options` that affects the response for this `client`. */
function getRecipe(options: ImageOptions, client: Headers): unknown[] {
  const placements = options.overlays.map(({ url: _, ...placement }) => placement);
  return [withoutDefaults(negotiate(options, client).thumbnail), placements, options.describes, options.mayBeBaseline];
}

function matchesPreset(options: ImageOptions, client: Headers, { presets, defaults }: Settings): boolean {
  const serialize = (candidate: ImageOptions): string =>
    JSON.stringify(sorted([getRecipe(candidate, client), candidate.overlays.map(({ url }) => url)]));
  const requested = serialize(options);
  return Object.keys(presets).some((name) => {
    try {
      return serialize(parseImageOptions(`preset=${name}`, presets, defaults)) === requested;
    } catch {
      return false; // An invalid preset fails only the requests that name it.
    }
  });
}

/** Finds the overlays, and names what this client is to get. `onPlan` is told of each job. */
export async function imageProduct(
  original: Original,
  options: ImageOptions,
  client: Headers,
  site: Site,
  onPlan?: CommonOptions["onPlan"],
): Promise<Product & { vary: string[] }> {
  const { thumbnail: chosen, vary } = negotiate(options, client);
  const terms = { ...getJobOptions(site.settings, chosen), onPlan };
  const overlays: Original[] = [];
  const close = (): void => {
    for (const one of [original, ...overlays]) one.close();
  };
  try {
    for (const { url } of options.overlays)
      overlays.push(await findOriginal(url.replace(/^\/+/, ""), site, "", terms.timeoutMs));
  } catch (error) {
    close();
    throw error;
  }
  const make: Product["make"] = (clientSignal) =>
    runWithDeadline<Encoded | Response>({ signal: clientSignal, timeoutMs: terms.timeoutMs }, (signal) =>
      (options.describes ? describe : render)({ original, overlays, options, chosen, terms: { ...terms, signal } }),
    );
  const identity = await identityOf([original, ...overlays], [getRecipe(options, client), terms.allowedFormats]);
  return { ...identity, make, close, vary, isPreset: () => matchesPreset(options, client, site.settings) };
}
