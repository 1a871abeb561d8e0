// Answers a GET for something made from stored pictures. It tries the client's copy, a request that is making the same,
// this data centre's cache and R2, and only then makes it.

import { messageOf } from "../errors.ts";
import type { Encoded } from "../types.ts";
import type { Settings } from "./config.ts";
import { type Exchange, localCache, pictureResponse } from "./exchange.ts";
import { flightOf, follow, lead } from "./flights.ts";
import { type Identity, loadVariant, saveVariant } from "./variant.ts";

/** A key names its bytes, so an entry never goes stale. */
const STORED_CACHE_CONTROL = "public, max-age=31536000";

export interface Product extends Identity {
  /** A response is passed on, and not kept. */
  make(signal?: AbortSignal): Promise<Encoded | Response>;
  /** Whether a preset makes the same bytes. */
  isPreset?(): boolean;
  /** Lets go of the sources' connections. `make` still works afterwards. */
  close(): void;
}

interface Answer {
  response: Response;
  /** Where it came from. "bypass" is one that may not be kept. */
  outcome: string;
}

function hasCopy(request: Request, tag: string): boolean {
  return (request.headers.get("If-None-Match") ?? "")
    .split(",")
    .some((item) => ["*", `"${tag}"`].includes(item.trim().replace(/^W\//, "")));
}

function answerWith(made: Encoded | Response, outcome: string): Answer {
  if (made instanceof Response) return { response: made, outcome };
  return { response: pictureResponse(made), outcome: made.incomplete ? "bypass" : outcome };
}

/** Anyone can request unlimited unsigned sizes, so only a store that evicts keeps those. With a key, every URL is signed. */
function isStorable(product: Product, { variants, signingKey }: Settings): boolean {
  return Boolean(variants && (signingKey || Number.isFinite(variants.maxBytes) || product.isPreset?.()));
}

async function obtain(product: Product, exchange: Exchange): Promise<Answer> {
  const { request, url, base, settings, notes, keepAlive } = exchange;
  const { key, tag, isPrivate } = product;
  if (isPrivate) return answerWith(await product.make(request.signal), "bypass");
  if (tag && hasCopy(request, tag)) return { response: new Response(null, { status: 304 }), outcome: "revalidated" };

  // A cache that fails costs time, not the answer.
  const note = (error: unknown): undefined => void Object.assign(notes, { cacheError: messageOf(error) });
  const cache = tag ? localCache() : undefined;
  const address = `${url.origin}${base}/image/cached/${tag ?? key}`;
  const keep = (response: Response): Promise<unknown> | undefined => {
    response.headers.set("Cache-Control", STORED_CACHE_CONTROL);
    return cache?.put(address, response).catch(note);
  };

  const earlier = flightOf(address);
  const cached = !earlier && (await cache?.match(address).catch(note));
  if (cached) return { response: new Response(cached.body, cached), outcome: "hit" };
  const bucket = tag && isStorable(product, settings) ? settings.variants : undefined;
  const saved = !earlier && bucket && (await loadVariant(bucket, product).catch(note));
  if (saved) {
    if (cache) keepAlive(keep(saved.clone()) as Promise<unknown>);
    return { response: saved, outcome: bucket.isLocal ? "hit" : "variant" };
  }
  const flight = earlier ?? flightOf(address);
  if (flight) {
    product.close();
    const shared = await follow(flight, request.signal);
    if (shared) return answerWith(shared, "hit");
  }

  const { result: making, end } = lead(address, request.signal, product.make);
  const store = async (made: Encoded | Response): Promise<unknown> =>
    made instanceof Response ||
    made.incomplete ||
    Promise.all([cache && keep(pictureResponse(made)), bucket && saveVariant(bucket, product, made).catch(note)]);
  keepAlive(making.then(store).finally(end));
  return answerWith(await making, "miss");
}

/** `secondsLeft` is the life of the URL's signature, past which no cache may serve it. */
export async function serveCached(product: Product, exchange: Exchange, secondsLeft: number): Promise<Response> {
  const { response, outcome } = await obtain(product, exchange);
  const { headers } = response;
  const cacheControl = exchange.settings.cacheControl.replace(
    /(max-?age)=(\d+)/g,
    (_, name, seconds) => `${name}=${Math.min(seconds, secondsLeft)}`,
  );
  headers.set(
    "Cache-Control",
    product.isPrivate ? "private, no-store" : outcome === "bypass" ? "no-store" : cacheControl,
  );
  headers.set("Blockwave-Cache", outcome);
  headers.delete("Age");
  if (product.tag && outcome !== "bypass") headers.set("ETag", `"${product.tag}"`);
  exchange.notes.cache = outcome;
  return response;
}
