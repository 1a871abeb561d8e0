// Which components are the picture's colours and alpha, and how their samples become pixels.
import { footprint, view } from "../../../backends/wasm/heap.ts";
import type { Conversion, ConvertRow } from "../../../color/conversion.ts";
import { inkConversion, type LabRanges, labConversion } from "../../../color/grids.ts";
import { colorSpaceOf } from "../../../color/icc.ts";
import { clamp } from "../../../core/bytes.ts";
import type { Job } from "../../../core/job.ts";
import { pixelBytes, rowBytes, type Strip } from "../../../core/rows.ts";
import { corrupt } from "../../../errors.ts";
import type { Channels, Shape } from "../../../types.ts";
import { type Box, widthOf } from "../box.ts";
import { LABEL } from "../limits.ts";
import { CHANNEL_TYPE, COLOR_SPACE } from "../stream/boxes.ts";
import type { Component } from "../stream/parameters.ts";
import { type Jpeg2000Kernels, SAMPLE_BYTES } from "../work.ts";
import type { Container, PaletteColumn } from "./container.ts";
import { type Decoder, stripRowsFor } from "./decoder.ts";
import type { MainHeader } from "./segments.ts";

interface Channel extends Component {
  component: number;
  palette: PaletteColumn | undefined;
}

export interface ChannelPlan {
  /** The colours, then any alpha. */
  channels: Channel[];
  depth: number;
  sycc: boolean;
  premultiplied: boolean;
  /** Channels that pixels have no room for. */
  leftOut: number;
  /** What the colours are, if they are neither grey nor RGB once sYCC is undone. */
  model: "cmyk" | "lab" | undefined;
  /** A colour space that pixels cannot be made from. */
  foreignSpace: string | undefined;
}

/** Enumerated colour spaces of Part 2 that would look wrong if taken for grey, sRGB or sYCC. */
const FOREIGN_SPACES: Record<number, string> = {
  9: "PhotoYCC",
  11: "CMY",
  13: "YCCK",
  19: "CIEJab",
  20: "e-sRGB",
};
/** sYCC, and the Part 2 spaces that are near enough to it. */
const LUMA_CHROMA_SPACES = [COLOR_SPACE.sycc, 1, 3, 4, 22, 23, 24];

function channelsOf(components: Component[], container: Container | undefined): Channel[] {
  if (container?.palette && !container.mapping) throw corrupt(LABEL, "its palette has no component mapping");
  const mapping = container?.mapping ?? components.map((_, component) => ({ component, column: undefined }));
  return mapping.map(({ component, column }) => {
    const palette = column === undefined ? undefined : container?.palette?.[column];
    if (component >= components.length || (column !== undefined && !palette))
      throw corrupt(LABEL, "its component mapping names a component or palette column that it lacks");
    return { ...components[component], component, palette };
  });
}

export function planChannels({ canvas, style }: MainHeader, container: Container | undefined): ChannelPlan {
  const all = channelsOf(canvas.components, container);
  if (all.length === 0) throw corrupt(LABEL, "its component mapping is empty");
  const { colorSpace, definitions, metadata } = container ?? {};
  const profileSpace = metadata?.icc && colorSpaceOf(metadata.icc);
  if (definitions?.some(({ channel }) => channel >= all.length))
    throw corrupt(LABEL, "it defines a channel that it lacks");
  const alpha = definitions?.find(
    ({ type }) => type === CHANNEL_TYPE.alpha || type === CHANNEL_TYPE.premultipliedAlpha,
  );
  const others = all.filter((_, index) => index !== alpha?.channel || all.length === 1);
  const isGrey = others.length < 3 || colorSpace === COLOR_SPACE.gray || profileSpace === "GRAY";
  const isCmyk = colorSpace === COLOR_SPACE.cmyk || profileSpace === "CMYK";
  const count = isCmyk && others.length >= 4 ? 4 : isGrey ? 1 : 3;
  const model = count === 4 ? "cmyk" : count === 3 && colorSpace === COLOR_SPACE.lab ? "lab" : undefined;
  const channels = others.slice(0, count).map((inTurn, index) => {
    const defined = definitions?.find(
      ({ type, association }) => type === CHANNEL_TYPE.color && association === index + 1,
    );
    return defined ? all[defined.channel] : inTurn;
  });
  if (alpha && all.length > 1) channels.push(all[alpha.channel]);
  else if (!definitions && all.length === count + 1) channels.push(all[count]);

  // Only luma and chroma are ever subsampled unequally, whatever the label says: many such files are marked sRGB.
  const [first, second] = channels;
  const looksLikeLuma = !model && !style.decorrelated && second && second.dx * second.dy > first.dx * first.dy;
  return {
    channels,
    depth: Math.max(...channels.map(({ palette, depth }) => palette?.depth ?? depth)),
    sycc: count === 3 && (looksLikeLuma || LUMA_CHROMA_SPACES.includes(colorSpace ?? -1)),
    premultiplied: alpha?.type === CHANNEL_TYPE.premultipliedAlpha && all.length > 1,
    leftOut: all.length - channels.length,
    model,
    foreignSpace: isCmyk && !model ? "CMYK" : FOREIGN_SPACES[colorSpace ?? -1],
  };
}

/** From each value of a component, lowest first, to the sample of a pixel. */
function tableOf({ depth, signed, palette }: Channel, peak: number): Uint16Array {
  const last = 2 ** depth - 1;
  return new Uint16Array(last + 1).map((_, index) => {
    if (!palette) return Math.round((index * peak) / last);
    const entry = palette.entries[clamp(index - (signed ? 2 ** (depth - 1) : 0), 0, palette.entries.length - 1)];
    return Math.round((entry * peak) / (2 ** palette.depth - 1));
  });
}

/** Those of the pixels. Four inks become three colours. */
export const channelCount = ({ channels, model }: ChannelPlan): Channels =>
  (channels.length - Number(model === "cmyk")) as Channels;

/** T.801 M.11.7.4: a component is (sample - offset) * range / peak. */
function labRanges({ channels }: ChannelPlan, given: number[] | undefined): LabRanges {
  const [, a, b] = channels.map(({ palette, depth }) => 2 ** (palette?.depth ?? depth));
  const parameters = given ?? [100, 0, 170, a / 2, 200, (3 * b) / 8];
  return channels.slice(0, 3).map(({ palette, depth }, axis) => {
    const [range, offset] = parameters.slice(2 * axis);
    const low = (-offset * range) / (2 ** (palette?.depth ?? depth) - 1);
    return [low, low + range];
  });
}

/** For the colours alone of a plan with a `model`. Alpha is left its place. */
export function conversionOf(
  plan: ChannelPlan,
  container: Container | undefined,
  raw: boolean,
): Conversion | undefined {
  const layout = { targetChannels: channelCount(plan), depth: plan.depth, inverted: 0 };
  if (plan.model === "cmyk") return inkConversion({ ...layout, sourceChannels: 4 }, container?.metadata.icc, raw);
  return plan.model && labConversion({ ...layout, sourceChannels: 3 }, labRanges(plan, container?.labParameters));
}

const modelRowBytes = ({ width, depth }: Shape): number => width * pixelBytes({ channels: 4, depth });

/** An upper bound on what `PixelRows` allocates. */
export function pixelRowsBytes({ channels, model }: ChannelPlan, shape: Shape, decoded: Box): number {
  const perChannel =
    2 * footprint(shape.width * SAMPLE_BYTES) + footprint(2 * 2 ** Math.max(...channels.map(({ depth }) => depth)));
  const unconverted = model ? footprint(modelRowBytes(shape)) : 0;
  return footprint((stripRowsFor(decoded) + 1) * rowBytes(shape)) + unconverted + channels.length * perChannel;
}

/** Interleaves a decoder's strips. A subsampled component gives each pixel the sample at or before it. */
export class PixelRows {
  private readonly address: number;
  /** A row of CMYK or CIELab. */
  private readonly unconverted: number;
  /** For the channels whose samples are not those of the pixels already. */
  private readonly lookUps: ({ row: number; columns: number; table: number } | undefined)[];
  /** Whether the pixels are just the first three components, of 8 bits. */
  private readonly isPlainRgb: boolean;
  private y: number;

  /** `box` may have a last row and column more than `decoded`, the decoder's selection. They repeat those before. */
  constructor(
    private readonly decoder: Decoder,
    private readonly plan: ChannelPlan,
    private readonly shape: Shape,
    private readonly box: Box,
    private readonly decoded: Box,
    private readonly kernels: Jpeg2000Kernels,
    { arena }: Job,
    private readonly convert?: ConvertRow,
  ) {
    this.y = box.y0;
    this.address = arena.alloc((stripRowsFor(decoded) + 1) * rowBytes(shape));
    this.unconverted = convert ? arena.alloc(modelRowBytes(shape)) : 0;
    this.lookUps = plan.channels.map((channel) => {
      const { dx, depth, palette, component } = channel;
      const own = decoder.strips[component].box;
      const isPlain = dx === 1 && widthOf(own) === shape.width && depth === plan.depth && !palette;
      if (isPlain && !plan.sycc && !plan.premultiplied) return undefined;
      const columns = arena.alloc(shape.width * SAMPLE_BYTES);
      const places = view.i32(columns, shape.width);
      for (let x = 0; x < shape.width; x++)
        places[x] = clamp(Math.floor((box.x0 + x) / dx), own.x0, own.x1 - 1) - own.x0;
      const table = arena.put(tableOf(channel, 2 ** plan.depth - 1));
      return { row: arena.alloc(shape.width * SAMPLE_BYTES), columns, table };
    });
    const isInPlace = plan.channels.every(
      ({ component, dy }, index) => component === index && dy === 1 && !this.lookUps[index],
    );
    this.isPlainRgb = isInPlace && !convert && shape.channels === 3 && shape.depth === 8 && box.y1 === decoded.y1;
  }

  async next(): Promise<Strip> {
    const { decoder, address } = this;
    const stride = rowBytes(this.shape);
    const unjoined = await decoder.next(this.isPlainRgb);
    const rows = (decoder.y === this.decoded.y1 ? this.box.y1 : decoder.y) - this.y;
    const [luma, cb, cr] = decoder.strips;
    for (let row = 0; row < rows; row++, this.y++) {
      if (unjoined) {
        const at = row * luma.stride;
        this.kernels.joinRgb(
          address + row * stride,
          luma.address + at,
          cb.address + at,
          cr.address + at,
          this.shape.width,
          unjoined.reversible,
        );
      } else this.writeRow(address + row * stride, this.y);
    }
    return { address, stride, rows };
  }

  private writeRow(target: number, y: number): void {
    const { kernels, plan } = this;
    const { width, channels, depth } = this.shape;
    const rows = plan.channels.map(({ component, dy }, index) => {
      const { box, y0, y1, address, stride } = this.decoder.strips[component];
      const source = address + (clamp(Math.floor(y / dy), box.y0, y1 - 1) - y0) * stride;
      const lookUp = this.lookUps[index];
      if (lookUp) kernels.lookUp(lookUp.row, source, lookUp.columns, lookUp.table, width);
      return lookUp?.row ?? source;
    });
    const [a, b = a, c = a, d = a] = rows;
    if (plan.sycc) kernels.fromSycc(a, b, c, width, 2 ** depth - 1);
    if (plan.premultiplied)
      for (const row of rows.slice(0, -1)) kernels.unpremultiply(row, rows[rows.length - 1], width, 2 ** depth - 1);
    const colors = plan.model === "cmyk" ? 4 : 3;
    kernels.interleave(
      this.unconverted || target,
      { a, b, c, d },
      0,
      width,
      this.convert ? colors : channels,
      depth > 8,
    );
    if (!this.convert) return;
    this.convert(target, this.unconverted, width);
    if (channels < 4) return;
    const [alpha, pixels] = [
      view.i32(rows[rows.length - 1], width),
      (depth > 8 ? view.u16 : view.u8)(target, 4 * width),
    ];
    for (let x = 0; x < width; x++) pixels[4 * x + 3] = alpha[x];
  }
}
