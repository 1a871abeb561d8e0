// PNG's metadata chunks, both ways.

import { view } from "../../backends/wasm/heap.ts";
import { declaredProfile } from "../../color/declared.ts";
import { codePointsOf } from "../../color/icc.ts";
import { concat, dataView, hasText, latin1 } from "../../core/bytes.ts";
import type { Job } from "../../core/job.ts";
import { Inflater } from "../../io/zlib.ts";
import { densityFromMeters, perMeter } from "../../metadata/density.ts";
import { exifNotice, withTags } from "../../metadata/exif.ts";
import { iptcFromResources, resourcesFromIptc } from "../../metadata/iptc.ts";
import { xmpOrientation } from "../../metadata/xmp.ts";
import type { Metadata } from "../../types.ts";
import { XMP_KEYWORD } from "./format.ts";
import { RAW_PROFILE, readRawProfile, writeRawProfile } from "./raw-profile.ts";

export const MAX_METADATA_BYTES = 4 * 2 ** 20;
/** A text chunk's keyword ends within this many bytes. */
export const KEYWORD_BYTES = 80;
export const TEXT_TYPES = ["tEXt", "zTXt", "iTXt"];
const TYPES = ["eXIf", "iCCP", "cICP", "sRGB", "gAMA", "cHRM", "pHYs"];
const KEYWORDS = new Map([
  [XMP_KEYWORD, "xmp"],
  ["Copyright", "notice"],
  [`${RAW_PROFILE}exif`, "rawExif"],
  [`${RAW_PROFILE}APP1`, "rawExif"],
  [`${RAW_PROFILE}iptc`, "rawIptc"],
  [`${RAW_PROFILE}8bim`, "rawIptc"],
  [`${RAW_PROFILE}xmp`, "rawXmp"],
]);
/** gAMA and cHRM hold their numbers times this. */
const UNIT = 100_000;
const PER_METER = 1;
const EXIF_PREFIX = "Exif\0\0";

export interface Chunk {
  type: string;
  body: Uint8Array;
}

/** What a chunk that starts with `start` is to the metadata, if anything. Of two in one role, the first counts. */
export function roleOf(type: string, start: Uint8Array): string | undefined {
  if (!TEXT_TYPES.includes(type)) return TYPES.includes(type) ? type : undefined;
  return KEYWORDS.get(String.fromCharCode(...start.subarray(0, KEYWORD_BYTES)).split("\0")[0]);
}

/** Nothing if the data is damaged or too long. */
async function inflated(data: Uint8Array, job: Job): Promise<Uint8Array | undefined> {
  const scope = job.arena.scope();
  const inflater = await Inflater.open(job, scope);
  const parts: Uint8Array[] = [];
  let total = 0;
  inflater.push(data);
  for (let part = inflater.pull(); part && total <= MAX_METADATA_BYTES; part = inflater.pull()) {
    await job.account.claim(2 * part.length); // The parts and their join.
    parts.push(view.u8(part.address, part.length).slice());
    total += part.length;
  }
  scope.release();
  const whole = inflater.state === "damaged" || total > MAX_METADATA_BYTES ? undefined : concat(parts);
  job.account.unclaim(2 * total - (whole?.length ?? 0));
  return whole;
}

/** In iTXt, a compression flag, a method, a language and a translated keyword come between the keyword and the text. */
async function textOf(chunk: Chunk | undefined, job: Job): Promise<Uint8Array | undefined> {
  if (!chunk) return undefined;
  const rest = chunk.body.subarray(chunk.body.indexOf(0) + 1);
  if (chunk.type === "tEXt") return rest;
  if (chunk.type !== "iTXt") return inflated(rest.subarray(1), job);
  const text = rest.subarray(rest.indexOf(0, rest.indexOf(0, 2) + 1) + 1);
  return rest[0] ? inflated(text, job) : text;
}

/** `chunks` are by their roles. */
export async function readMetadata(chunks: Map<string, Chunk>, isGrey: boolean, job: Job): Promise<Metadata> {
  const numbers = (type: string, length: number): number[] => {
    const body = chunks.get(type)?.body;
    return body?.length === length
      ? Array.from({ length: length >> 2 }, (_, at) => dataView(body).getUint32(4 * at))
      : [];
  };
  const raw = async (role: string): Promise<Uint8Array | undefined> => {
    const text = await textOf(chunks.get(role), job);
    return text && readRawProfile(text);
  };
  const icc = await textOf(chunks.get("iCCP"), job);
  if (chunks.has("iCCP") && !icc)
    job.warn("color-profile-ignored", "This PNG's colour profile is damaged, so it was ignored.", { source: "icc" });
  const xmp = (await textOf(chunks.get("xmp"), job)) ?? (await raw("rawXmp"));
  const iptc = await raw("rawIptc");

  let exif = chunks.get("eXIf")?.body ?? (await raw("rawExif"));
  if (exif && hasText(exif, EXIF_PREFIX)) exif = exif.subarray(EXIF_PREFIX.length);
  const orientation = exif ? undefined : xmpOrientation(xmp);
  const text = exifNotice(exif) ? undefined : await textOf(chunks.get("notice"), job);
  const encoding = chunks.get("notice")?.type === "iTXt" ? "utf-8" : "latin1";
  const notice = text?.length ? new TextEncoder().encode(new TextDecoder(encoding).decode(text)) : undefined;
  exif = withTags(exif, { orientation: orientation === 1 ? undefined : orientation, notice });

  const [x, y] = chunks.get("pHYs")?.body[8] === PER_METER ? numbers("pHYs", 9) : [];
  const [primaries, transfer, , isFull] = chunks.get("cICP")?.body ?? [];
  const codePoints = isFull === undefined ? undefined : { primaries, transfer, isNarrow: isFull === 0 };
  // Any other word on the colours outranks these two.
  const isOutranked = icc || codePoints || chunks.has("sRGB");
  const [[gamma], chromaticities] = [numbers("gAMA", 4), numbers("cHRM", 32)].map((values) =>
    isOutranked ? [] : values.map((value) => value / UNIT),
  );
  const resources = iptc && (iptcFromResources(iptc) ?? iptc);
  const profile = codePoints ? declaredProfile({ metadata: { icc }, codePoints, channels: isGrey ? 1 : 3 }, job) : icc;
  return { icc: profile, exif, xmp, iptc: resources, density: densityFromMeters(x, y), gamma, chromaticities };
}

function words(values: number[]): Uint8Array {
  const bytes = new Uint8Array(4 * values.length);
  for (const [index, value] of values.entries()) dataView(bytes).setUint32(4 * index, Math.round(value));
  return bytes;
}

/** They all go between the header and the palette. */
export function metadataChunks(
  { icc, exif, xmp, iptc, density, gamma, chromaticities }: Metadata,
  compress: (bytes: Uint8Array) => Uint8Array,
): Chunk[] {
  const points = icc && codePointsOf(icc);
  const bodies: Record<string, Uint8Array[] | undefined | 0> = {
    cICP: points && [Uint8Array.of(points.primaries, points.transfer, 0, Number(!points.isNarrow))],
    iCCP: icc && [latin1("ICC profile\0\0"), compress(icc)],
    gAMA: gamma && [words([gamma * UNIT])],
    cHRM: chromaticities && [words(chromaticities.map((value) => value * UNIT))],
    pHYs: density && [words([density.x, density.y].map(perMeter)), Uint8Array.of(PER_METER)],
    eXIf: exif && [exif],
    iTXt: xmp && [latin1(`${XMP_KEYWORD}\0\0\0\0\0`), xmp],
    zTXt: iptc && [
      latin1(`${RAW_PROFILE}iptc\0\0`),
      compress(writeRawProfile("IPTC profile", resourcesFromIptc(iptc))),
    ],
  };
  return Object.entries(bodies).flatMap(([type, parts]) => (parts ? [{ type, body: concat(parts) }] : []));
}
