// Finds the picture that the path of GET /image/ names.
import { raceSignal, runWithDeadline } from "../../core/deadline.ts";
import { BlockwaveError, invalidOption } from "../../errors.ts";
import { show } from "../../options/check.ts";
import type { Settings } from "../config.ts";
import { decodePart } from "../url-options.ts";
import { fromOrigin } from "./origin.ts";
import { fromBucket, fromResponse, type Original } from "./original.ts";

/** The assets go by the path alone. */
const ANY_HOST = "https://assets.invalid";

/** Where sources are looked for. The queue's consumer has no `url` and no `request`. */
export interface Site {
  settings: Settings;
  url?: URL;
  request?: Request;
}

async function fromAssets(path: string, { url, settings: { assets } }: Site): Promise<Original | undefined> {
  const asset = new URL(url?.origin ?? ANY_HOST);
  asset.pathname = path;
  const ask = async (headers?: Record<string, string>): Promise<Response | undefined> => {
    const response = await assets?.fetch(new Request(asset, { headers }));
    if (response?.status === 200 || (headers && response?.status === 206)) return response;
    return void (await response?.body?.cancel());
  };
  const response = await ask();
  const facts = { place: "The assets", id: `asset:${asset.pathname}`, publicUrl: asset.href };
  const original = response && fromResponse({ ...facts, headers: response.headers }, response, ask);
  return original?.isPage ? void original.close() : original;
}

/** A whole URL, as it is, percent-encoded, or with its double slash merged by a proxy. */
function wholeUrl(path: string, query: string): URL | undefined {
  const text = /^https?%3a/i.test(path) ? decodePart(path) : path + query;
  if (!/^https?:\//i.test(text)) return undefined;
  if (!URL.canParse(text)) throw invalidOption(`${show(text)} is not a URL. Check the source's address.`);
  return new URL(text);
}

async function lookUp(path: string, site: Site, query: string): Promise<Original | undefined> {
  const { settings, url } = site;
  const { bucket, origin, assetsComeLast } = settings;
  const whole = wholeUrl(path, query);
  if (whole) return fromOrigin(whole, settings, url?.origin);
  const stored = bucket && (await fromBucket(bucket, decodePart(path)));
  const asset = stored ?? (assetsComeLast ? undefined : await fromAssets(path, site));
  if (asset) return asset;
  const remote =
    origin && (await fromOrigin(new URL(`${origin.replace(/\/$/, "")}/${path}${query}`), settings, url?.origin));
  if (!assetsComeLast || (remote && !remote.isPage)) return remote || undefined;
  const fallback = await fromAssets(path, site);
  if (fallback && remote) remote.close();
  return fallback ?? (remote || undefined);
}

/** `path` is still percent-encoded, and does not start with a slash. `query` goes to an origin. */
export async function findOriginal(
  path: string,
  site: Site,
  query = "",
  timeoutMs = site.settings.timeoutMs,
): Promise<Original> {
  const { fetchTimeoutMs } = site.settings;
  // An origin that stays silent for `fetchTimeoutMs` has failed, which must not be reported as the job's timeout.
  const deadline = { signal: site.request?.signal, timeoutMs: timeoutMs < fetchTimeoutMs ? timeoutMs : undefined };
  const original = await runWithDeadline(deadline, (signal) =>
    raceSignal(lookUp(path, site, query), signal, (late) => late?.close()),
  );
  if (!original) throw new BlockwaveError("not-found", `There is no picture at ${show(path)}. Check the path.`);
  return original;
}
