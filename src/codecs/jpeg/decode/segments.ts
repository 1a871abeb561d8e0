// Reads the marker segments of a JPEG, up to each scan.
import { concat, dataView, hasText } from "../../../core/bytes.ts";
import type { Job } from "../../../core/job.ts";
import { BlockwaveError, corrupt, unsupported } from "../../../errors.ts";
import type { Input } from "../../../io/input.ts";
import { iptcFromResources } from "../../../metadata/iptc.ts";
import type { Density, Metadata } from "../../../types.ts";
import { MARKER, SIGNATURE, STANDARD_HUFFMAN } from "../tables.ts";
import { type FrameHeader, isFrameMarker, LABEL, parseFrame, parseScan, type ScanHeader } from "./headers.ts";

const TABLE_SLOTS = 4;
const MAX_SEGMENTS = 65536;
const SEARCH_BYTES = 4096;
const DEFAULT_CONDITIONING = { dc: 0x10, ac: 5 };
const HIERARCHY_MARKER = 0xde;
const ADOBE_TRANSFORM_OFFSET = 11;

/** Markers below the frame markers are reserved, and restarts and the start of a picture stand alone. */
export const hasNoBody = (marker: number): boolean =>
  marker < MARKER.baseline || (marker >= MARKER.firstRestart && marker <= MARKER.start);

function checkCodeLengths(counts: Uint8Array): void {
  let free = 1;
  for (const count of counts) {
    free = 2 * free - count;
    if (free < 0) throw corrupt(LABEL, "a Huffman table has more codes than its lengths allow");
  }
}

/** After JFIF's version come a unit, 1 for the inch and 2 for the centimetre, and the pixels in it across and down. */
function densityOf(fields: Uint8Array): Density | undefined {
  const factor = [0, 1, 2.54][fields[2]];
  const [x, y] = [3, 5].map((at) => factor * (256 * fields[at] + fields[at + 1]));
  return x > 0 && y > 0 ? { x, y } : undefined;
}

export class Segments {
  frame: FrameHeader | undefined;
  restartInterval = 0;
  hasJfif = false;
  adobeTransform: number | undefined;
  /** In zigzag order. */
  readonly quantTables: (Uint16Array | undefined)[] = [];
  /** Motion JPEG frames leave their tables out and mean the standard ones. */
  readonly huffman: Record<"dc" | "ac", (Uint8Array | undefined)[]> = {
    dc: [...STANDARD_HUFFMAN.dc],
    ac: [...STANDARD_HUFFMAN.ac],
  };
  readonly conditioning = {
    dc: new Array<number>(TABLE_SLOTS).fill(DEFAULT_CONDITIONING.dc),
    ac: new Array<number>(TABLE_SLOTS).fill(DEFAULT_CONDITIONING.ac),
  };
  private exif: Uint8Array | undefined;
  private xmp: Uint8Array | undefined;
  private readonly iccParts = new Map<number, Uint8Array>();
  private density: Density | undefined;
  /** Photoshop's, which run on from one segment to the next. */
  private readonly resourceParts: Uint8Array[] = [];
  private count = 0;

  constructor(
    private readonly input: Input,
    private readonly job: Job,
  ) {}

  get metadata(): Metadata {
    const parts = [...this.iccParts].sort(([a], [b]) => a - b).map(([, part]) => part);
    const { exif, xmp, density } = this;
    const iptc = iptcFromResources(concat(this.resourceParts));
    return { exif, xmp, icc: parts.length > 0 ? concat(parts) : undefined, iptc, density };
  }

  /** Reads on to the next scan's data, the end of the picture, or the end of the file. */
  async nextScan(): Promise<ScanHeader | "end" | "cut"> {
    for (let marker = await this.nextMarker(); marker !== undefined; marker = await this.nextMarker()) {
      if (marker === MARKER.end) return "end";
      if (++this.count > MAX_SEGMENTS)
        throw new BlockwaveError("too-large", `This JPEG has more than ${MAX_SEGMENTS} segments. Save it again.`);
      if (hasNoBody(marker)) continue;
      const head = await this.input.read(2);
      if (head.length < 2) break;
      const length = Math.max(0, dataView(head).getUint16(0) - 2);
      const body = await this.input.read(length);
      if (body.length < length) break;
      // These come in parts, which are held beside their join.
      if (marker === MARKER.icc || marker === MARKER.photoshop) await this.job.account.claim(2 * length);
      if (marker !== MARKER.scan) this.take(marker, body);
      else if (this.frame) return parseScan(body, this.frame, this.job);
      else throw corrupt(LABEL, "a scan comes before the frame header");
    }
    return "cut";
  }

  private async nextMarker(): Promise<number | undefined> {
    for (let wanted = 2; ; wanted = SEARCH_BYTES) {
      const bytes = await this.input.peek(wanted);
      if (bytes.length < 2) return undefined;
      const found = bytes.findIndex((byte, at) => byte === 0xff && bytes[at + 1] > 0 && bytes[at + 1] < 0xff);
      const passed = found < 0 ? bytes.length - 1 : found;
      if (bytes.subarray(0, passed).some((byte) => byte !== 0xff))
        this.job.warn("input-malformed", "This JPEG has stray bytes before a marker.", { label: "JPEG" });
      await this.input.skip(found < 0 ? passed : passed + 2);
      if (found >= 0) return bytes[found + 1];
    }
  }

  private take(marker: number, body: Uint8Array): void {
    if (marker === MARKER.quantTables) this.takeQuantTables(body);
    else if (marker === MARKER.huffmanTables) this.takeHuffman(body);
    else if (marker === MARKER.conditioning) this.takeConditioning(body);
    else if (marker === MARKER.restartInterval) this.restartInterval = (body[0] << 8) | body[1];
    else if (marker === HIERARCHY_MARKER) throw unsupported(LABEL, "hierarchical coding");
    else if (!isFrameMarker(marker)) this.takeApplication(marker, body);
    else if (this.frame) throw corrupt(LABEL, "it has two frame headers");
    else this.frame = parseFrame(marker, body);
  }

  private takeQuantTables(body: Uint8Array): void {
    for (let at = 0; at < body.length;) {
      const [isWide, slot] = [body[at] >> 4 !== 0, body[at] & 15];
      const values = body.subarray(at + 1, at + 1 + (isWide ? 128 : 64));
      if (slot >= TABLE_SLOTS || values.length < (isWide ? 128 : 64))
        throw corrupt(LABEL, "a quantisation table is malformed");
      this.quantTables[slot] = Uint16Array.from({ length: 64 }, (_, k) =>
        isWide ? (values[2 * k] << 8) | values[2 * k + 1] : values[k],
      );
      at += 1 + values.length;
    }
  }

  private takeHuffman(body: Uint8Array): void {
    for (let at = 0; at + 17 <= body.length;) {
      const [kind, slot] = [body[at] >> 4, body[at] & 15];
      const counts = body.subarray(at + 1, at + 17);
      const symbols = counts.reduce((sum, count) => sum + count, 0);
      const end = at + 17 + symbols;
      if (kind > 1 || slot >= TABLE_SLOTS || symbols > 256 || end > body.length)
        throw corrupt(LABEL, "a Huffman table is malformed");
      checkCodeLengths(counts);
      this.huffman[kind === 0 ? "dc" : "ac"][slot] = body.slice(at + 1, end);
      at = end;
    }
  }

  private takeConditioning(body: Uint8Array): void {
    for (let at = 0; at + 2 <= body.length; at += 2)
      this.conditioning[body[at] >> 4 === 0 ? "dc" : "ac"][body[at] & 15] = body[at + 1];
  }

  private takeApplication(marker: number, body: Uint8Array): void {
    const after = (signature: string): Uint8Array | undefined =>
      hasText(body, signature) ? body.slice(signature.length) : undefined;
    if (marker === MARKER.jfif && hasText(body, SIGNATURE.jfif)) {
      this.hasJfif = true;
      this.density ??= densityOf(body.subarray(SIGNATURE.jfif.length));
    }
    const resources = marker === MARKER.photoshop ? after(SIGNATURE.photoshop) : undefined;
    if (resources) this.resourceParts.push(resources);
    if (marker === MARKER.adobe && hasText(body, SIGNATURE.adobe)) this.adobeTransform = body[ADOBE_TRANSFORM_OFFSET];
    if (marker === MARKER.exif) {
      this.exif ??= after(SIGNATURE.exif);
      this.xmp ??= after(SIGNATURE.xmp);
    }
    // A profile's parts each start with their number and the count of parts.
    const part = marker === MARKER.icc ? after(SIGNATURE.icc) : undefined;
    if (part && part.length > 2 && !this.iccParts.has(part[0])) {
      this.iccParts.set(part[0], part.subarray(2));
    }
  }
}
