// A HEIF picture's colours and metadata.
import { dataView, hasText } from "../core/bytes.ts";
import type { Header } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { orientationFor } from "../core/turn.ts";
import { orientationOf, withTags } from "../metadata/exif.ts";
import type { CodePoints } from "../types.ts";
import type { Box } from "./boxes.ts";
import { type Container, type Item, lengthOf, readItem } from "./items.ts";
import type { Picture } from "./picture.ts";

export const XMP_TYPE = "application/rdf+xml";
const UNSPECIFIED = 2;
const SRGB: CodePoints = { primaries: 1, transfer: 13 };
const CODE_POINTS_BYTES = 11;

export const isCodePoints = ({ type, body }: Box): boolean =>
  type === "colr" && hasText(body, "nclx") && body.length >= CODE_POINTS_BYTES;
const isProfile = ({ type, body }: Box): boolean => type === "colr" && (hasText(body, "prof") || hasText(body, "rICC"));

/** The decoder has undone the matrix and the range. */
function codePointsIn({ body }: Box): CodePoints {
  const [primaries, transfer] = [4, 6].map((at) => dataView(body).getUint16(at));
  return {
    primaries: primaries === UNSPECIFIED ? SRGB.primaries : primaries,
    transfer: transfer === UNSPECIFIED ? SRGB.transfer : transfer,
  };
}

export async function describe(
  { item, color, turn }: Picture,
  container: Container,
  job: Job,
): Promise<Pick<Header, "metadata" | "codePoints">> {
  const read = async (isWanted: (item: Item) => boolean): Promise<Uint8Array | undefined> => {
    const found = [...container.items.values()].find(
      (one) => isWanted(one) && one.references.get("cdsc")?.includes(item.id),
    );
    if (!found) return undefined;
    await job.account.claim(2 * lengthOf(found, container));
    return (await readItem(found, container))?.slice();
  };
  // EXIF starts with the number of bytes before its TIFF header. Its orientation yields to the picture's own.
  const block = await read(({ type }) => type === "Exif");
  const stored = block && block.length > 4 ? block.subarray(4 + dataView(block).getUint32(0)) : undefined;
  const orientation = orientationFor(turn);
  const exif = orientation === orientationOf(stored) ? stored : withTags(stored, { orientation });
  const xmp = await read(({ contentType }) => contentType === XMP_TYPE);
  const [profile, points] = [color.properties.find(isProfile), color.properties.find(isCodePoints)];
  return {
    metadata: { icc: profile?.body.slice(4), exif, xmp },
    codePoints: points && !profile ? codePointsIn(points) : undefined,
  };
}
