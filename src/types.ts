// The public data types.

import type * as codecs from "./codecs/list.ts";
import type { Diagnostic } from "./diagnostics.ts";

/** A file that is read by ranges. */
export interface ByteSource {
  size: number;
  /** Gives exactly `length` bytes. It is never asked for any past `size`. */
  read(offset: number, length: number): Promise<Uint8Array>;
  /** Names these exact bytes, so that an index of them may be kept between calls. */
  version?: string;
}

/** A stream may say how many bytes it has, which lets a job reserve its memory before it reads them. */
export type Stream = (ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>) & { size?: number };

export type Source = Uint8Array | ArrayBuffer | Blob | Stream | ByteSource;

type Codecs = typeof codecs;
export type Format = keyof Codecs;
export type OutputFormat = { [Name in Format]: Codecs[Name] extends { writer: unknown } ? Name : never }[Format];

export const BACKENDS = ["auto", "reference", "simd", "webgpu"] as const;
export type Backend = (typeof BACKENDS)[number];

/** Grey, grey and alpha, RGB, RGBA. */
export type Channels = 1 | 2 | 3 | 4;

/** Pixels an inch, across and down. */
export interface Density {
  x: number;
  y: number;
}

/** A colour space by the numbers of ITU-T H.273. */
export interface CodePoints {
  primaries: number;
  transfer: number;
  /** Whether the RGB samples run from 16 to 235, of 255. */
  isNarrow?: boolean;
}

export interface Metadata {
  icc?: Uint8Array;
  /** Starts at the TIFF header, without the "Exif" prefix of JPEG. */
  exif?: Uint8Array;
  xmp?: Uint8Array;
  /** IPTC's datasets, without Photoshop's wrapping. */
  iptc?: Uint8Array;
  /** The XML boxes of a JP2 file. */
  xml?: Uint8Array[];
  density?: Density;
  /** PNG's gAMA, such as 0.45455. It is kept in a PNG, and never applied. */
  gamma?: number;
  /** PNG's cHRM, likewise: x and y of white, red, green and blue. */
  chromaticities?: number[];
}

export interface Shape {
  width: number;
  height: number;
  channels: Channels;
  /** Samples run from 0 to 2^depth - 1. They take one byte up to 8 bits, and two above. */
  depth: number;
}

/** Interleaved rows with no padding, and straight alpha. */
export interface Image extends Shape {
  data: Uint8Array | Uint16Array;
  metadata?: Metadata;
}

/** The array type of the bare methods: row-major values with no padding. */
export interface Grid<Data extends ArrayLike<number> = ArrayLike<number>> {
  width: number;
  height: number;
  data: Data;
}

/** A whole, composited frame of an animation, or a page. */
export interface Frame extends Image {
  /** 0 for a still or a page. */
  durationMs: number;
}

/** An animation as pixels. All its frames have one shape. */
export interface Frames {
  /** One without `durationMs` shows for 100 ms. */
  frames: Iterable<FrameToWrite> | AsyncIterable<FrameToWrite>;
  /** How many times it plays; 0, the default, is for ever. */
  loop?: number;
}

export type FrameToWrite = ((Image | ImageData) & { durationMs?: number }) | ImageBitmap | VideoFrame;

/** One component at its own size and depth, before palette, upsampling or colour conversion. */
export interface Plane {
  width: number;
  height: number;
  depth: number;
  signed: boolean;
  /** Picture pixels to one sample, across and down. */
  dx: number;
  dy: number;
  data: Int32Array;
}

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Report {
  /** The engine that ran the method's transform or search. */
  backend: Backend;
  diagnostics: Diagnostic[];
  /** The messages of `diagnostics`. */
  warnings: string[];
  /** Present where `partial` made up pixels that the file lacks. */
  incomplete?: true;
}

export interface Encoded extends Report {
  bytes: Uint8Array<ArrayBuffer>;
  format: Format;
  mime: string;
  width: number;
  height: number;
}

export interface Optimized extends Encoded {
  /** The size of the file that it was made from. */
  sourceBytes: number;
}

/** What the header says. `width` and `height` are those of the upright picture. */
export interface Info extends Shape {
  format: Format;
  mime: string;
  hasAlpha: boolean;
  frames: number;
  /** How many times an animation plays; 0 is for ever. */
  loop?: number;
  /** The EXIF orientation, 1 to 8. */
  orientation: number;
  /** Pixels an inch, across, where the file says. */
  density?: number;
  /** Set if the file describes its colours by an ICC profile, or in another way that is not sRGB. */
  hasProfile?: true;
  /** Set if its samples are signed. */
  signed?: true;
  /** The wavelet levels of a JPEG 2000. */
  levels?: number;
  /** The size of its tiles, if it has several. */
  tile?: { width: number; height: number };
  /** For a JPEG 2000, with the option `structure`. */
  structure?: Structure;
  diagnostics: Diagnostic[];
}

/** How a codestream is laid out, going by its main header and its first tile. */
export interface Structure {
  /** Only the first can be lossless. */
  wavelet: "5-3" | "9-7";
  /** Such as "RPCL", or a list if it changes. */
  progression: string;
  layers: number;
  codeBlock: { width: number; height: number };
  /** From the finest resolution down, unless they are as large as can be. */
  precincts?: { width: number; height: number }[];
  tiles: number;
  /** Those of one tile, where the file says. */
  tileParts?: number;
  index: ("TLM" | "PLT")[];
}

export interface Comparison {
  psnr: number;
  ssim: number;
  maxError: number;
  /** With `perceptual`: 100 for equal pictures, 90 where they cannot be told apart, 70 for high quality and 50 for medium. */
  ssimulacra2?: number;
  diagnostics: Diagnostic[];
  /** Only where there are any, as when a picture has frames that were not compared. */
  warnings?: string[];
}

export interface Progress {
  stage: string;
  /** How much of the stage is done, 0 to 1. */
  fraction: number;
}

/** What a job says that it will take. The time is a cautious estimate. */
export interface Statement {
  memoryBytes: number;
  cpuMs: number;
}

export interface Limits {
  /** Pixels of a source or a result, over all the frames that are decoded. */
  pixels: number;
  /** The height of a source or a result. Every row costs time, however narrow it is. */
  rows: number;
  frames: number;
  inputBytes: number;
  /** WebAssembly memory, outside libraries' heaps, and the JavaScript buffers that the job holds. */
  memoryBytes: number;
  /** Scans of a JPEG. */
  scans: number;
  /** A job whose estimated CPU time is longer is refused before it starts. */
  cpuMs: number;
}
