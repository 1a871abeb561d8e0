// A PNG as a list of its chunks: stripping them by allow-list, and carrying them over to a new image.
import { concat, dataView, latin1 } from "../../../core/bytes.ts";
import type { StripOptions } from "../../../core/codec.ts";
import { crc32 } from "../../../core/crc32.ts";
import type { Job } from "../../../core/job.ts";
import { warnOfRemovedData } from "../../../metadata/strip/removed-data.ts";
import { PALETTE_TYPE, SIGNATURE } from "../format.ts";
import { roleOf } from "../metadata.ts";
import { bigEndian } from "../pack.ts";

/** A chunk's length, type and checksum. */
const FRAMING_BYTES = 12;
const IHDR = { depth: 8, colorType: 9 };
const COLOR_TYPE_BIT = { color: 2, alpha: 4 };
export const FRAME_TYPES = ["acTL", "fcTL", "fdAT"];
const IMAGE_TYPES = ["IHDR", "PLTE", "tRNS", "IDAT", "IEND", ...FRAME_TYPES];
const COLOR_TYPES = ["iCCP", "sRGB", "gAMA", "cHRM", "cICP", "mDCV", "cLLI", "sTER"];
/** A gain map's parameters, and the gain map as a PNG of its own. */
const GAIN_MAP_TYPES = ["gmAP", "gdAT"];
/** These are computed from the stored bytes, so they are invalid for any other coding. */
const DERIVED_TYPES = ["hIST", "iDOT", "dSIG"];

export interface RawChunk {
  type: string;
  body: Uint8Array;
  /** With its framing. */
  bytes: Uint8Array;
}

export function splitChunks(file: Uint8Array): { chunks: RawChunk[]; trailer: Uint8Array } {
  const chunks: RawChunk[] = [];
  let offset = SIGNATURE.length;
  while (offset + FRAMING_BYTES <= file.length && chunks.at(-1)?.type !== "IEND") {
    const bytes = file.subarray(offset, offset + FRAMING_BYTES + dataView(file).getUint32(offset));
    chunks.push({ type: String.fromCharCode(...bytes.subarray(4, 8)), body: bytes.subarray(8, -4), bytes });
    offset += bytes.length;
  }
  return { chunks, trailer: file.subarray(offset) };
}

function packChunk(type: string, body: Uint8Array): Uint8Array {
  const content = concat([latin1(type), body]);
  return concat([bigEndian(body.length), content, bigEndian(crc32(content))]);
}

export async function strip(file: Uint8Array, { exif, stripEmbedded }: StripOptions, job: Job): Promise<Uint8Array> {
  const { chunks, trailer } = splitChunks(file);
  warnOfRemovedData(trailer.length, "PNG", job);
  const parts: Uint8Array[] = [];
  for (const { type, body, bytes } of chunks) {
    if (type === "gdAT") parts.push(packChunk(type, await stripEmbedded(body)));
    else if ([IMAGE_TYPES, COLOR_TYPES, GAIN_MAP_TYPES].some((types) => types.includes(type))) parts.push(bytes);
  }
  return concat([latin1(SIGNATURE), ...parts.toSpliced(1, 0, ...(exif ? [packChunk("eXIf", exif)] : []))]);
}

/** How a file stores its samples, which is what bKGD and sBIT are expressed in. */
class SampleFormat {
  readonly isIndexed: boolean;
  readonly colorCount: number;
  readonly hasAlpha: boolean;
  readonly depth: number;
  readonly maxPaletteBytes: number;
  palette: Uint8Array;

  constructor(chunks: RawChunk[]) {
    const [{ body }] = chunks;
    this.isIndexed = body[IHDR.colorType] === PALETTE_TYPE;
    this.colorCount = body[IHDR.colorType] & COLOR_TYPE_BIT.color ? 3 : 1;
    this.hasAlpha = (body[IHDR.colorType] & COLOR_TYPE_BIT.alpha) !== 0;
    this.depth = this.isIndexed ? 8 : body[IHDR.depth];
    this.maxPaletteBytes = 3 << body[IHDR.depth];
    this.palette = chunks.find(({ type }) => type === "PLTE")?.body ?? new Uint8Array();
  }

  /** Red, green and blue from 0 to 1. */
  decodeBackground(body: Uint8Array): number[] {
    return [0, 1, 2].map((channel) => {
      const offset = 2 * (channel % this.colorCount);
      const sample = this.isIndexed ? this.palette[3 * body[0] + channel] : (body[offset] << 8) | body[offset + 1];
      return (sample ?? 0) / (2 ** this.depth - 1);
    });
  }

  /** The nearest colour that this format can name. A palette that has room gets a new entry for it. */
  encodeBackground(color: number[]): Uint8Array {
    const samples = color.map((level) => Math.round(level * (2 ** this.depth - 1)));
    if (!this.isIndexed) {
      const stored = this.colorCount === 3 ? samples : [Math.round((samples[0] + samples[1] + samples[2]) / 3)];
      return Uint8Array.from(stored.flatMap((sample) => [sample >> 8, sample]));
    }
    const distances = Array.from({ length: this.palette.length / 3 }, (_, index) =>
      Math.hypot(...samples.map((sample, channel) => sample - this.palette[3 * index + channel])),
    );
    const minDistance = Math.min(...distances);
    if (minDistance === 0 || this.palette.length >= this.maxPaletteBytes)
      return Uint8Array.of(distances.indexOf(minDistance));
    this.palette = concat([this.palette, Uint8Array.from(samples)]);
    return Uint8Array.of(distances.length);
  }

  convertSignificantBits(body: Uint8Array, source: SampleFormat): Uint8Array {
    const colors = [0, 1, 2].map((channel) => body[channel % source.colorCount]);
    const alpha = source.hasAlpha ? body[source.colorCount] : this.depth;
    const bits = [...(this.colorCount === 3 ? colors : [Math.max(...colors)]), ...(this.hasAlpha ? [alpha] : [])];
    return Uint8Array.from(bits, (count) => Math.min(count, this.depth));
  }
}

export async function restore(
  output: Uint8Array,
  source: Uint8Array,
  isSameImage: boolean,
): Promise<Uint8Array | undefined> {
  const [{ chunks: outputChunks }, { chunks: sourceChunks, trailer }] = [splitChunks(output), splitChunks(source)];
  const hasType = (types: string[]): boolean => sourceChunks.some(({ type }) => types.includes(type));
  if (!isSameImage && hasType(GAIN_MAP_TYPES)) return undefined;
  const [outputFormat, sourceFormat] = [new SampleFormat(outputChunks), new SampleFormat(sourceChunks)];
  // A profile is for grey or for colour.
  const keepsColors = isSameImage && (outputFormat.colorCount === sourceFormat.colorCount || !hasType(["iCCP"]));
  const isFromOutput = ({ type, body }: RawChunk): boolean => {
    if (COLOR_TYPES.includes(type)) return !keepsColors;
    return IMAGE_TYPES.includes(type) || (!isSameImage && ![undefined, "notice"].includes(roleOf(type, body)));
  };
  let background: Uint8Array[] = [];
  const carried = sourceChunks.flatMap((chunk) => {
    const { type, body, bytes } = chunk;
    if (type === "bKGD")
      background = [packChunk(type, outputFormat.encodeBackground(sourceFormat.decodeBackground(body)))];
    if (type === "sBIT") return packChunk(type, outputFormat.convertSignificantBits(body, sourceFormat));
    return type === "bKGD" || DERIVED_TYPES.includes(type) || isFromOutput(chunk) ? [] : bytes;
  });
  const image = outputChunks.filter(isFromOutput);
  const dataIndex = image.findIndex(({ type }) => type === "IDAT");
  const parts = image.map(({ type, bytes }) => (type === "PLTE" ? packChunk(type, outputFormat.palette) : bytes));
  // bKGD must follow PLTE, and sBIT and the colour chunks must precede it.
  const [header, beforeData, data] = [parts[0], parts.slice(1, dataIndex), parts.slice(dataIndex)];
  return concat([latin1(SIGNATURE), header, ...carried, ...beforeData, ...background, ...data, trailer]);
}
