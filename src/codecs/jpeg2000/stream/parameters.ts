// What the marker segments of a codestream say (T.800 annex A), for the reader and the writer.
import { type Box, intersect } from "../box.ts";

export const MARKER = {
  SOC: 0xff4f,
  CAP: 0xff50,
  SIZ: 0xff51,
  COD: 0xff52,
  COC: 0xff53,
  TLM: 0xff55,
  PLT: 0xff58,
  QCD: 0xff5c,
  QCC: 0xff5d,
  RGN: 0xff5e,
  POC: 0xff5f,
  PPM: 0xff60,
  PPT: 0xff61,
  COM: 0xff64,
  SOT: 0xff90,
  SOP: 0xff91,
  EPH: 0xff92,
  SOD: 0xff93,
  EOC: 0xffd9,
};

/** Bits of Rsiz and Pcap. */
export const CAPABILITY = { part2: 0x8000, highThroughput: 0x4000, part15: 0x00020000 };
export const BLOCK_STYLE = { bypass: 0x01, terminateAll: 0x04, highThroughput: 0x40, mixed: 0x80 };
export const ORDER = { LRCP: 0, RLCP: 1, RPCL: 2, PCRL: 3, CPRL: 4 };
export const QUANTIZATION = { none: 0, derived: 1, expounded: 2 };
export const MANTISSA_BITS = 11;
/** Precincts of 2^15 by 2^15. */
export const LARGEST_PRECINCTS = 0xff;

export interface Component {
  depth: number;
  signed: boolean;
  dx: number;
  dy: number;
}

/** SIZ. */
export interface Canvas {
  picture: Box;
  /** The first tile, before it is cut to the picture. */
  firstTile: Box;
  components: Component[];
  highThroughput: boolean;
}

/** The part of COD that COC can override. */
export interface Coding {
  levels: number;
  blockWidth: number;
  blockHeight: number;
  blockStyle: number;
  reversible: boolean;
  /** For each resolution, the exponents of a precinct's height and width, a nibble each. */
  precincts: number[];
}

export interface Quantization {
  style: number;
  guardBits: number;
  /** For each subband, the exponent above MANTISSA_BITS of mantissa. */
  steps: number[];
}

/** One entry of POC. Ends are not included. */
export interface Progression {
  order: number;
  layerEnd: number;
  resolutionStart: number;
  resolutionEnd: number;
  componentStart: number;
  componentEnd: number;
}

export interface ComponentStyle {
  coding: Coding;
  quantization: Quantization;
  regionShift: number;
}

/** All that holds for one tile. */
export interface TileStyle {
  layers: number;
  /** Whether the first three components go through the colour transform. */
  decorrelated: boolean;
  progressions: Progression[];
  components: ComponentStyle[];
}

export function wholeProgression(order: number): Progression {
  const all = Number.POSITIVE_INFINITY;
  return { order, layerEnd: all, resolutionStart: 0, resolutionEnd: all, componentStart: 0, componentEnd: all };
}

export function tileCounts({ picture, firstTile }: Canvas): { across: number; down: number } {
  return {
    across: Math.ceil((picture.x1 - firstTile.x0) / (firstTile.x1 - firstTile.x0)),
    down: Math.ceil((picture.y1 - firstTile.y0) / (firstTile.y1 - firstTile.y0)),
  };
}

export function tileBox(canvas: Canvas, index: number): Box {
  const { x0, y0, x1, y1 } = canvas.firstTile;
  const { across } = tileCounts(canvas);
  const [right, down] = [(index % across) * (x1 - x0), Math.floor(index / across) * (y1 - y0)];
  return intersect(canvas.picture, { x0: x0 + right, y0: y0 + down, x1: x1 + right, y1: y1 + down });
}
