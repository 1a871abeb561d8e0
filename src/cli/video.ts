// Video passes through in constant memory, so the command line sets no limit on its length.
import { CODECS } from "../codecs/index.ts";
import { probe } from "../index.ts";
import { peeked } from "../io/peek.ts";
import type { Limits, Source } from "../types.ts";

export const UNLIMITED = { inputBytes: Infinity, frames: Infinity, pixels: Infinity };

export const isVideo = (format: unknown): boolean =>
  CODECS.some(({ name, traits }) => traits.isVideo && name === format);

/** Of a file of this machine, however long. */
export const framesIn = async (source: Source): Promise<number> => (await probe(source, { limits: UNLIMITED })).frames;

/** `source` as `openSource` gave it, its first bytes, and the limits that suit its format, under those of `options`. */
export async function withLimits(
  given: Source,
  options: { limits?: unknown },
): Promise<{ head: Uint8Array; source: Source; limits?: Partial<Limits> }> {
  const { head, source } = await peeked(given);
  const isClip = CODECS.some(({ traits, sniff }) => traits.isVideo && sniff(head));
  return { head, source, limits: { ...(isClip && UNLIMITED), ...(options.limits as object) } };
}
