// Strips the boxes and comments of a JP2 or JPH file by allow-list, and carries them over to a file that was written again.
import { concat, hasText, latin1 } from "../../core/bytes.ts";
import type { Optimizer, StripOptions } from "../../core/codec.ts";
import { type Box, BoxReader, findBox, packBox, splitFile } from "../../heif/boxes.ts";
import { LABEL } from "./limits.ts";
import { METADATA_UUID } from "./stream/boxes.ts";
import { copyComments, removeComments, scanCodestream } from "./stream/comments.ts";

const CODESTREAM_TYPE = "jp2c";
/** The boxes of T.800 annex I and T.801 annex M that describe the image. */
const SUPERBOX_TYPES = ["jp2h", "jpch", "jplh", "cgrp", "res "];
const LEAF_TYPES = "jP  ,ftyp,rreq,ihdr,bpcc,colr,pclr,cmap,cdef,resc,resd,opct,creg,comp".split(",");

const isBare = (file: Uint8Array): boolean => file[0] === 0xff;
const isImageBox = ({ type }: Box): boolean => [CODESTREAM_TYPE, ...SUPERBOX_TYPES, ...LEAF_TYPES].includes(type);
const isHandledByWriter = ({ type, body }: Box): boolean =>
  type === "xml " || (type === "uuid" && Object.values(METADATA_UUID).some((uuid) => hasText(body, uuid)));
const findCodestream = (file: Uint8Array): Uint8Array =>
  isBare(file) ? file : (findBox(splitFile(file), CODESTREAM_TYPE)?.body ?? new Uint8Array());

/** Superboxes nest at most `depth` further. */
function stripBox(box: Box, depth = 2): Uint8Array[] {
  if (box.type === CODESTREAM_TYPE) return [packBox(box.type, removeComments(box.body))];
  if (LEAF_TYPES.includes(box.type)) return [packBox(box.type, box.body)];
  if (!SUPERBOX_TYPES.includes(box.type) || depth === 0) return [];
  return [
    packBox(box.type, concat(new BoxReader(box, LABEL).children().flatMap((child) => stripBox(child, depth - 1)))),
  ];
}

async function strip(file: Uint8Array, { exif }: StripOptions): Promise<Uint8Array> {
  if (isBare(file)) return removeComments(file);
  const boxes = splitFile(file);
  const exifBoxes = exif ? [packBox("uuid", latin1(METADATA_UUID.exif), exif)] : [];
  const codestream = findBox(boxes, CODESTREAM_TYPE);
  return concat(boxes.flatMap((box) => [...(box === codestream ? exifBoxes : []), ...stripBox(box)]));
}

async function restore(output: Uint8Array, source: Uint8Array, isSameImage: boolean): Promise<Uint8Array | undefined> {
  const sourceBoxes = isBare(source) ? [] : splitFile(source);
  const carried = sourceBoxes.filter((box) => !isImageBox(box) && (isSameImage || !isHandledByWriter(box)));
  // GeoJP2 and GML, which are "uuid" and "asoc" boxes, refer to pixel coordinates.
  const isGeometryDependent = carried.some(({ type }) => type === "uuid" || type === "asoc");
  const hasMoreImages = sourceBoxes.filter(({ type }) => type === CODESTREAM_TYPE).length > 1;
  if (hasMoreImages || (isGeometryDependent && !isSameImage) || (carried.length > 0 && isBare(output)))
    return undefined;
  const codestream = copyComments(findCodestream(output), findCodestream(source));
  if (isBare(output)) return codestream;
  const retained = splitFile(output).filter((box) => box.type !== CODESTREAM_TYPE && (!isSameImage || isImageBox(box)));
  return concat([
    ...[...retained, ...carried].map(({ type, body }) => packBox(type, body)),
    packBox(CODESTREAM_TYPE, codestream),
  ]);
}

export const optimizer: Optimizer = {
  strip,
  restore,
  isCutOff: (file) => !scanCodestream(findCodestream(file)).hasEnd,
};
