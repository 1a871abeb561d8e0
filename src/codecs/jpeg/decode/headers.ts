// The frame header and the scan header (T.81 B.2.2 and B.2.3). What they prove here, the kernels take on trust.
import { dataView } from "../../../core/bytes.ts";
import type { Job } from "../../../core/job.ts";
import { corrupt, unsupported } from "../../../errors.ts";
import { MARKER } from "../tables.ts";

export const LABEL = "JPEG";
const JPEG_LS_MARKER = 0xf7;
const RESERVED_MARKER = 0xc8;
const MAX_SAMPLING = 4;
export const MAX_MCU_BLOCKS = 10;
const MAX_SHIFT = 13;
const MAX_PREDICTOR = 7;
/** Bits of a frame marker. */
const PROCESS = { mask: 3, progressive: 2, lossless: 3, differential: 4, arithmetic: 8 };

export interface FrameComponent {
  id: number;
  /** Its blocks in an MCU, across and down. */
  h: number;
  v: number;
  quantSlot: number;
}

export interface FrameHeader {
  width: number;
  /** 0 until a DNL segment gives it. */
  height: number;
  depth: number;
  progressive: boolean;
  lossless: boolean;
  arithmetic: boolean;
  components: FrameComponent[];
}

export interface ScanHeader {
  members: { index: number; dcSlot: number; acSlot: number }[];
  /**
   * The band of zigzag positions, the bit that the scan brings it down to, and whether higher bits came before.
   * In a lossless scan, `first` is the predictor and `shift` the point transform.
   */
  first: number;
  last: number;
  shift: number;
  refines: boolean;
}

export function isFrameMarker(marker: number): boolean {
  return marker === JPEG_LS_MARKER || (marker >> 4 === MARKER.baseline >> 4 && marker !== RESERVED_MARKER);
}

export function parseFrame(marker: number, body: Uint8Array): FrameHeader {
  if (marker === JPEG_LS_MARKER) throw unsupported(LABEL, "JPEG-LS coding");
  if (marker & PROCESS.differential) throw unsupported(LABEL, "hierarchical coding");
  const lossless = (marker & PROCESS.mask) === PROCESS.lossless;
  const arithmetic = (marker & PROCESS.arithmetic) !== 0;
  if (lossless && arithmetic) throw unsupported(LABEL, "lossless arithmetic coding");
  const count = body[5];
  if (!count || body.length < 6 + 3 * count) throw corrupt(LABEL, "its frame header is malformed");
  if (count === 2 || count > 4) throw unsupported(LABEL, `${count} components`);
  const [depth, height, width] = [body[0], dataView(body).getUint16(1), dataView(body).getUint16(3)];
  if (lossless ? depth < 2 || depth > 16 : depth !== 8 && depth !== 12)
    throw corrupt(LABEL, `it claims ${depth} bits a sample, not ${lossless ? "2 to 16" : "8 or 12"}`);
  if (width === 0) throw corrupt(LABEL, "its width is 0");

  const components = Array.from({ length: count }, (_, index): FrameComponent => {
    const [id, sampling, quantSlot] = body.subarray(6 + 3 * index);
    const [h, v] = [sampling >> 4, sampling & 15];
    if (h < 1 || v < 1 || h > MAX_SAMPLING || v > MAX_SAMPLING)
      throw corrupt(LABEL, `a component is sampled ${h} x ${v}, not 1 to 4 each way`);
    // A lone component's factors mean nothing.
    return count === 1 ? { id, h: 1, v: 1, quantSlot } : { id, h, v, quantSlot };
  });
  const progressive = (marker & PROCESS.mask) === PROCESS.progressive;
  return { width, height, depth, progressive, lossless, arithmetic, components };
}

export function parseScan(body: Uint8Array, frame: FrameHeader, job: Job): ScanHeader {
  const count = body[0];
  if (!count || body.length < 4 + 2 * count) throw corrupt(LABEL, "a scan header is malformed");
  const members: ScanHeader["members"] = [];
  for (let at = 1; at < 1 + 2 * count; at += 2) {
    // Some writers give several components one id, and mean them in order.
    const index = frame.components.findIndex(
      ({ id }, place) => id === body[at] && !members.some((member) => member.index === place),
    );
    if (index < 0) throw corrupt(LABEL, `a scan names component ${body[at]}, which the frame lacks`);
    members.push({ index, dcSlot: body[at + 1] >> 4, acSlot: body[at + 1] & 15 });
  }
  const blocks = members.reduce((sum, { index }) => sum + frame.components[index].h * frame.components[index].v, 0);
  if (count > 1 && blocks > MAX_MCU_BLOCKS)
    throw corrupt(LABEL, `an MCU has ${blocks} blocks; the most allowed is ${MAX_MCU_BLOCKS}`);

  const [first, last, bits] = body.subarray(1 + 2 * count);
  if (frame.lossless) {
    if (first < 1 || first > MAX_PREDICTOR || (bits & 15) >= frame.depth)
      throw corrupt(LABEL, `a lossless scan has the impossible predictor ${first} or point transform ${bits & 15}`);
    return { members, first, last: 0, shift: bits & 15, refines: false };
  }
  if (!frame.progressive) {
    if (first !== 0 || last !== 63 || bits !== 0)
      job.warn("input-malformed", "This JPEG's scan header has wrong fields, which were ignored.", { label: "JPEG" });
    return { members, first: 0, last: 63, shift: 0, refines: false };
  }
  const isBand = first === 0 ? last === 0 : first <= last && last <= 63 && count === 1;
  if (!isBand || (bits & 15) > MAX_SHIFT)
    throw corrupt(LABEL, `a progressive scan has the impossible band ${first} to ${last}, bit ${bits & 15}`);
  return { members, first, last, shift: bits & 15, refines: bits >> 4 !== 0 };
}
