// GET /iiif/3/: the IIIF Image API 3.0 at compliance level 2, over the sources and caches of /image/.

import { BlockwaveError } from "../../errors.ts";
import { thumbnail } from "../../index.ts";
import type { Encoded } from "../../types.ts";
import { serveCached } from "../cached.ts";
import { getJobOptions } from "../config.ts";
import type { Exchange } from "../exchange.ts";
import { findOriginal } from "../sources/find.ts";
import type { Original } from "../sources/original.ts";
import { openPart } from "../sources/ranged.ts";
import { decodePart } from "../url-options.ts";
import { identityOf } from "../variant.ts";
import { authorize, isToken } from "./access.ts";
import { CONTEXT, documentOf, infoOf, maxAreaOf, PROFILE } from "./info.ts";
import { optionsFor, parseImageRequest } from "./request.ts";

const ROOT = "/iiif/3/";
const JSON_LD = `application/ld+json;profile="${CONTEXT}"`;
const PARAMETERS = 4;

interface Picture {
  original: Original;
  /** Its base URI. */
  id: string;
  secondsLeft: number;
}

async function serveInfo({ original, id, secondsLeft }: Picture, exchange: Exchange): Promise<Response> {
  const { request, settings } = exchange;
  const accept = request.headers.get("Accept") ?? "";
  const type =
    accept.includes("application/json") && !accept.includes("application/ld+json") ? "application/json" : JSON_LD;
  const make = async (signal?: AbortSignal): Promise<Response> => {
    const info = await infoOf(original, settings, signal);
    const document = documentOf(id, info, maxAreaOf(info, settings));
    return new Response(JSON.stringify(document), { headers: { "Content-Type": type } });
  };
  const maxAreas = [false, true].map((hasAlpha) => maxAreaOf({ hasAlpha }, settings));
  const identity = await identityOf([original], ["info.json", id, type, maxAreas]);
  const response = await serveCached({ ...identity, make, close: original.close }, exchange, secondsLeft);
  response.headers.append("Vary", "Accept");
  return response;
}

async function serveTile(
  { original, id, secondsLeft }: Picture,
  parse: ReturnType<typeof parseImageRequest>,
  exchange: Exchange,
): Promise<Response> {
  const { settings } = exchange;
  const info = await infoOf(original, settings, exchange.request.signal);
  const wanted = parse(info, maxAreaOf(info, settings));
  const options = optionsFor(wanted);
  const make = async (signal?: AbortSignal): Promise<Encoded> =>
    thumbnail((await openPart(original, signal)).source, {
      ...options,

      ...getJobOptions(settings),
      signal,
    });
  const identity = await identityOf([original], ["iiif", options]);
  const response = await serveCached({ ...identity, make, close: original.close }, exchange, secondsLeft);
  response.headers.append("Link", `<${id}/${wanted.canonical}>;rel="canonical"`);
  return response;
}

export async function serveIiif(exchange: Exchange): Promise<Response> {
  const { url, base } = exchange;
  const root = base + ROOT;
  const segments = url.pathname.slice(root.length).split("/");
  const signed = segments.length > 1 && isToken(segments[0]) ? segments.shift() : undefined;
  const [spelled, ...rest] = segments;
  const isInfo = rest.length === 1 && rest[0] === "info.json";
  const isBase = rest.join("") === "" && rest.length < 2;
  if (!spelled || !(isInfo || isBase || rest.length === PARAMETERS)) {
    const forms = `${ROOT}ID/info.json or ${ROOT}ID/REGION/SIZE/ROTATION/QUALITY.FORMAT`;
    throw new BlockwaveError(
      "not-found",
      `There is no such route. Use ${forms}, with each / of the ID written as %2F.`,
    );
  }
  const decoded = decodePart(spelled);
  const { secondsLeft, token } = await authorize(exchange, root, { spelled, decoded }, signed);
  const parse = rest.length === PARAMETERS ? parseImageRequest(rest.map(decodePart)) : undefined;
  const id = url.origin + root + token + spelled;
  // As /image/ has it: a whole URL stays encoded, and a path has its slashes.
  const path = /^https?:\//i.test(decoded)
    ? encodeURIComponent(decoded)
    : decoded.split("/").map(encodeURIComponent).join("/");
  const original = await findOriginal(path.replace(/^\/+/, ""), exchange);
  try {
    if (isBase) return new Response(null, { status: 303, headers: { Location: `${id}/info.json` } });
    const picture = { original, id, secondsLeft };
    const response = await (parse ? serveTile(picture, parse, exchange) : serveInfo(picture, exchange));
    response.headers.append("Link", `<${PROFILE}>;rel="profile"`);
    return response;
  } finally {
    original.close();
  }
}
