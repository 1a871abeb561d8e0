// Signed URLs. `sig` is the base64url HMAC-SHA-256 of the path and the query before it, whose last parameter is `exp`.
import { BlockwaveError, invalidOption } from "./errors.ts";

export interface SignOptions {
  /** The secret that the Worker has as SIGNING_KEY. */
  key: string;
  /** Seconds from now. Default 3600. */
  expiresIn?: number;
  /** A fixed end instead, which keeps a page's URLs the same between renders. */
  expiresAt?: Date;
}

const DEFAULT_LIFE_SECONDS = 3600;
const SIGNATURE_PARAMETERS = /[?&]exp=(\d{1,15})&sig=([\w-]{43})$/;
/** Resolves paths. It never shows. */
const ANY_BASE = "https://base.invalid";

const utf8 = (text: string): Uint8Array<ArrayBuffer> => new TextEncoder().encode(text);

async function signatureOf(text: string, secret: string): Promise<string> {
  const key = await crypto.subtle.importKey("raw", utf8(secret), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const digest = new Uint8Array(await crypto.subtle.sign("HMAC", key, utf8(text)));
  return digest.toBase64({ alphabet: "base64url", omitPadding: true });
}

/** Compares digests to the last byte, so that the time taken tells nothing of either text. */
export async function isSameSecret(a: string, b: string): Promise<boolean> {
  const [first, second] = await Promise.all(
    [a, b].map(async (text) => new Uint8Array(await crypto.subtle.digest("SHA-256", utf8(text)))),
  );
  return first.reduce((difference, byte, index) => difference | (byte ^ second[index]), 0) === 0;
}

/** The query of a URL without its signature. */
export function unsignedQuery({ search }: URL): string {
  return search.replace(SIGNATURE_PARAMETERS, "");
}

/**
 * Signs a whole URL or a path. The host is not signed.
 * @example await signUrl("/image/width=320/photo.jpg", { key, expiresIn: 600 });
 */
export async function signUrl(url: string | URL, options: SignOptions): Promise<string> {
  const { key, expiresIn = DEFAULT_LIFE_SECONDS, expiresAt } = options ?? {};
  if (typeof key !== "string" || key === "") throw invalidOption("key must be the signing secret, as text.");
  const expiry = Math.floor(expiresAt ? Number(expiresAt) / 1000 : Date.now() / 1000 + expiresIn);
  if (!(expiry >= 0 && expiry < 1e15))
    throw invalidOption("expiresIn must be a number of seconds, and expiresAt a Date.");
  const isWhole = URL.canParse(url);
  if (!isWhole && !/^\/(?!\/)/.test(String(url)))
    throw invalidOption("The URL to sign must be whole, or a path that starts with one slash.");
  const parsed = new URL(url, ANY_BASE);
  const query = unsignedQuery(parsed);
  const signed = `${parsed.pathname}${query ? `${query}&` : "?"}exp=${expiry}`;
  return `${isWhole ? parsed.origin : ""}${signed}&sig=${await signatureOf(signed, key)}`;
}

/** Returns the seconds that the URL has left, or throws `forbidden`. */
export async function verifyUrl(url: URL, key: string): Promise<number> {
  const [, expiry, signature] = SIGNATURE_PARAMETERS.exec(url.search) ?? [];
  if (!signature)
    throw new BlockwaveError("forbidden", "This URL is not signed. Sign it with `blockwave sign` or signUrl.");
  const signed = url.pathname + url.search.slice(0, -`&sig=${signature}`.length);
  if (!(await isSameSecret(signature, await signatureOf(signed, key)))) {
    throw new BlockwaveError("forbidden", "This URL's signature is wrong. Sign it again with the Worker's key.");
  }
  const secondsLeft = Math.floor(Number(expiry) - Date.now() / 1000);
  if (secondsLeft < 0)
    throw new BlockwaveError("forbidden", "This URL's signature has expired. Get a new one.", {
      data: { reason: "signature-expired" },
    });
  return secondsLeft;
}
