// Knows a format by its first bytes, never by a name or a content type.

import { bwvMethodOf } from "../bwv/signature.ts";
import { CODECS } from "../codecs/index.ts";
import { hasText } from "../core/bytes.ts";
import { type Open, SIGNATURE_BYTES } from "../core/codec.ts";
import { BlockwaveError } from "../errors.ts";
import type { Input } from "../io/input.ts";
import type { Format } from "../types.ts";

/** Enough for a list of brands, for the comments that may start an SVG, and to name what else it is. */
const SNIFF_BYTES = 8192;
const RAW = "a camera's raw file";
const READABLE = `Blockwave reads ${CODECS.map(({ label }) => label).join(", ")}.`;

/** Importing a module again takes as long as reading a header. */
const loaded = new Map<string, Open>();

function foreignName(head: Uint8Array): string | undefined {
  const text = String.fromCharCode(...head);
  if (hasText(head, "ftyp", 4)) return hasText(head, "crx ", 8) ? RAW : "video";
  if (["IIRO", "IIRS", "MMOR", "IIU\0", "FUJIFILM"].some((signature) => hasText(head, signature))) return RAW;
  if (hasText(head, "8BPS")) return "a Photoshop document (PSD)";
  if (hasText(head, "\0\0\x01\0") && head[4] > 0) return "an icon (ICO)";
  if (hasText(head, "\xff\x0a") || hasText(head, "JXL ", 4)) return "JPEG XL";
  if (hasText(head, "DICM", 128))
    return "DICOM, whose frames can be read once they are taken out, if they are JPEG or JPEG 2000";
  if (hasText(head, "%PDF")) return "PDF";
  if (/^(\xef\xbb\xbf)?\s*</.test(text)) return /<(!doctype )?html/i.test(text) ? "HTML" : "XML";
  if (hasText(head, "\x1f\x8b")) return "compressed with gzip, as an .svgz is, and gunzip unpacks it";
  return undefined;
}

/** Throws `unsupported-format` unless `allowedFormats` is absent or includes one of `candidates`. */
export function requireAllowedFormat(candidates: Format[], allowedFormats: Format[] | undefined): void {
  if (!allowedFormats || candidates.some((format) => allowedFormats.includes(format))) return;
  const [format] = candidates;
  const message = `The input format is ${format}; allowedFormats has ${allowedFormats.join(", ") || "no format"}.`;
  throw new BlockwaveError("unsupported-format", message, { data: { reason: "format-not-allowed", format } });
}

export async function recognize(input: Input, allowedFormats?: Format[]): Promise<{ open: Open; isVector?: boolean }> {
  const signature = await input.peek(SIGNATURE_BYTES);
  const findCodecs = (head: Uint8Array): typeof CODECS => CODECS.filter(({ sniff }) => sniff(head));
  let codecs = findCodecs(signature);
  if (codecs.length === 0) codecs = findCodecs(await input.peek(SNIFF_BYTES));
  const codec = codecs.at(0);
  // JPEG 2000 and HTJ2K share their signatures and their reader, so the caller checks the header's format too.
  if (codec)
    requireAllowedFormat(
      codecs.map(({ name }) => name),
      allowedFormats,
    );
  if (!codec?.traits.readsRanges) input.requireWhole();
  if (codec && !loaded.has(codec.name)) loaded.set(codec.name, (await codec.reader()).open);
  if (codec) return { open: loaded.get(codec.name) as Open, isVector: codec.traits.isVector };
  if (bwvMethodOf(signature) !== undefined) return import("../bwv/unknown.ts");
  const name = foreignName(await input.peek(SNIFF_BYTES));
  const found = signature.length === 0 ? "This file is empty" : `This file is ${name ?? "in no known picture format"}`;
  throw new BlockwaveError("unsupported-format", `${found}. ${READABLE}${name ? " Convert it to one of those." : ""}`);
}
