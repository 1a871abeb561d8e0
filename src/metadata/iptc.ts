// IPTC's datasets (IIM 4.2), and the Photoshop resources that carry them in JPEG and PNG.
import { concat, dataView, hasText, latin1, roundUp } from "../core/bytes.ts";

const TAG_MARKER = 0x1c;
const DATASET_HEAD_BYTES = 5;
/** With this bit, the length field gives the length of the real one. */
const EXTENDED_LENGTH = 0x8000;
/** Record << 8 | dataset. */
const DATASET = { copyright: 0x0274, firstPreview: 0x02c8, lastPreview: 0x02ca };
const RESOURCE_SIGNATURE = "8BIM";
const IPTC_RESOURCE = 0x0404;
const PREVIEW_RESOURCES = [0x0409, 0x040c];

function* datasets(iptc: Uint8Array): Generator<{ id: number; start: number; value: Uint8Array; end: number }> {
  for (let start = 0; start + DATASET_HEAD_BYTES <= iptc.length && iptc[start] === TAG_MARKER;) {
    let at = start + DATASET_HEAD_BYTES;
    let length = dataView(iptc).getUint16(start + 3);
    if (length & EXTENDED_LENGTH) {
      const digits = iptc.subarray(at, at + length - EXTENDED_LENGTH);
      length = digits.reduce((sum, digit) => sum * 256 + digit, 0);
      at += digits.length;
    }
    const end = Math.min(iptc.length, at + length);
    yield { id: dataView(iptc).getUint16(start + 1), start, value: iptc.subarray(at, end), end };
    start = end;
  }
}

/** The copyright notice in UTF-8. Files declare their encoding unreliably, so what is not UTF-8 is taken as Latin-1. */
export function iptcNotice(iptc: Uint8Array | undefined): Uint8Array | undefined {
  for (const { id, value } of datasets(iptc ?? new Uint8Array())) {
    if (id !== DATASET.copyright || !value.some((byte) => byte > 0x20)) continue;
    const text = new TextDecoder().decode(value);
    return new TextEncoder().encode(text.includes("\ufffd") ? new TextDecoder("latin1").decode(value) : text);
  }
  return undefined;
}

/** Without its preview picture. */
export function iptcForCopy(iptc: Uint8Array): Uint8Array {
  const copy = new Uint8Array(iptc.length);
  let length = 0;
  for (const { id, start, end } of datasets(iptc)) {
    if (id >= DATASET.firstPreview && id <= DATASET.lastPreview) continue;
    copy.set(iptc.subarray(start, end), length);
    length += end - start;
  }
  return copy.subarray(0, length);
}

/** Photoshop's image resources. `bytes` has a resource's header and padding too. */
function* listResources(resources: Uint8Array): Generator<{ id: number; data: Uint8Array; bytes: Uint8Array }> {
  for (let offset = 0; hasText(resources, RESOURCE_SIGNATURE, offset);) {
    // An id and a padded name come before the length.
    const dataOffset = offset + 6 + roundUp(1 + resources[offset + 6], 2) + 4;
    if (!(dataOffset <= resources.length)) return;
    const length = dataView(resources).getUint32(dataOffset - 4);
    const end = dataOffset + roundUp(length, 2);
    const id = dataView(resources).getUint16(offset + 4);
    yield { id, data: resources.subarray(dataOffset, dataOffset + length), bytes: resources.subarray(offset, end) };
    offset = end;
  }
}

/** Finds IPTC among Photoshop's resources. The others, which include a preview, are left. */
export function iptcFromResources(resources: Uint8Array): Uint8Array | undefined {
  for (const { id, data } of listResources(resources)) if (id === IPTC_RESOURCE) return data.slice();
  return undefined;
}

export const removeResourcePreviews = (resources: Uint8Array): Uint8Array =>
  concat([...listResources(resources)].flatMap(({ id, bytes }) => (PREVIEW_RESOURCES.includes(id) ? [] : bytes)));

export function resourcesFromIptc(iptc: Uint8Array): Uint8Array {
  const head = concat([latin1(RESOURCE_SIGNATURE), new Uint8Array(8)]);
  dataView(head).setUint16(4, IPTC_RESOURCE);
  dataView(head).setUint32(8, iptc.length);
  return concat([head, iptc, new Uint8Array(iptc.length % 2)]);
}
