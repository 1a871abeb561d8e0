// Reads and checks the marker segments of the main header and of tile-part headers (T.800 annex A).
import { corrupt, unsupported } from "../../../errors.ts";
import { areaOf, shrink } from "../box.ts";
import { LABEL, MAX_COMPONENTS, MAX_DEPTH, MAX_HEADER_PARTS, MAX_LAYERS, MAX_TILES, requireAtMost } from "../limits.ts";
import { FieldReader } from "../stream/fields.ts";
import {
  CAPABILITY,
  type Canvas,
  type Coding,
  type Component,
  type ComponentStyle,
  LARGEST_PRECINCTS,
  MANTISSA_BITS,
  MARKER,
  ORDER,
  type Progression,
  QUANTIZATION,
  type Quantization,
  type TileStyle,
  tileCounts,
  wholeProgression,
} from "../stream/parameters.ts";

const MAX_LEVELS = 32;
const MAX_BLOCK_SAMPLES = 4096;
/** The key of what COD and QCD say about every component. */
const ALL = -1;

/** By bit of Rsiz. */
const PART_2_FEATURES = [
  "variable DC offsets",
  "variable scalar quantisation",
  "trellis-coded quantisation",
  "visual masking",
  "single-sample overlap",
  "arbitrary decomposition styles",
  "arbitrary wavelet kernels",
  "symmetric wavelet kernels",
  "multiple component transforms",
  "non-linear point transforms",
  "regions of interest of arbitrary shape",
  "precinct-dependent quantisation",
];

/** Markers that only those features use, with the feature's bit. */
const PART_2_MARKERS = new Map([
  [0xff70, 0],
  [0xff71, 3],
  [0xff72, 5],
  [0xff73, 5],
  [0xff74, 8],
  [0xff75, 8],
  [0xff76, 9],
  [0xff77, 8],
  [0xff78, 8],
  [0xff79, 6],
  [0xff5a, 11],
  [0xff5b, 11],
]);

const part2 = (bit: number): Error => unsupported(LABEL, `${PART_2_FEATURES[bit]} (Part 2)`);

/** The content of one of several segments that count themselves. */
export interface Numbered {
  index: number;
  bytes: Uint8Array;
}

export interface MainHeader {
  canvas: Canvas;
  header: Header;
  style: TileStyle;
}

/** What the main header, or all the headers of one tile, say. */
export class Header {
  general: { order: number; layers: number; decorrelated: boolean } | undefined;
  readonly codings = new Map<number, Coding>();
  readonly quantizations = new Map<number, Quantization>();
  readonly regionShifts = new Map<number, number>();
  readonly progressions: Progression[] = [];
  /** The contents of PPM or PPT segments. */
  readonly packed: Numbered[] = [];
  hasPartList = false;
  /** The contents of TLM segments, where they are of use. */
  readonly partLists: Numbered[] = [];

  /** Whether it has anything that `styleOf` reads. */
  get hasStyle(): boolean {
    return this.codings.size + this.quantizations.size + this.regionShifts.size + this.progressions.length > 0;
  }
}

function readComponent(fields: FieldReader): Component {
  const [format, dx, dy] = fields.slice(3);
  const depth = (format & 0x7f) + 1;
  if (depth > MAX_DEPTH) throw unsupported(LABEL, `samples of ${depth} bits`);
  if (dx === 0 || dy === 0) throw corrupt(LABEL, "a component has a subsampling of 0");
  return { depth, signed: format > 0x7f, dx, dy };
}

export function readCanvas(content: Uint8Array): Canvas {
  const fields = new FieldReader(content, "SIZ segment");
  const capabilities = fields.take(2);
  const extension = PART_2_FEATURES.findIndex((_, bit) => capabilities & (1 << bit));
  if (capabilities & CAPABILITY.part2 && extension >= 0) throw part2(extension);
  const [x1, y1, x0, y0, tileWidth, tileHeight, left, top] = Array.from({ length: 8 }, () => fields.take(4));
  const picture = { x0, y0, x1, y1 };
  const firstTile = { x0: left, y0: top, x1: left + tileWidth, y1: top + tileHeight };
  if (areaOf(picture) === 0) throw corrupt(LABEL, "its picture is empty");
  if (left > x0 || top > y0 || firstTile.x1 <= x0 || firstTile.y1 <= y0)
    throw corrupt(LABEL, "its first tile misses the picture's corner");
  const count = fields.take(2);
  if (count === 0) throw corrupt(LABEL, "it has no components");
  requireAtMost(count, MAX_COMPONENTS, "components");
  const components = Array.from({ length: count }, () => readComponent(fields));
  if (components.some(({ dx, dy }) => areaOf(shrink(picture, dx, dy)) === 0))
    throw corrupt(LABEL, "a component has no samples");
  const canvas = { picture, firstTile, components, highThroughput: (capabilities & CAPABILITY.highThroughput) !== 0 };
  const { across, down } = tileCounts(canvas);
  requireAtMost(across * down, MAX_TILES, "tiles");
  return canvas;
}

function readCoding(fields: FieldReader, hasPrecincts: boolean): Coding {
  const [levels, across, down, blockStyle, wavelet] = fields.slice(5);
  const [blockWidth, blockHeight] = [2 ** (across + 2), 2 ** (down + 2)];
  if (levels > 0x7f) throw part2(5);
  if (wavelet > 1) throw part2(6);
  if (levels > MAX_LEVELS) throw corrupt(LABEL, `it has ${levels} wavelet levels`);
  if (blockWidth * blockHeight > MAX_BLOCK_SAMPLES)
    throw corrupt(LABEL, `its code-blocks have more than ${MAX_BLOCK_SAMPLES} samples`);
  const precincts = hasPrecincts ? [...fields.slice(levels + 1)] : new Array(levels + 1).fill(LARGEST_PRECINCTS);
  if (precincts.slice(1).some((sides) => sides % 16 === 0 || sides < 16))
    throw corrupt(LABEL, "a precinct has a side of 1");
  return { levels, blockWidth, blockHeight, blockStyle, reversible: wavelet === 1, precincts };
}

function readOrder(fields: FieldReader): number {
  const order = fields.take(1);
  if (order > ORDER.CPRL) throw corrupt(LABEL, `there is no progression order ${order}`);
  return order;
}

function readGeneralCoding(fields: FieldReader, header: Header): void {
  const [flags, order, layers, transform] = [fields.take(1), readOrder(fields), fields.take(2), fields.take(1)];
  if (flags > 7) throw unsupported(LABEL, "shifted code-block partitions (Part 2)");
  if (transform > 1) throw part2(8);
  if (layers === 0) throw corrupt(LABEL, "it has no layers");
  requireAtMost(layers, MAX_LAYERS, "layers");
  header.general = { order, layers, decorrelated: transform === 1 };
  header.codings.set(ALL, readCoding(fields, (flags & 1) === 1));
}

function readQuantization(fields: FieldReader): Quantization {
  const flags = fields.take(1);
  const style = flags & 31;
  if (style > QUANTIZATION.expounded) throw part2(style === 3 ? 1 : 2);
  const size = style === QUANTIZATION.none ? 1 : 2;
  const steps = Array.from({ length: Math.min(Math.floor(fields.left / size), 3 * MAX_LEVELS + 1) }, () =>
    size === 1 ? (fields.take(1) >> 3) << MANTISSA_BITS : fields.take(2),
  );
  return { style, guardBits: flags >> 5, steps };
}

function readProgressions(fields: FieldReader, indexBytes: number, progressions: Progression[]): void {
  while (fields.left > 0) {
    const [resolutionStart, componentStart, layerEnd] = [fields.take(1), fields.take(indexBytes), fields.take(2)];
    const [resolutionEnd, componentEnd] = [fields.take(1), fields.take(indexBytes) || MAX_COMPONENTS];
    progressions.push({
      order: readOrder(fields),
      layerEnd,
      resolutionStart,
      resolutionEnd,
      componentStart,
      componentEnd,
    });
    requireAtMost(progressions.length, MAX_HEADER_PARTS, "progression changes");
  }
}

/** Adds one segment to `header`. Those that only help to find things, and comments, are passed over. */
export function readSegment(marker: number, content: Uint8Array, canvas: Canvas, header: Header): void {
  const fields = new FieldReader(content, `marker segment ${marker.toString(16).toUpperCase()}`);
  const indexBytes = canvas.components.length > 256 ? 2 : 1;
  const component = (): number => {
    const index = fields.take(indexBytes);
    if (index >= canvas.components.length) throw corrupt(LABEL, `a header names component ${index}, which it lacks`);
    return index;
  };
  const feature = PART_2_MARKERS.get(marker);
  if (feature !== undefined) throw part2(feature);
  if (marker === MARKER.COD) readGeneralCoding(fields, header);
  else if (marker === MARKER.COC) header.codings.set(component(), readCoding(fields, (fields.take(1) & 1) === 1));
  else if (marker === MARKER.QCD) header.quantizations.set(ALL, readQuantization(fields));
  else if (marker === MARKER.QCC) header.quantizations.set(component(), readQuantization(fields));
  else if (marker === MARKER.TLM) header.hasPartList = true;
  else if (marker === MARKER.POC) readProgressions(fields, indexBytes, header.progressions);
  else if (marker === MARKER.PPM || marker === MARKER.PPT)
    header.packed.push({ index: fields.take(1), bytes: fields.slice() });
  else if (marker === MARKER.RGN) {
    const index = component();
    if (fields.take(1) !== 0) throw part2(10);
    header.regionShifts.set(index, fields.take(1));
  } else if (marker === MARKER.CAP && fields.take(4) & ~CAPABILITY.part15) {
    throw unsupported(LABEL, "extended capabilities other than HTJ2K (Part 2 or later)");
  }
}

/** `headers` come in order of precedence: the tile's, if any, then the main one. */
export function styleOf(canvas: Canvas, headers: Header[]): TileStyle {
  const general = headers.find((header) => header.general)?.general;
  const components = canvas.components.map((_, index): ComponentStyle => {
    const first = <T>(table: (header: Header) => Map<number, T>): T | undefined =>
      headers.reduce<T | undefined>(
        (found, header) => found ?? table(header).get(index) ?? table(header).get(ALL),
        undefined,
      );
    const [coding, quantization] = [first((header) => header.codings), first((header) => header.quantizations)];
    if (!coding || !quantization) throw corrupt(LABEL, `it has no ${coding ? "QCD" : "COD"} segment`);
    if (quantization.steps.length < (quantization.style === QUANTIZATION.derived ? 1 : 3 * coding.levels + 1))
      throw corrupt(LABEL, "it has fewer step sizes than subbands");
    return { coding, quantization, regionShift: first((header) => header.regionShifts) ?? 0 };
  });
  if (!general) throw corrupt(LABEL, "it has no COD segment");
  const decorrelated = general.decorrelated && components.length >= 3;
  const isLikeFirst = (index: number): boolean =>
    canvas.components[index].dx === canvas.components[0].dx &&
    canvas.components[index].dy === canvas.components[0].dy &&
    components[index].coding.reversible === components[0].coding.reversible;
  if (decorrelated && !(isLikeFirst(1) && isLikeFirst(2)))
    throw corrupt(LABEL, "its colour transform joins unlike components");
  const changes = headers.find((header) => header.progressions.length > 0)?.progressions;
  return {
    layers: general.layers,
    decorrelated,
    progressions: changes ?? [wholeProgression(general.order)],
    components,
  };
}
