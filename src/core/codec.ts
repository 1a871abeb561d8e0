// What a format gives the pipeline: a descriptor in src/codecs/<name>/codec.ts, which loads its reader and its writer.

import type { Cost } from "../backends/webgpu/choice.ts";
import type { Diagnostic } from "../diagnostics.ts";
import { createDiagnostic } from "../diagnostics.ts";
import type { Input } from "../io/input.ts";
import type { Sink } from "../io/sink.ts";
import type { Need } from "../memory/need.ts";
import type { Fields } from "../options/fields.ts";
import type { CodePoints, Format, Info, Metadata, OutputFormat, Plane, Rect, Shape, Structure } from "../types.ts";
import type { Job } from "./job.ts";
import { type Rows, shapeOf } from "./rows.ts";
import type { Size } from "./turn.ts";
import type { VideoFormat } from "./video.ts";

/** Facts that the pipeline and the shells go by, so that none of them tests a format's name. */
export interface Traits {
  /** Whether it keeps every sample, always or with the option `lossless`. */
  lossless?: "always" | "optional";
  /** Whether `encode` leaves its samples in the source's colour space unless told otherwise. */
  keepsSamples?: boolean;
  isForBrowsers?: boolean;
  /** Whether, given a sink, it writes a very large picture without holding the file. */
  spools?: boolean;
  /** Whether a region or a scale of it is read by ranges. Until then, its size is not held to the limit. */
  readsRanges?: boolean;
  /** Whether it has no resolution of its own, so that it is drawn at whatever size is asked for. */
  isVector?: boolean;
  /** Whether it is written with every frame: with the option `anim`, or unless that is false. */
  animates?: "onRequest" | "byDefault";
  /** Whether it stores planes of video, which are read and written in constant memory however many there are. */
  isVideo?: boolean;
  /** Whether its writer holds a whole clip to `targetBytes` or `bpp`. */
  sizesClips?: boolean;
  /** Whether `decode` writes it without loss unless a rate is given. */
  isDecodeLossless?: boolean;
  /** For a format that loses detail, but has no setting of how much. */
  ignoresQuality?: boolean;
  /** Whether giving a quality, even the default one, can select another coder. */
  rateSelectsCoder?: boolean;
}

type NoOptions = Record<never, never>;

/** It imports nothing heavy: every job loads all descriptors, and only the readers and writers that it uses. */
export interface Codec<Name extends string, Options extends Fields = NoOptions> {
  name: Name;
  /** For messages: "This JPEG 2000 is damaged". */
  label: string;
  mime: string;
  /** The usual one first. */
  extensions: string[];
  /** Those of a codestream without its container. */
  bareMime?: string;
  bareExtensions?: string[];
  /** Other spellings of the name, for text. */
  aliases?: string[];
  /** Whether a file that starts so is for this reader. It is shown `SIGNATURE_BYTES`, and more if no codec knows those. */
  sniff(head: Uint8Array): boolean;
  /** The writer's own. */
  options: Options;
  traits: Traits;
  reader(): Promise<{ open: Open }>;
  writer?(): Promise<{ writer: Writer }>;
  optimizer(): Promise<{ optimizer: Optimizer }>;
}

export interface WrittenCodec<Name extends string, Options extends Fields = NoOptions> extends Codec<Name, Options> {
  writer(): Promise<{ writer: Writer }>;
}

export const SIGNATURE_BYTES = 12;

/** The picture as stored, with the channels and depth of the rows that the reader gives. */
export interface Header extends Shape {
  format: Format;
  /** Where it is not the format's usual one, as for a bare codestream. */
  mime?: string;
  /** Or pages. Where only `countFrames` knows them all, a reader raises this to 2 once it has met a second. */
  frames: number;
  /** Whether it has alpha only as the canvas of an animation whose first frame has none. */
  startsOpaque?: boolean;
  /** How many times an animation plays; 0 is for ever. */
  loop?: number;
  metadata: Metadata;
  /** What the file has, and its reader does not take. */
  unread?: ("icc" | "xmp")[];
  /** They outrank `metadata.icc`, so leave them out where the format has it the other way round. */
  codePoints?: CodePoints;
  /** Whether it was coded without loss, where its format has both kinds of coding or only the lossy one. */
  isLossless?: boolean;
  /** What `probe` adds. Signed samples are moved up by half their range in the rows. */
  details?: Pick<Info, "signed" | "levels" | "tile">;
}

export interface ReadRequest {
  /** A value that `nativeScale` returned. The scaled picture has ceil(width * scale) by ceil(height * scale) pixels. */
  scale: number;
  /** The only part that is needed, in the scaled picture. A reader may give more. */
  region?: Rect;
  /** For `job.missingPixels`. */
  partial: boolean;
  /** Turn CMYK into RGB by plain multiplication. */
  raw: boolean;
  codebook?: Uint8Array;
  /** For a vector picture, in place of the scale and the region: the part to draw, which may be fractional, and its size. */
  drawn?: { window: Rect; size: Size };
  /** The planner's answer to `gpuCost`. */
  onGpu?: boolean;
}

export interface DecodedRows extends Rows {
  /** Where these rows lie in the scaled picture, if the reader kept to a region. */
  origin?: { x: number; y: number };
}

/** One frame of an animation, whole and composited. Its rows last until the next frame is asked for. */
export interface FrameRows {
  rows: Rows;
  durationMs: number;
}

export interface Animation {
  /** That of every frame. It may have an alpha channel that the first frame alone lacks. */
  shape: Shape;
  loop: number;
  /** Unknown for some streams. */
  count?: number;
  /** Memory for any number of frames, and time for one. */
  need(): Need;
  prepare?(): Promise<void>;
  frames(partial: boolean): AsyncIterable<FrameRows>;
  /** Where the rows of its frames have `video`. */
  video?: VideoFormat;
  /** Where a frame can be reached without those before it. `frames` gives that one, or none if there is no such frame. */
  seek?: { need(): Need; frames(partial: boolean, index: number): AsyncIterable<FrameRows> };
}

/** What a scale is for: pixels at that scale, pixels that a filter will shrink further, or `planes`. */
export type ScaleUse = "pixels" | "filter" | "planes";

export interface Reader {
  header: Header;
  /** Whether it reads by ranges, so that the picture's size is held to the limits only if all of it is asked for. */
  isRanged?: boolean;
  /** The smallest scale of at least `wanted` that the codec decodes by itself, or else its largest. Absent: always 1. */
  nativeScale?(wanted: number, use?: ScaleUse): number;
  /** Whether a shrunk sample lies on the first pixel that it stands for, as a wavelet's does, not amid them all. */
  isCosited?: boolean;
  /** What decoding takes, if it has a shader. */
  gpuCost?(request: ReadRequest): Cost | undefined;
  /** An upper bound on what `rows` allocates and holds, from the header alone. The pipeline adds the input's buffer. */
  need(request: ReadRequest): Need;
  /** Reads what `need` must know, such as `input.measure()` for a reader that gathers its file. */
  prepare?(request: ReadRequest): Promise<void>;
  /** Called at most once. Calls `job.checkpoint("decode", fraction)` as it goes. */
  rows(request: ReadRequest): Promise<DecodedRows>;
  /** For formats whose components are not simply the channels of `rows`. It prepares and reserves by itself. */
  planes?(request: ReadRequest): Promise<Plane[]>;
  /** Whether `rows` changes samples, as it must for components that are signed, subsampled, unequal, too many or inks. */
  altersSamples?: boolean;
  /** Whether `writePlanes` makes the same picture from `planes` and the metadata alone. */
  planesSuffice?: boolean;
  /** How the file is laid out. Called instead of `rows`. */
  structure?(): Promise<Structure>;
  /** Counts the frames by reading on, for formats whose header does not. Called instead of `rows`. */
  countFrames?(): Promise<number>;
  /** Used instead of `rows`, which gives the first frame. Nothing if the file turns out to be a still. */
  animation?(): Promise<Animation | undefined>;
  /** Whether the caller passed frames, which is to ask that they be kept. */
  isFrames?: boolean;
  /** The reader of a page, from 0 to `header.frames` - 1, in a format whose pictures are not frames of one canvas. */
  page?(index: number): Promise<Reader>;
}

/** Reads the header and no more than it must, and allocates nothing large. The pipeline checks `limits.pixels`. */
export type Open = (input: Input, job: Job, opening: Opening) => Promise<Reader>;

/**
 * Opens a file that is stored inside another. An embedded "image" is subject to `allowedFormats`; a "segment" is the
 * outer format's own compression, such as a JPEG tile of a TIFF.
 */
export type OpenInner = (file: Uint8Array, role: "image" | "segment") => Promise<Reader>;

export interface Opening {
  /** For "probe" no pixel will be asked for, so a reader may pass over them to reach what lies behind. "optimize" needs no renderer. */
  purpose: "probe" | "decode" | "optimize";
  openInner: OpenInner;
  /** What `openInner` accepts as an "image", if that is restricted. */
  allowedFormats?: Format[];
}

/** Checked options, with the codec's `Own`. `bpp` has become `targetBytes`, which, if set, overrides `quality`. */
export type WriteOptions<Own = unknown> = Own & {
  format: OutputFormat;
  quality: number;
  targetBytes?: number;
  /** The pipeline meets it by trying qualities, which need not be whole numbers, or counts of colours. */
  targetScore?: number;
  /** Whether the caller chose a quality, a size or a score. */
  rateGiven: boolean;
  lossless?: boolean;
  effort: number;
  threads?: number;
  /** For a clip. It has `video` if its frames come as planes that no stage has touched. */
  clip?: Pick<Animation, "count" | "video">;
  /** Whether the colours stand for signed samples, moved up by half their range. A writer of planes stores them so. */
  isSigned?: boolean;
  /** What to store, already filtered. */
  metadata: Metadata;
  /** The planner's answer to `gpuCost`. */
  onGpu?: boolean;
};

/** What the caller gave, before any default. */
export interface Asked {
  effort?: number;
  targetScore?: number;
  isThumbnail?: boolean;
}

export interface WriterNeed extends Need {
  /** The most that it sends to the sink. A writer that returns its file whole counts that as `held` instead. */
  sinkBytes?: number;
}

/** The frames that a writer is given, all of one shape. There may be only one. */
export interface Clip extends Shape {
  loop: number;
  count?: number;
  frames: AsyncIterable<FrameRows>;
}

export function clipOfStill(rows: Rows): Clip {
  async function* frames(): Clip["frames"] {
    yield { rows, durationMs: 0 };
  }
  return { ...shapeOf(rows), loop: 1, count: 1, frames: frames() };
}

/** As the same members of `Writer`, for a clip. A need has the memory for any number of frames, and the time for one. */
export interface ClipWriter<Own = unknown> extends Pick<Writer<Own>, "layout" | "need"> {
  write(clip: Clip, options: WriteOptions<Own>, job: Job, sink: Sink): Promise<Uint8Array>;
}

export interface Writer<Own = unknown> {
  /** The channels and depth to convert a picture to. Alpha that is left out gets flattened. */
  layout(shape: Shape, options: WriteOptions<Own>): Pick<Shape, "channels" | "depth">;
  /** The metadata that the file has a place for. It is given no other, and the pipeline warns of what is lost. Absent: icc, exif and xmp. */
  holds?(options: WriteOptions<Own>): readonly (keyof Metadata)[];
  /** What encoding takes, if it has a shader. */
  gpuCost?(shape: Shape, options: WriteOptions<Own>): Cost | undefined;
  /** An upper bound on what `write` allocates and holds. It refuses a shape or options that the format cannot take. */
  need(shape: Shape, options: WriteOptions<Own>, job: Job): WriterNeed;
  /** What to use for options that the caller left out, if the job has the memory and the time. */
  preferences?(shape: Shape, given: Own & Asked): (Own & Pick<Asked, "effort">) | undefined;
  /** Where its score jumps from one quality to the next: settings of its own that put the jumps elsewhere. */
  variants?: object[];
  /** What reading its file back takes, where `need` would not cover that. */
  rereadNeed?(shape: Shape): Need;
  /** Options that take less memory for a somewhat larger file, if there are any. Used where the job would not fit. */
  frugal?(
    options: WriteOptions<Own>,
    shape: Shape,
  ): { options: WriteOptions<Own>; diagnostic?: Diagnostic } | undefined;
  /**
   * Returns the file, or the rest of it after what went to `sink`, and not as a view of the heap.
   * Calls `job.checkpoint("encode", fraction)` as it goes.
   */
  write(rows: Rows, options: WriteOptions<Own>, job: Job, sink: Sink): Promise<Uint8Array>;
  /** For formats with the trait `animates`. */
  clips?: ClipWriter<Own>;
  /** For formats that store subsampled or signed components. */
  writePlanes?(planes: Plane[], options: WriteOptions<Own>, job: Job): Promise<Uint8Array>;
}

/** A result for `Writer.frugal`: `options` at effort 0. */
export function createLowEffortFallback<Options>(options: Options): { options: Options; diagnostic: Diagnostic } {
  const message = "To stay within its memory, this job used less effort, so the file is a little larger.";
  const diagnostic = createDiagnostic("memory-fallback", message, { setting: "effort" });
  return { options: { ...options, effort: 0 }, diagnostic };
}

export interface StripOptions {
  /** The only EXIF to store: the orientation, the colour space, and the notice under the policy "copyright". */
  exif: Uint8Array | undefined;
  sourceExif: Uint8Array | undefined;
  keepsCopyright: boolean;
  /** Strips an image file that is embedded in this one, under the same policy. */
  stripEmbedded(file: Uint8Array): Promise<Uint8Array>;
}

/** What `optimize` can do to a whole file, whose header its reader has accepted. */
export interface Optimizer {
  /**
   * The file with only the parts that are known to affect its appearance, gain maps included. Anything unknown is removed,
   * and a file that cannot be parsed is an error. Nothing is coded again. The caller counts the result's memory.
   */
  strip(file: Uint8Array, options: StripOptions, job: Job): Promise<Uint8Array>;
  /** Whether the file ends before its pixels do, for a format whose files may come back without being decoded. */
  isCutOff?(file: Uint8Array, job: Job): boolean | Promise<boolean>;
  /** The same pixels and metadata, coded better if it can. It makes its own reservation. */
  rewrite?(file: Uint8Array, effort: number, job: Job): Promise<Uint8Array | undefined>;
  /** Whether the format's writer may do better. Its file is taken only if it shows the same. */
  isWrittenAgain?(file: Uint8Array, header: Header): boolean;
  /**
   * `output`, which the writer made from `source`, with the parts of `source` that the writer does not handle. With
   * `isSameImage`, the geometry and the colour space are unchanged, so every part of `source` is still valid as it is.
   * Returns `undefined` if a part cannot be carried over.
   */
  restore?(output: Uint8Array, source: Uint8Array, isSameImage: boolean, job: Job): Promise<Uint8Array | undefined>;
  /** The writer's effort where detail may be lost, if not the usual one. */
  lossyEffort?: number;
}
