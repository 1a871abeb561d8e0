// The first line of a YUV4MPEG2 stream: words that each start with a letter that names them.
import { MAX_TICKS } from "../../bwv/video.ts";
import { INTERLACINGS, SITINGS, type VideoFormat } from "../../core/video.ts";
import { BlockwaveError, corrupt } from "../../errors.ts";

export const LABEL = "Y4M";
export const FRAME_WORD = "FRAME";
/** Where a stream does not say, as in ffmpeg. */
export const USUAL_RATE = [25, 1];
/** The pixels across and down a chroma sample. */
const CELLS = new Map([
  ...["420", ...SITINGS].map((name): [string, number[]] => [name, [2, 2]]),
  ["422", [2, 1]],
  ["411", [4, 1]],
  ["444", [1, 1]],
  ["mono", [1, 1]],
]);

export interface StreamHeader {
  /** Chroma that is neither 4:2:0 nor 4:4:4 is given as 4:4:4. */
  format: VideoFormat;
  /** Of chroma as it is stored. */
  cell: number[];
  /** Of every frame. */
  ticks: number;
}

export function parseHeader(line: string): StreamHeader {
  const words = line.trim().split(/\s+/).slice(1);
  const wordOf = (letter: string): string | undefined => words.findLast((word) => word[0] === letter)?.slice(1);
  const numbersOf = (letter: string, name: string, pattern: RegExp, usual?: string): number[] => {
    const text = wordOf(letter) ?? usual ?? "";
    const numbers = text.split(":").map(Number);
    if (pattern.test(text) && Math.max(...numbers) <= MAX_TICKS) return numbers;
    throw corrupt(LABEL, text ? `its ${name} is ${JSON.stringify(text.slice(0, 24))}` : `its header has no ${name}`);
  };
  const [[width], [height]] = [numbersOf("W", "width", /^0*[1-9]\d*$/), numbersOf("H", "height", /^0*[1-9]\d*$/)];
  const rate = numbersOf("F", "frame rate", /^\d+:\d+$/, "0:0");
  const [ticksPerSecond, ticks] = rate.includes(0) ? USUAL_RATE : rate;
  const colors = wordOf("C") ?? SITINGS[0];
  const cell = CELLS.get(colors);
  if (!cell) {
    const advice = "Have ffmpeg write it with -pix_fmt yuv420p, yuv444p or gray.";
    const message = `This ${LABEL} has samples of type ${JSON.stringify(colors.slice(0, 24))}. Blockwave reads those of 8 bits without alpha. ${advice}`;
    throw new BlockwaveError("unsupported-format", message);
  }
  const isGrey = colors === "mono";
  const format: VideoFormat = {
    width,
    height,
    channels: isGrey ? 1 : 3,
    chromaShift: cell[1] - 1,
    isFullRange: isGrey ? !words.includes("XCOLORRANGE=LIMITED") : words.includes("XCOLORRANGE=FULL"),
    siting: Math.max(0, SITINGS.indexOf(colors)),
    interlacing: (INTERLACINGS.indexOf(wordOf("I") ?? "?") + INTERLACINGS.length) % INTERLACINGS.length,
    aspect: numbersOf("A", "pixel aspect", /^\d+:\d+$/, "0:0"),
    ticksPerSecond,
  };
  return { format, cell, ticks };
}

/** The size of one frame's samples in the stream. */
export function countStoredBytes({ width, height, channels }: VideoFormat, cell: number[]): number {
  return width * height + (channels - 1) * Math.ceil(width / cell[0]) * Math.ceil(height / cell[1]);
}

/** `rate` is frames and the seconds that they take. */
export function headerLine(format: VideoFormat, rate: number[]): string {
  const { width, height, channels, chromaShift, isFullRange, siting, interlacing, aspect } = format;
  const colors = channels === 1 ? "mono" : chromaShift ? SITINGS[siting] : "444";
  // Mixed fields would need a word on every frame.
  const fields = INTERLACINGS[interlacing].replace("m", "?");
  const range = `XCOLORRANGE=${isFullRange ? "FULL" : "LIMITED"}`;
  return `YUV4MPEG2 W${width} H${height} F${rate.join(":")} I${fields} A${aspect.join(":")} C${colors} ${range}\n`;
}
