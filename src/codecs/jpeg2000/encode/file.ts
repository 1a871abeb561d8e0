// Writes the boxes and marker segments round the packets.

import { memory } from "../../../backends/wasm/heap.ts";
import { concat, dataView, latin1 } from "../../../core/bytes.ts";
import type { WriteOptions } from "../../../core/codec.ts";
import type { Job } from "../../../core/job.ts";
import type { Sink } from "../../../io/sink.ts";
import type { Spool } from "../../../io/spool.ts";
import type { Density, Metadata } from "../../../types.ts";
import type { Jpeg2000Options } from "../options.ts";
import { CHANNEL_TYPE, COLOR_METHOD, COLOR_SPACE, METADATA_UUID, SIGNATURE } from "../stream/boxes.ts";
import { segment, u16, u32 } from "../stream/fields.ts";
import type { Tile } from "../stream/layout.ts";
import {
  CAPABILITY,
  type Canvas,
  type Component,
  LARGEST_PRECINCTS,
  MANTISSA_BITS,
  MARKER,
  QUANTIZATION,
  type Quantization,
  type TileStyle,
} from "../stream/parameters.ts";
import type { EncodedBlock } from "./band-encoder.ts";
import { Chain, Pieces } from "./packets.ts";
import type { Setup } from "./setup.ts";
import { partsOf, type TilePart, writeTileParts } from "./tile-parts.ts";

const BOX_HEADER_BYTES = 8;
/** What goes to a sink at a time. */
export const PIECE_BYTES = 2 ** 20;
const WAVELET_COMPRESSION = 7;
const MIXED_DEPTHS = 255;
/** In Ccap15. */
const HT_IRREVERSIBLE = 0x20;
const HT_LEAST_MAGNITUDE_BITS = 8;

const formatOf = ({ depth, signed }: Component): number => depth - 1 + (signed ? 0x80 : 0);

function box(type: string, ...parts: (Uint8Array | number[])[]): Uint8Array {
  const content = concat(parts.map((part) => Uint8Array.from(part)));
  return concat([Uint8Array.from(u32(BOX_HEADER_BYTES + content.length)), latin1(type), content]);
}

/** Samples a metre are a 16-bit number, over the 254 tenths of a millimetre in an inch, times a power of ten. */
function resolutionBox({ x, y }: Density): Uint8Array {
  const axes = [y, x].map((perInch) => {
    const digits = Math.floor(Math.log10(0xffff / perInch));
    return { ratio: [Math.round(perInch * 10 ** digits), 254].flatMap(u16), exponent: (4 - digits) & 0xff };
  });
  return box(
    "res ",
    box(
      "resc",
      axes.flatMap(({ ratio }) => ratio),
      axes.map(({ exponent }) => exponent),
    ),
  );
}

function headerBox({ picture, components }: Canvas, { icc, density }: Metadata): Uint8Array {
  const formats = components.map(formatOf);
  const isMixed = formats.some((format) => format !== formats[0]);
  const colors = components.length < 3 ? 1 : 3;
  const hasChroma = colors === 3 && components[1].dx * components[1].dy > components[0].dx * components[0].dy;
  const space = colors === 1 ? COLOR_SPACE.gray : hasChroma ? COLOR_SPACE.sycc : COLOR_SPACE.srgb;
  const size = [...u32(picture.y1), ...u32(picture.x1), ...u16(components.length)];
  const boxes = [box("ihdr", size, [isMixed ? MIXED_DEPTHS : formats[0], WAVELET_COMPRESSION, 0, 0])];
  if (isMixed) boxes.push(box("bpcc", formats));
  boxes.push(
    icc
      ? box("colr", [COLOR_METHOD.restrictedProfile, 0, 0], icc)
      : box("colr", [COLOR_METHOD.enumerated, 0, 0], u32(space)),
  );
  if (components.length === colors + 1) {
    const roles = components.map((_, index) =>
      index < colors ? [index, CHANNEL_TYPE.color, index + 1] : [index, CHANNEL_TYPE.alpha, 0],
    );
    boxes.push(box("cdef", [components.length, ...roles.flat()].flatMap(u16)));
  }
  if (density) boxes.push(resolutionBox(density));
  return box("jp2h", ...boxes);
}

/** All that comes before the codestream. The last box's length is left for `assemble`. */
export function preamble(canvas: Canvas, { container = true, metadata }: WriteOptions<Jpeg2000Options>): Uint8Array {
  if (!container) return new Uint8Array(0);
  const brand = latin1(canvas.highThroughput ? "jph " : "jp2 ");
  const notes = (["exif", "xmp", "iptc"] as const).flatMap((name) => {
    const content = metadata[name];
    return content ? [box("uuid", latin1(METADATA_UUID[name]), content)] : [];
  });
  return concat([
    latin1(SIGNATURE),
    box("ftyp", brand, u32(0), brand),
    headerBox(canvas, metadata),
    ...notes,
    ...(metadata.xml ?? []).map((content) => box("xml ", content)),
    box("jp2c"),
  ]);
}

function quantizationFields({ style, guardBits, steps }: Quantization): number[] {
  return [
    (guardBits << 5) | style,
    ...(style === QUANTIZATION.none ? steps.map((step) => (step >> MANTISSA_BITS) << 3) : steps.flatMap(u16)),
  ];
}

function capabilities({ components }: TileStyle): number[] {
  const planesOf = ({ guardBits, steps }: Quantization): number =>
    guardBits + (Math.max(...steps) >> MANTISSA_BITS) - 1;
  const planes = Math.max(HT_LEAST_MAGNITUDE_BITS, ...components.map(({ quantization }) => planesOf(quantization)));
  const flags = (components[0].coding.reversible ? 0 : HT_IRREVERSIBLE) + planes - HT_LEAST_MAGNITUDE_BITS;
  return segment(MARKER.CAP, [...u32(CAPABILITY.part15), ...u16(flags)]);
}

function mainHeader({ picture, firstTile, components, highThroughput }: Canvas, style: TileStyle): number[] {
  const { levels, blockWidth, blockHeight, blockStyle, reversible, precincts } = style.components[0].coding;
  const hasPrecincts = precincts.some((sides) => sides !== LARGEST_PRECINCTS);
  const grid = [picture.x1, picture.y1, 0, 0, firstTile.x1, firstTile.y1, 0, 0].flatMap(u32);
  const formats = components.flatMap((component) => [formatOf(component), component.dx, component.dy]);
  const general = [+hasPrecincts, style.progressions[0].order, ...u16(style.layers), +style.decorrelated];
  const [usual, ...others] = style.components.map(({ quantization }) => quantizationFields(quantization));
  const exceptions = others.flatMap((fields, index) => {
    const component = components.length > 256 ? u16(index + 1) : [index + 1];
    return fields.every((byte, at) => byte === usual[at]) ? [] : segment(MARKER.QCC, [...component, ...fields]);
  });
  return [
    ...u16(MARKER.SOC),
    ...segment(MARKER.SIZ, [
      ...u16(highThroughput ? CAPABILITY.highThroughput : 0),
      ...grid,
      ...u16(components.length),
      ...formats,
    ]),
    ...(highThroughput ? capabilities(style) : []),
    ...segment(MARKER.COD, [
      ...general,
      levels,
      Math.log2(blockWidth) - 2,
      Math.log2(blockHeight) - 2,
      blockStyle,
      +reversible,
      ...(hasPrecincts ? precincts : []),
    ]),
    ...segment(MARKER.QCD, usual),
    ...exceptions,
  ];
}

/** `finished` has the parts of the first tiles, where those were made early. */
export function codestream(setup: Setup, tiles: Tile<EncodedBlock>[], finished: TilePart[][] = []): Chain {
  const parts = tiles.flatMap((tile, index) => finished[index] ?? partsOf(setup, tile, index));
  const [start, end] = [mainHeader(setup.canvas, tiles[0].style), u16(MARKER.EOC)];
  return new Chain([new Pieces(start), ...writeTileParts(setup, parts), new Pieces(end)]);
}

/** Fills in the last box's length. One that passes 32 bits is given as 0, which is up to the end of the file. */
function withLength(boxes: Uint8Array, { length }: Chain): Uint8Array {
  const stated = BOX_HEADER_BYTES + length < 2 ** 32 ? BOX_HEADER_BYTES + length : 0;
  if (boxes.length > 0) dataView(boxes).setUint32(boxes.length - BOX_HEADER_BYTES, stated);
  return boxes;
}

/** The ranges of `chain` lie in `source`. */
export function assemble(
  boxes: Uint8Array,
  chain: Chain,
  job: Job,
  source: Uint8Array = new Uint8Array(memory.buffer),
): Uint8Array {
  job.arena.hold(boxes.length + chain.length);
  const file = new Uint8Array(boxes.length + chain.length);
  file.set(withLength(boxes, chain));
  const { buffer, byteOffset } = source;
  let at = boxes.length;
  for (const { headers, ranges } of chain.links) {
    let copied = 0;
    for (let index = 0; index < ranges.length; index += 3) {
      while (copied < ranges[index]) file[at++] = headers[copied++];
      file.set(new Uint8Array(buffer, byteOffset + ranges[index + 1], ranges[index + 2]), at);
      at += ranges[index + 2];
    }
    while (copied < headers.length) file[at++] = headers[copied++];
  }
  return file;
}

/** As `assemble`, for ranges that lie in `spool`. It sends the file to `sink`, and returns the last of it. */
export async function send(boxes: Uint8Array, chain: Chain, spool: Spool, sink: Sink, job: Job): Promise<Uint8Array> {
  await sink.write(withLength(boxes, chain));
  let [piece, at] = [new Uint8Array(PIECE_BYTES), 0];
  const flush = async (): Promise<void> => {
    await sink.write(piece.subarray(0, at));
    await job.checkpoint("encode", 1);
    [piece, at] = [new Uint8Array(PIECE_BYTES), 0];
  };
  for (const { headers, ranges } of chain.links) {
    for (let [index, copied] = [0, 0]; index <= ranges.length; index += 3) {
      const [headersEnd = headers.length, offset = 0, length = 0] = ranges.slice(index, index + 3);
      for (; copied < headersEnd; piece[at++] = headers[copied++]) if (at === PIECE_BYTES) await flush();
      // A code-block is far smaller than a piece.
      if (at + length > PIECE_BYTES) await flush();
      spool.readInto(piece.subarray(at, at + length), offset);
      at += length;
    }
  }
  return piece.subarray(0, at);
}
