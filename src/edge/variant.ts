// One thumbnail of one source: its identity, and its copy in R2.
import { FORMATS } from "../codecs/index.ts";
import { namedFormat } from "../options/check.ts";
import { type GivenThumbnailOptions, THUMBNAIL_OPTIONS } from "../options/schema.ts";
import type { Encoded } from "../types.ts";
import { VERSION } from "../version.ts";
import type { R2Bucket } from "./bindings.ts";
import { pictureResponse } from "./exchange.ts";
import type { Original } from "./sources/original.ts";

export const VARIANT_PREFIX = "blockwave-variants/";

export interface Identity {
  /** Its place in R2, which a newer version of the source takes over. */
  key: string;
  /** Names its bytes: the sources' versions, the options and this release. Absent if it may not be kept. */
  tag?: string;
  /** Whether a source is not for all to see. */
  isPrivate: boolean;
}

export async function digest(...parts: unknown[]): Promise<string> {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(parts)));
  return new Uint8Array(hash, 0, 16).toHex();
}

export const folderOf = async (sourceId: string): Promise<string> => `${VARIANT_PREFIX}${await digest(sourceId)}/`;

/** The same value for any order of an object's keys. */
export function sorted(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(sorted);
  return Object.entries(value)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, inner]) => [name, sorted(inner)]);
}

/** Without the options that only repeat their defaults. */
export function withoutDefaults(options: GivenThumbnailOptions): GivenThumbnailOptions {
  const table: Record<string, { default?: unknown }> = THUMBNAIL_OPTIONS;
  const format = namedFormat(options);
  // These mean more when they are given than their defaults do.
  const isQualityTelling = options.format === "source" || (format && FORMATS[format].traits.rateSelectsCoder);
  const telling = ["background", "levels", "domainStep", "effort", ...(isQualityTelling ? ["quality"] : [])];
  if (options.layout === "zoom") telling.push("tileParts", "index");
  return Object.fromEntries(
    Object.entries(options).filter(([name, value]) => table[name].default !== value || telling.includes(name)),
  );
}

/** Of what `recipe` makes from these sources, of which the first is the picture itself. */
export async function identityOf(originals: Original[], recipe: unknown): Promise<Identity> {
  const ids = originals.map(({ id }) => id);
  const key = (await folderOf(ids[0])) + (await digest(ids, sorted(recipe)));
  const versions = originals.map(({ version }) => version);
  const isPrivate = originals.some((original) => original.isPrivate);
  const tag = !isPrivate && versions.every(Boolean) ? await digest(key, versions, VERSION) : undefined;
  return { key, tag, isPrivate };
}

export async function saveVariant(bucket: R2Bucket, { key, tag = "" }: Identity, result: Encoded): Promise<void> {
  const headers = JSON.stringify([...pictureResponse({ ...result, bytes: new Uint8Array() }).headers]);
  await bucket.put(key, result.bytes, { httpMetadata: { contentType: result.mime }, customMetadata: { tag, headers } });
}

export async function loadVariant(bucket: R2Bucket, { key, tag }: Identity): Promise<Response | undefined> {
  const object = await bucket.get(key);
  if (!object) return undefined;
  if (object.customMetadata?.tag !== tag) return void (await object.body.cancel());
  const headers = new Headers(JSON.parse(object.customMetadata?.headers ?? "[]"));
  headers.set("Content-Length", `${object.size}`);
  return new Response(object.body, { headers });
}
