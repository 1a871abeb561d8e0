// Pictures from HTTP origins. Every URL, redirects included, is held to the allow-list before it is fetched.
import { BlockwaveError } from "../../errors.ts";
import { bytesOfBody, contentRangeOf, HEAD_BYTES, rangeHeader } from "../../io/url.ts";
import { show } from "../../options/check.ts";
import { VERSION } from "../../version.ts";
import type { Settings } from "../config.ts";
import { fromResponse, type Original, upstreamFailed } from "./original.ts";
import { suggestsRanges } from "./ranged.ts";
import { recall, remember } from "./validators.ts";

const PLACE = "The origin";
const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
const WILDCARD = "any-subdomain.";

/** An entry is an origin with an optional folder. Its host may start with "*.", and its scheme is https if left out. */
function covers(entry: string, url: URL): boolean {
  const text = (entry.includes("://") ? entry : `https://${entry}`).replace("://*.", `://${WILDCARD}`);
  if (!URL.canParse(text)) return false;
  const { protocol, port, hostname, pathname } = new URL(text);
  const isHost = hostname.startsWith(WILDCARD)
    ? url.hostname.endsWith(`.${hostname.slice(WILDCARD.length)}`)
    : url.hostname === hostname;
  // Some servers decode slashes before they resolve dots.
  const mayEscape = /(\/|%2f|%5c)(\.|%2e){2}(\/|;|%2f|%5c|$)/i.test(url.pathname);
  const isInFolder = pathname === "/" || (url.pathname.startsWith(pathname.replace(/\/?$/, "/")) && !mayEscape);
  return url.protocol === protocol && url.port === port && isHost && isInFolder;
}

function requireAllowed(url: URL, { allowedOrigins, origin }: Settings): void {
  const isPlain = /^https?:$/.test(url.protocol) && !url.username && !url.password;
  if (isPlain && [...allowedOrigins, ...(origin ? [origin] : [])].some((entry) => covers(entry, url))) return;
  throw new BlockwaveError(
    "forbidden",
    `Pictures may not be fetched from ${show(url.origin + url.pathname)}. Add its origin to ALLOWED_ORIGINS.`,
  );
}

/** An origin will not give the picture to the service, though it may to a browser that is signed in. */
export class Refusal extends BlockwaveError {
  constructor(
    status: number,
    readonly publicUrl: string,
  ) {
    super("upstream-failed", `${PLACE} refused the picture: it answered ${status}. Let the service read it.`);
  }
}

/** Follows redirects. `headersFor` adds to each request. Nothing for a picture that is not there; else a 200, 206, 304 or 416. */
export async function askOrigin(
  first: URL,
  settings: Settings,
  headersFor: (url: URL) => Promise<Record<string, string>> | Record<string, string> = () => ({}),
): Promise<{ url: URL; response: Response } | undefined> {
  // The time limit covers the redirects and the body.
  const signal = AbortSignal.timeout(settings.fetchTimeoutMs);
  for (let [url, redirects] = [first, 0]; redirects <= MAX_REDIRECTS; redirects++) {
    requireAllowed(url, settings);
    const headers = { Accept: "image/*", "User-Agent": `Blockwave/${VERSION}`, ...(await headersFor(url)) };
    // "no-cache" revalidates the copy in Cloudflare's own cache.
    const response = await fetch(url, { cache: "no-cache", redirect: "manual", signal, headers }).catch((cause) =>
      Promise.reject(upstreamFailed(PLACE, cause)),
    );
    const { status } = response;
    const isConditional = Object.keys(headers).some((name) => name.startsWith("If-"));
    if (status === 200 || (status === 304 && isConditional) || ([206, 416].includes(status) && "Range" in headers))
      return { url, response };
    await response.body?.cancel().catch(() => undefined);
    if (status === 404 || status === 410) return undefined;
    if (status === 401 || status === 403) throw new Refusal(status, first.href);
    const location = response.headers.get("Location");
    if (!REDIRECTS.includes(status) || !location || !URL.canParse(location, url))
      throw upstreamFailed(PLACE, `it answered ${status}`);
    url = new URL(location, url);
  }
  throw upstreamFailed(PLACE, `it redirected more than ${MAX_REDIRECTS} times`);
}

function conditionsOf(known: Headers): Record<string, string> {
  const [tag, date] = [known.get("ETag"), known.get("Last-Modified")];
  return tag ? { "If-None-Match": tag } : date ? { "If-Modified-Since": date } : {};
}

/** Takes the bytes of a 206, and gives its headers as a 200 would have them. */
async function asWhole(
  response: Response,
  url: URL,
  settings: Settings,
): Promise<{ response: Response; head?: Uint8Array }> {
  if (response.status === 200 || response.status === 304) return { response };
  const range = contentRangeOf(response);
  if (range?.start !== 0 || !range.size || range.end < Math.min(range.size, HEAD_BYTES)) {
    await response.body?.cancel();
    const whole = await askOrigin(url, settings);
    if (!whole) throw upstreamFailed(PLACE, "the picture has gone");
    return whole;
  }
  const headers = new Headers(response.headers);
  headers.set("Content-Length", `${range.size}`);
  const head = await bytesOfBody(response, 0, Math.min(range.size, HEAD_BYTES), PLACE);
  return { response: new Response(null, { headers }), head };
}

/** A picture that has not changed since it was last seen is downloaded only if it is opened. */
export async function fromOrigin(first: URL, settings: Settings, home?: string): Promise<Original | undefined> {
  let known = new Headers();
  const answer = await askOrigin(first, settings, async (url) => {
    known = new Headers(await recall(url, home));
    return { ...conditionsOf(known), ...(suggestsRanges(url.pathname) && rangeHeader(0, HEAD_BYTES)) };
  });
  if (!answer) return undefined;
  const { url } = answer;
  const forget = (): Promise<void> => remember(url, new Headers(), home);
  // Asked by date, an origin also calls a file unchanged when an older one has taken its place.
  const date = answer.response.status === 304 && !known.has("ETag") && answer.response.headers.get("Last-Modified");
  if (date && date !== known.get("Last-Modified")) return forget().then(() => fromOrigin(first, settings, home));
  const { response, head } = await asWhole(answer.response, url, settings);
  const isUnchanged = response.status === 304;
  if (isUnchanged) known.set("Cache-Control", response.headers.get("Cache-Control") ?? "");
  const original = fromResponse(
    {
      place: PLACE,
      id: `url:${url.href}`,
      publicUrl: first.href,
      forget,
      headers: isUnchanged ? known : response.headers,
    },
    isUnchanged || head ? undefined : response,
    async (headers = {}) => (await askOrigin(url, settings, () => headers))?.response,
  );
  // A 304 need not repeat that a picture is private, so such a one is never asked for with a condition.
  if (original.isPrivate ? known.has("ETag") || known.has("Last-Modified") : original.version && !isUnchanged)
    await remember(url, original.isPrivate ? new Headers() : response.headers, home);
  const isRefusal = response.status === 200 && !head && suggestsRanges(url.pathname);
  return { ...original, head, ...(isRefusal && { ranges: undefined }) };
}
