// Reads YUV4MPEG2 as it comes, one frame at a time.
import { videoReader } from "../../bwv/video.ts";
import type { Open } from "../../core/codec.ts";
import { frameBytes, type PlanarFrame, withChroma } from "../../core/video.ts";
import { corrupt, endsEarly } from "../../errors.ts";
import type { Input } from "../../io/input.ts";
import { timeFor } from "../../memory/need.ts";
import { countStoredBytes, FRAME_WORD, LABEL, parseHeader } from "./header.ts";

const MAX_LINE_BYTES = 4096;
const NEWLINE = 10;
const BARE_LINE_BYTES = FRAME_WORD.length + 1;

/** Without its newline. Nothing if the source ends first. It waits for no more bytes than it must. */
export async function readLine(input: Input): Promise<string | undefined> {
  for (let count = BARE_LINE_BYTES; count <= MAX_LINE_BYTES; count += BARE_LINE_BYTES) {
    const bytes = await input.peek(count);
    const end = bytes.indexOf(NEWLINE, count - BARE_LINE_BYTES);
    if (end >= 0) return String.fromCharCode(...(await input.read(end + 1)).subarray(0, end));
    if (bytes.length < count) return undefined;
  }
  throw corrupt(LABEL, `its line at byte ${input.position} does not end`);
}

export const open: Open = async (input, job) => {
  const line = await readLine(input);
  if (line === undefined) throw endsEarly(LABEL);
  const { format, cell, ticks } = parseHeader(line);
  const storedBytes = countStoredBytes(format, cell);
  // Frames may have words of their own, and then only reading on counts them.
  const isBare = (await input.peek(BARE_LINE_BYTES))[FRAME_WORD.length] === NEWLINE;
  const fitting = ((input.length ?? Number.NaN) - input.position) / (BARE_LINE_BYTES + storedBytes);
  const count = isBare && Number.isInteger(fitting) ? fitting : undefined;
  const hasMore = async (): Promise<boolean> => (await input.peek(1)).length > 0;

  /** Goes past a frame's line. False if the source ends in it. */
  async function enterFrame(): Promise<boolean> {
    const start = input.position;
    const words = await readLine(input);
    if (words?.startsWith(FRAME_WORD) === false) throw corrupt(LABEL, `no frame starts at byte ${start}`);
    return words !== undefined;
  }

  /** Returns how many whole frames there were to pass over. */
  async function skipFrames(most: number): Promise<number> {
    let skipped = 0;
    while (skipped < most && (await enterFrame()) && (await input.skip(storedBytes))) skipped++;
    return skipped;
  }

  async function* frames(
    partial: boolean,
    first: number,
    most = Number.POSITIVE_INFINITY,
  ): AsyncGenerator<PlanarFrame> {
    if (count !== undefined && input.canSeek) await input.skip(first * (BARE_LINE_BYTES + storedBytes));
    else if ((await skipFrames(first)) < first) return;
    for (let index = 0; index < most && (first + index === 0 || (await hasMore())); index++) {
      const stored = (await enterFrame()) ? await input.read(storedBytes) : undefined;
      if (stored?.length !== storedBytes) {
        if (first + index === 0) throw corrupt(LABEL, "it has no whole frame");
        return job.missingPixels(LABEL, partial);
      }
      if (most === 1 && (await hasMore())) reader.header.frames = Math.max(2, reader.header.frames);
      await job.checkpoint("decode", count ? (first + index + 1) / count : 0);
      yield { samples: cell[0] === cell[1] ? stored : withChroma(stored, cell, format), ticks };
    }
  }

  // A frame's pieces, their join, and its chroma at another size.
  const held = (input.isResident ? 0 : 2 * storedBytes) + (cell[0] === cell[1] ? 0 : frameBytes(format));
  const need = { held, cpuMs: timeFor(format, { sample: cell[0] === cell[1] ? 0.3 : 3 }) };
  const source = {
    label: LABEL,
    format,
    loop: 0,
    count,
    frames,
    need: () => need,
    countFrames: () => skipFrames(Infinity),
  };
  const reader = videoReader(source, { format: "y4m", metadata: {}, frames: count ?? 1 }, job);
  return reader;
};
