// Frames as video has them: planes of Y, Cb and Cr. A reader offers them beside its rows, and a writer that stores planes
// takes them instead, so that a clip passes from one to the other with no trip through RGB.

export interface VideoFormat {
  width: number;
  height: number;
  /** Y alone, or Y, Cb and Cr. */
  channels: 1 | 3;
  /** 1 if chroma has half the width and height, rounded up; otherwise 0. */
  chromaShift: number;
  /** Whether black and white are 0 and 255, not 16 and 235. */
  isFullRange: boolean;
  /** What Y4M says beside the samples, kept for whoever shows them: an index of `SITINGS`, one of `INTERLACINGS`, and a pixel's shape. */
  siting: number;
  interlacing: number;
  aspect: number[];
  /** The unit of a frame's time. */
  ticksPerSecond: number;
}

/** Where halved chroma lies: amid its four pixels, between the left two, or on the first. */
export const SITINGS = ["420jpeg", "420mpeg2", "420paldv"];
/** Progressive, top field first, bottom field first, mixed, and unknown. */
export const INTERLACINGS = ["p", "t", "b", "m", "?"];

export interface PlanarFrame {
  /** The planes in turn, without padding. Nobody changes them. */
  samples: Uint8Array;
  ticks: number;
}

type Layout = Pick<VideoFormat, "width" | "height" | "channels" | "chromaShift">;

export interface PlaneLayout {
  width: number;
  height: number;
  /** Within a frame's samples. */
  offset: number;
}

export function planesOfFrame({ width, height, channels, chromaShift }: Layout): PlaneLayout[] {
  const chroma = { width: Math.ceil(width / 2 ** chromaShift), height: Math.ceil(height / 2 ** chromaShift) };
  const others = [0, 1].map((index) => ({ ...chroma, offset: width * height + index * chroma.width * chroma.height }));
  return [{ width, height, offset: 0 }, ...(channels === 3 ? others : [])];
}

export function frameBytes(layout: Layout): number {
  return planesOfFrame(layout).reduce((sum, { width, height }) => sum + width * height, 0);
}

/**
 * The same frame with chroma of another size, where `from` has the pixels across and down each of its chroma samples.
 * Samples are repeated where chroma grows, and averaged where it shrinks.
 */
export function withChroma(samples: Uint8Array, from: number[], to: Layout): Uint8Array {
  const { width, height, chromaShift } = to;
  const [across, down] = [Math.ceil(width / from[0]), Math.ceil(height / from[1])];
  const result = new Uint8Array(frameBytes(to));
  result.set(samples.subarray(0, width * height));
  for (const [index, plane] of planesOfFrame(to).slice(1).entries()) {
    const source = samples.subarray(width * height + index * across * down);
    const rowOf = (y: number): number => Math.floor(Math.min(y, height - 1) / from[1]) * across;
    const columns = Int32Array.from({ length: width + 1 }, (_, x) => Math.floor(Math.min(x, width - 1) / from[0]));
    for (let y = 0, at = plane.offset; y < plane.height; y++) {
      const [upper, lower] = [rowOf(y << chromaShift), rowOf((y << chromaShift) + chromaShift)];
      for (let x = 0; x < width; x += 1 << chromaShift) {
        const left = columns[x];
        const right = columns[x + chromaShift];
        result[at++] =
          (source[upper + left] + source[upper + right] + source[lower + left] + source[lower + right] + 2) >> 2;
      }
    }
  }
  return result;
}
