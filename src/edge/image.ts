// GET /image/<options>/<path>. It asks each source for its version first, so a replaced picture is never served stale.

import { type ErrorCode, typed } from "../errors.ts";
import { thumbnail } from "../index.ts";
import { unsignedQuery, verifyUrl } from "../signing.ts";
import { serveCached } from "./cached.ts";
import { getJobOptions } from "./config.ts";
import type { Exchange } from "./exchange.ts";
import { imageProduct } from "./render.ts";
import { findOriginal } from "./sources/find.ts";
import { Refusal } from "./sources/origin.ts";
import type { Original } from "./sources/original.ts";
import { openPart } from "./sources/ranged.ts";
import { parseImageOptions, splitImagePath } from "./url-options.ts";

/** The errors that a source can cause by itself. A requester can cause a timeout or `busy` with any source. */
const SOURCE_ERROR_CODES: ErrorCode[] = ["corrupt-input", "unsupported-format", "too-large", "upstream-failed"];
const CONTROL_THUMBNAIL = { width: 64, height: 64, format: "png", effort: 0 } as const;

/**
 * Whether `original` fails whatever is requested. Options can provoke each of the source's errors too, and the original has
 * its full size and its metadata, so this tries a small thumbnail that uses none of the request's options.
 */
async function isSourceUnusable(original: Original, error: unknown, { request, settings }: Exchange): Promise<boolean> {
  if (!SOURCE_ERROR_CODES.includes(typed(error).code)) return false;
  try {
    const options = { ...CONTROL_THUMBNAIL, ...getJobOptions(settings), signal: request.signal };
    await thumbnail((await openPart(original, request.signal)).source, options);
    return false;
  } catch (controlError) {
    return SOURCE_ERROR_CODES.includes(typed(controlError).code);
  } finally {
    original.close();
  }
}

export async function serveImage(exchange: Exchange): Promise<Response> {
  const { request, url, base, settings, notes } = exchange;
  const secondsLeft = settings.signingKey ? await verifyUrl(url, settings.signingKey) : Infinity;
  const { options: text, path } = splitImagePath(url.pathname.slice(base.length).replace(/^\/[^/]+\/?/, ""));
  const options = parseImageOptions(text, settings.presets, settings.defaults);
  let original: Original | undefined;
  try {
    original = await findOriginal(
      path,
      exchange,
      unsignedQuery(url),
      getJobOptions(settings, options.thumbnail).timeoutMs,
    );
    const product = await imageProduct(original, options, request.headers, exchange);
    const response = await serveCached(product, exchange, secondsLeft).finally(product.close);
    for (const name of product.vary) response.headers.append("Vary", name);
    return response;
  } catch (error) {
    const publicUrl = (original ?? (error instanceof Refusal ? error : undefined))?.publicUrl;
    if (!options.redirectOnError || !publicUrl) throw error;
    if (original && !(await isSourceUnusable(original, error, exchange))) throw error;
    notes.code = typed(error).code;
    return new Response(null, { status: 307, headers: { Location: publicUrl, "Cache-Control": "no-store" } });
  }
}
