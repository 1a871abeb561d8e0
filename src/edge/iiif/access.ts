// One signature covers a picture: that of its base URI, or of its info.json. It comes as the query of any request, or as a
// segment of the path before the identifier, which is how the `id` of info.json hands it on to viewers that know of no query.
import { BlockwaveError } from "../../errors.ts";
import { verifyUrl } from "../../signing.ts";
import type { Exchange } from "../exchange.ts";

const TOKEN = /^~(\d{1,15})\.([\w-]{43})$/;

export const isToken = (segment: string): boolean => TOKEN.test(segment);

/** `root` is the path up to the identifier, which is as the request spelled it. The token is empty or ends with a slash. */
export async function authorize(
  { url, base, settings: { signingKey } }: Exchange,
  root: string,
  identifier: { spelled: string; decoded: string },
  token: string | undefined,
): Promise<{ secondsLeft: number; token: string }> {
  if (!signingKey) return { secondsLeft: Number.POSITIVE_INFINITY, token: "" };
  const [, expiry = url.searchParams.get("exp"), signature = url.searchParams.get("sig")] =
    TOKEN.exec(token ?? "") ?? [];
  const query = signature === null ? "" : `exp=${expiry}&sig=${signature}`;
  const encoded = encodeURIComponent(identifier.decoded);
  const covering = [
    ...[...new Set([identifier.spelled, encoded])].flatMap((id) => [`${root}${id}?`, `${root}${id}/info.json?`]),
    ...[...new Set([encoded, encoded.replaceAll("%2F", "/")])].map((id) => `${base}/view?id=${id}&`),
    `${base}/view?${new URLSearchParams({ id: identifier.decoded })}&`,
  ];
  let failure: unknown;
  for (const start of [...covering, `${url.pathname}?`]) {
    try {
      const secondsLeft = await verifyUrl(new URL(url.origin + start + query), signingKey);
      return { secondsLeft, token: covering.includes(start) ? `~${expiry}.${signature}/` : "" };
    } catch (error) {
      if (!(error instanceof BlockwaveError)) throw error;
      // Only the URL that was signed can have expired.
      if (!failure || error.data?.reason === "signature-expired") failure = error;
    }
  }
  throw failure;
}
