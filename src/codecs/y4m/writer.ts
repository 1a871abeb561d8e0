// Writes YUV4MPEG2 as frames come. It has one rate, which is that of the first frame, so longer frames are repeated.
import { videoWriter } from "../../bwv/video.ts";
import { latin1 } from "../../core/bytes.ts";
import { frameBytes } from "../../core/video.ts";
import { timeFor } from "../../memory/need.ts";
import { FRAME_WORD, headerLine, LABEL, USUAL_RATE } from "./header.ts";

const HEADER_BYTES = 256;
/** A rate within this share of a whole one, or of NTSC's 1000/1001 of that, is taken for it. Durations come rounded. */
const RATE_TOLERANCE = 1e-4;
/** Of a frame's time. */
const BEARABLE_DRIFT = 0.1;

function greatestDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestDivisor(b, a % b);
}

/** Frames, and the seconds that they take. */
function rateOf(ticks: number, ticksPerSecond: number): number[] {
  if (ticks === 0) return USUAL_RATE;
  const perSecond = ticksPerSecond / ticks;
  const whole = Math.round(perSecond);
  const usual = [
    [whole, 1],
    [1000 * whole, 1001],
  ].find(([frames, seconds]) => Math.abs(frames / seconds / perSecond - 1) < RATE_TOLERANCE);
  return usual ?? [ticksPerSecond, ticks].map((part) => part / greatestDivisor(ticksPerSecond, ticks));
}

export const writer = videoWriter({
  label: LABEL,
  // Many programs take every Y4M for video's range, whatever it says.
  isFullRange: false,
  holds: () => [],
  need: (format, count = 1) => ({
    sinkBytes: HEADER_BYTES + count * (FRAME_WORD.length + 1 + frameBytes(format)),
    cpuMs: timeFor(format, { sample: 0.5 }),
  }),

  async write({ format, frames, count }, _, job, sink) {
    let [unit, written, elapsed] = [0, 0, 0];
    for await (const { samples, ticks } of frames) {
      if (written === 0) {
        await sink.write(latin1(headerLine(format, rateOf(ticks, format.ticksPerSecond))));
        unit = ticks || (format.ticksPerSecond * USUAL_RATE[1]) / USUAL_RATE[0];
      }
      elapsed += ticks ? ticks / unit : 1;
      const end = Math.max(written + 1, Math.round(elapsed));
      if (Math.abs(end - elapsed) > BEARABLE_DRIFT)
        job.warn(
          "frame-timing-changed",
          `A ${LABEL} has one frame rate, here the first frame's, so the timing of others has changed.`,
          { label: LABEL },
        );
      job.requireFrames(LABEL, end, format.width, format.height);
      for (; written < end; written++) {
        await sink.write(latin1(`${FRAME_WORD}\n`));
        await sink.write(samples);
      }
      await job.checkpoint("encode", count ? Math.min(1, written / count) : 0);
    }
    return new Uint8Array(0);
  },
});
