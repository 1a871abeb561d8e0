// A picture as elements for the screen, and the clock that plays its frames.
import { useEffect, useRef, useState } from "preact/hooks";
import type { Banded } from "../worker/bands.ts";
import type { Size } from "./camera.ts";

/** Browsers show a frame that is this short for longer, since many GIFs say 0 and mean "soon". */
const SHORT_FRAME = { mostMs: 10, shownMs: 100 };

export interface Drawing extends Size {
  frames: { parts: HTMLImageElement[]; endMs: number }[];
  isCutShort: boolean;
}

/** Decoded ahead, so that it replaces the last picture without a flash. */
export async function drawingOf({ frames, ...about }: Banded): Promise<Drawing> {
  const drawing: Drawing = { ...about, frames: [] };
  let endMs = 0;
  for (const { bands, durationMs } of frames) {
    const parts: HTMLImageElement[] = [];
    for (const { rows, blob } of bands) {
      const part = Object.assign(new Image(), { src: URL.createObjectURL(blob), alt: "", draggable: false });
      part.style.height = `${(100 * rows) / about.height}%`;
      // A browser short of memory refuses to decode ahead, yet still draws.
      await part.decode().catch(() => undefined);
      URL.revokeObjectURL(part.src);
      parts.push(part);
    }
    endMs += durationMs <= SHORT_FRAME.mostMs ? SHORT_FRAME.shownMs : durationMs;
    drawing.frames.push({ parts, endMs });
  }
  return drawing;
}

const frameAt = ({ frames }: Drawing, ms: number): Drawing["frames"][number] =>
  frames.find(({ endMs }) => endMs > ms) ?? frames[frames.length - 1];

/** Both drawings go by the first one's time, so that they stay in step. */
export function usePlayer(first: Drawing, second = first) {
  const [isPlaying, setPlaying] = useState(() => !matchMedia("(prefers-reduced-motion: reduce)").matches);
  const time = useRef(0);
  const [, redraw] = useState({});
  const isAnimated = first.frames.length > 1;
  useEffect(() => {
    if (!isAnimated || !isPlaying) return undefined;
    const start = performance.now() - time.current;
    let request = requestAnimationFrame(function advance(): void {
      const [before, now] = [time.current, (performance.now() - start) % first.frames[first.frames.length - 1].endMs];
      time.current = now;
      if ([first, second].some((drawing) => frameAt(drawing, before) !== frameAt(drawing, now))) redraw({});
      request = requestAnimationFrame(advance);
    });
    return () => cancelAnimationFrame(request);
  }, [first, second, isPlaying]);
  const parts = [first, second].map((drawing) => frameAt(drawing, time.current).parts);
  return { parts, isAnimated, isPlaying, toggle: () => setPlaying(!isPlaying) };
}
