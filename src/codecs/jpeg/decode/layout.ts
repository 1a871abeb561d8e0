// The geometry of a frame decoded at one scale.
import type { FrameHeader } from "./headers.ts";

/** What a file's components mean. */
export type ColorModel = "grey" | "ycc" | "rgb" | "cmyk" | "ycck";

export interface ComponentLayout {
  h: number;
  v: number;
  /** The samples that a block gives each way, and so the frequencies that it keeps. */
  size: number;
  /** Blocks that cover the component. Whole MCUs may have more. */
  ownAcross: number;
  ownDown: number;
  /** Blocks in a stored row. */
  across: number;
  /** Its decoded samples. */
  width: number;
  height: number;
  /** Whether it is enlarged exactly twice each way, with the triangle filter. Otherwise samples are repeated. */
  smoothAcross: boolean;
  smoothDown: boolean;
}

export interface Layout {
  width: number;
  height: number;
  depth: number;
  model: ColorModel;
  mcusAcross: number;
  mcusDown: number;
  /** An MCU's size in decoded pixels. */
  mcuWidth: number;
  mcuHeight: number;
  components: ComponentLayout[];
}

/** JFIF and Adobe's segment say; without them, the component ids do. */
export function colorModelOf(
  { components }: FrameHeader,
  hasJfif: boolean,
  adobeTransform: number | undefined,
): ColorModel {
  if (components.length === 1) return "grey";
  if (components.length === 4) return adobeTransform ? "ycck" : "cmyk";
  if (hasJfif) return "ycc";
  if (adobeTransform !== undefined) return adobeTransform === 0 ? "rgb" : "ycc";
  return String.fromCharCode(...components.map(({ id }) => id)) === "RGB" ? "rgb" : "ycc";
}

/** With `ownSizes`, subsampled components shrink by `scale` too, rather than keep what detail the result can show. */
export function layoutOf(frame: FrameHeader, model: ColorModel, scale: number, ownSizes = false): Layout {
  const maxH = Math.max(...frame.components.map(({ h }) => h));
  const maxV = Math.max(...frame.components.map(({ v }) => v));
  const [mcusAcross, mcusDown] = [Math.ceil(frame.width / (8 * maxH)), Math.ceil(frame.height / (8 * maxV))];
  const [mcuWidth, mcuHeight] = [8 * scale * maxH, 8 * scale * maxV];
  const components = frame.components.map(({ h, v }): ComponentLayout => {
    let size = 8 * scale;
    while (!ownSizes && size < 8 && mcuWidth % (2 * size * h) === 0 && mcuHeight % (2 * size * v) === 0) size *= 2;
    const [blocksWide, blocksHigh] = [(frame.width * h) / (8 * maxH), (frame.height * v) / (8 * maxV)];
    const [ratioX, ratioY] = [mcuWidth / (h * size), mcuHeight / (v * size)];
    const width = Math.ceil((frame.width * h * size) / (8 * maxH));
    const height = Math.ceil((frame.height * v * size) / (8 * maxV));
    // The same choice as libjpeg's, so that pictures look as their authors saw them.
    const smoothAcross = ratioX === 2 && (ratioY === 1 || ratioY === 2) && width > 2;
    const smoothDown = ratioY === 2 && (smoothAcross || ratioX === 1);
    const blocks = { ownAcross: Math.ceil(blocksWide), ownDown: Math.ceil(blocksHigh), across: mcusAcross * h };
    return { h, v, size, ...blocks, width, height, smoothAcross, smoothDown };
  });
  const [width, height] = [Math.ceil(frame.width * scale), Math.ceil(frame.height * scale)];
  return { width, height, depth: frame.depth, model, mcusAcross, mcusDown, mcuWidth, mcuHeight, components };
}

/** The bytes of one row of a component's blocks. */
export function blockRowBytes({ across, size }: ComponentLayout): number {
  return across * size * size * Int16Array.BYTES_PER_ELEMENT;
}
