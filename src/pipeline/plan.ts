// A reader and the stages after it, planned before any pixel is decoded.

import type { Cost } from "../backends/webgpu/choice.ts";
import { FORMATS } from "../codecs/index.ts";
import { createUnappliedChunkWarning, declaredProfile, farFromSrgb } from "../color/declared.ts";
import { IGNORED_PROFILE } from "../color/grids.ts";
import type { Header, Reader, ReadRequest, ScaleUse } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import type { Node } from "../core/node.ts";
import { type Rows, shapeOf } from "../core/rows.ts";
import { NO_TURN, type Size, type Turn, turnedSize, uprightTurn } from "../core/turn.ts";
import { createDiagnostic, type Diagnostic } from "../diagnostics.ts";
import { type Need, sumNeeds } from "../memory/need.ts";
import { markedSrgb, orientationOf } from "../metadata/exif.ts";
import { afterTransposing, afterTurning, metadataBytes, present, wantsMetadata } from "../metadata/policy.ts";
import type { ReadOptions } from "../options/schema.ts";
import type { Metadata, Rect } from "../types.ts";
import { convert } from "./stages/convert.ts";
import { cropRows } from "./stages/crop.ts";
import { applyWindow, fromLinear, toLinear } from "./stages/levels.ts";
import { resample } from "./stages/resample.ts";
import { Chain } from "./stages/stage.ts";
import { toSrgb } from "./stages/to-srgb.ts";
import { type Axis, LANCZOS } from "./stages/weights.ts";

/** What to take from the stored picture, in its own pixels. */
export interface Framing {
  /** No pixel outside it may show, even through the filter. */
  bounds: Rect;
  /** What the result shows. It may be fractional. */
  window: Rect;
  size: Size;
}

/** The decoded samples along one axis that a framing needs, and how the result lies on them. */
function planAxis(
  framing: Framing,
  position: "x" | "y",
  side: keyof Size,
  reader: Reader,
  scale: number,
): { first: number; axis: Axis } {
  const { bounds, window, size } = framing;
  const shift = reader.isCosited ? (1 - scale) / 2 : 0;
  const full = reader.isCosited ? Math.ceil(reader.header[side] * scale) : reader.header[side] * scale;
  const [start, length] = [window[position] * scale + shift, window[side] * scale];
  const reach = LANCZOS.radius * Math.max(1, length / size[side]);
  const first = Math.floor(Math.max(bounds[position] * scale, start - reach));
  const end = Math.ceil(Math.min((bounds[position] + bounds[side]) * scale, start + length + reach));
  return {
    first,
    axis: { extent: Math.min(end, full) - first, start: start - first, length, count: size[side] },
  };
}

/** The leaf of a tree: what a reader gives, cut to the region that was asked of it. */
class SourceNode implements Node {
  readonly inputs = [];
  onGpu = false;

  constructor(
    private readonly reader: Reader,
    private readonly request: ReadRequest,
  ) {}

  gpuCost(): Cost | undefined {
    return this.reader.gpuCost?.(this.request);
  }

  /** The plan keeps a copy of the metadata, marked upright. */
  need(): Need {
    const { reader, request, onGpu } = this;
    const need = sumNeeds([reader.need({ ...request, onGpu }), { held: metadataBytes(reader.header.metadata) }]);
    const { label, traits } = FORMATS[reader.header.format];
    // An outside library decodes a whole frame or tile, however small the result.
    if (Object.keys(need.foreign).length === 0 || traits.isVector) return need;
    return {
      ...need,
      memoryAdvice: `Most of it is for reading this ${label}. Use a smaller picture, or an RGB JPEG of it.`,
    };
  }

  prepare(): Promise<void> | undefined {
    return this.reader.prepare?.(this.request);
  }

  async open(): Promise<Rows> {
    const { reader, request, onGpu } = this;
    const decoded = await reader.rows({ ...request, onGpu });
    const { region } = request;
    const { x = 0, y = 0 } = decoded.origin ?? {};
    return region ? cropRows(decoded, { ...region, x: region.x - x, y: region.y - y }) : decoded;
  }
}

export class Plan {
  /** What stands the stored picture upright. */
  readonly upright: Turn;
  readonly uprightSize: Size;
  metadata: Metadata;
  readonly chain: Chain;
  /** Of the samples that it starts from. */
  readonly depth: number;
  private readonly request: ReadRequest;
  private readonly window: number[] | undefined;

  constructor(
    readonly reader: Reader,
    options: ReadOptions & { raw?: boolean },
    private readonly job: Job,
  ) {
    const { header } = reader;
    const { partial = false, raw = false, autoOrient = !raw, codebook } = options;
    this.upright = autoOrient ? uprightTurn(orientationOf(header.metadata.exif)) : NO_TURN;
    this.uprightSize = turnedSize(header, this.upright);
    // A window gives levels to be shown as they are, whatever the file says of its samples.
    const described = options.window ? { icc: undefined, gamma: undefined } : { icc: declaredProfile(header, job) };
    const metadata = present({ ...header.metadata, ...described });
    this.metadata = autoOrient
      ? afterTurning(this.upright.transpose ? afterTransposing(metadata) : metadata)
      : metadata;
    if (header.unread?.includes("icc") && !raw)
      job.warn(
        "color-profile-ignored",
        `This ${FORMATS[header.format].label}'s colour profile is not read, so its colours may look different.`,
        { source: "icc" },
      );
    if (header.unread?.includes("xmp") && wantsMetadata(options)) job.addDiagnostics(createUnreadXmpWarning(header));
    this.window = options.window;
    this.depth = options.window ? 8 : header.depth;
    this.request = { scale: 1, partial, raw, codebook };
    this.chain = new Chain(new SourceNode(reader, this.request), shapeOf(header));
  }

  get isVector(): boolean {
    return FORMATS[this.reader.header.format].traits.isVector === true;
  }

  nativeScale(wanted: number, use: ScaleUse = "pixels"): number {
    return this.reader.nativeScale?.(wanted, use) ?? 1;
  }

  /** Starts from `region` of the picture that the codec decodes at `scale`. */
  select(scale: number, region: Rect): void {
    const { width, height } = this.reader.header;
    const isWhole = region.width === Math.ceil(width * scale) && region.height === Math.ceil(height * scale);
    const label = isWhole && scale === 1 ? FORMATS[this.reader.header.format].label : "decoded picture";
    this.job.requirePixels(label, region.width, region.height);
    Object.assign(this.request, { scale, region: isWhole ? undefined : region });
    this.chain.shape = { ...this.chain.shape, width: region.width, height: region.height };
    const { window } = this;
    if (window) this.chain.add((shape) => applyWindow(shape, window, this.reader.header.details?.signed === true));
  }

  /** Starts from one of the codec's own scales, if the framing is just that, with its far edges rounded either way. */
  selectLevel({ window, size }: Framing): boolean {
    const side = window.width >= window.height ? "width" : "height";
    const scale = 2 ** Math.round(Math.log2(size[side] / window[side]));
    const [x, y] = [window.x * scale, window.y * scale];
    const isExact =
      Math.abs(size.width - window.width * scale) < 1 && Math.abs(size.height - window.height * scale) < 1;
    if (this.isVector || !isExact || x % 1 !== 0 || y % 1 !== 0 || this.nativeScale(scale) !== scale) return false;
    this.select(scale, { x, y, ...size });
    return true;
  }

  /**
   * Starts from the framed picture. The codec shrinks it as far as leaves a factor of `margin` to the filter.
   * In `linear` light the filter does it all, since a codec averages levels. "srgb" converts the colours before that.
   */
  frame(framing: Framing, margin: number, linear?: "srgb" | "source"): void {
    const { window, size } = framing;
    if (this.isVector) {
      this.request.drawn = { window, size };
      this.chain.shape = { ...this.chain.shape, ...size };
      return;
    }
    if (size.width === window.width && size.height === window.height) {
      this.select(1, { x: Math.round(window.x), y: Math.round(window.y), ...size });
      return;
    }
    const ratio = Math.max(size.width / window.width, size.height / window.height);
    const scale = linear ? 1 : this.nativeScale(Math.min(1, ratio * margin), "filter");
    const across = planAxis(framing, "x", "width", this.reader, scale);
    const down = planAxis(framing, "y", "height", this.reader, scale);
    this.select(scale, {
      x: across.first,
      y: down.first,
      width: Math.ceil(across.axis.extent),
      height: Math.ceil(down.axis.extent),
    });
    this.job.requirePixels("half-resized picture", this.chain.shape.width, size.height);
    this.widen();
    const { depth } = this.chain.shape;
    if (linear === "srgb") this.convertToSrgb();
    if (linear) this.chain.add(toLinear);
    this.chain.add((shape) => resample(shape, across.axis, down.axis));
    if (linear) this.chain.add((shape) => fromLinear(shape, depth));
  }

  /** Gives samples of fewer than 8 bits the room that filters and colour changes need. */
  widen(): void {
    this.chain.add((shape) => convert(shape, { depth: Math.max(8, shape.depth) }));
  }

  /** Converts the colours and drops the profile. */
  convertToSrgb(): void {
    const { icc, exif } = this.metadata;
    this.job.addDiagnostics(...farFromSrgb(this.metadata).map(createUnappliedChunkWarning));
    if (!icc) return;
    const stage = toSrgb(icc, this.chain.shape.channels);
    this.metadata = present({
      ...this.metadata,
      icc: undefined,
      exif: exif && stage !== "is-srgb" ? markedSrgb(exif) : exif,
    });
    if (stage === "is-useless") this.job.warn("color-profile-ignored", IGNORED_PROFILE, { source: "icc" });
    if (typeof stage === "string") return;
    this.widen();
    this.chain.add(stage);
  }

  /** Changes the depth. Cutting deep samples to 8 bits gives a warning, unless the caller `asked` for it. */
  setDepth(depth: number, asked: boolean): void {
    if (!asked && depth <= 8 && this.chain.shape.depth > 8)
      this.job.addDiagnostics(createDepthWarning(this.chain.shape.depth));
    this.chain.add((shape) => convert(shape, { depth }));
  }
}

export function createDepthWarning(sourceDepth: number): Diagnostic {
  const message = `This picture's ${sourceDepth} bits a sample were cut to 8. Set depth to choose, or window to pick the range that matters.`;
  return createDiagnostic("depth-reduced", message, { sourceDepth, outputDepth: 8 });
}

export function createUnreadXmpWarning({ format }: Header): Diagnostic {
  const message = `This ${FORMATS[format].label}'s XMP is not read, so it was left out, with any copyright notice in it.`;
  return createDiagnostic("metadata-dropped", message, { kind: "xmp" });
}
