// One picture, or two under a divider, with one zoom and pan.
import { clamp } from "@lib/core/bytes.js";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useCamera } from "./camera.ts";
import { type Drawing, usePlayer } from "./drawing.ts";
import { Icon } from "./parts.tsx";

const DIVIDER_KEYS: Record<string, number> = {
  ArrowLeft: -2,
  ArrowDown: -2,
  ArrowRight: 2,
  ArrowUp: 2,
  Home: -100,
  End: 100,
};

function Layer({ parts, clipPath, style }: { parts: HTMLElement[]; clipPath?: string; style: Record<string, string> }) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => holder.current?.replaceChildren(...parts), [parts]);
  return (
    <div class="layer" style={{ clipPath }}>
      <div class="picture" ref={holder} style={style} />
    </div>
  );
}

function Divider({ percent, onMove }: { percent: number; onMove(percent: number): void }) {
  const moveTo = (value: number): void => onMove(clamp(value, 0, 100));
  return (
    <div
      class="divider"
      role="slider"
      tabIndex={0}
      aria-label="Divider between original and result"
      aria-valuenow={Math.round(percent)}
      style={{ left: `${percent}%` }}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientX }) => {
        if (!currentTarget.hasPointerCapture(pointerId)) return;
        const { left, width } = (currentTarget.parentElement as HTMLElement).getBoundingClientRect();
        moveTo((100 * (clientX - left)) / width);
      }}
      onKeyDown={(event) => {
        if (!Object.hasOwn(DIVIDER_KEYS, event.key)) return;
        event.preventDefault();
        moveTo(percent + DIVIDER_KEYS[event.key]);
      }}
    >
      <span>
        <Icon name="sides" />
      </span>
    </div>
  );
}

interface ViewerProps {
  label: string;
  first: Drawing;
  second?: Drawing;
  captions?: [string, string];
  /** More buttons for the toolbar. */
  children?: ComponentChildren;
}

export function Viewer({ label, first, second, captions, children }: ViewerProps) {
  const frame = useRef<HTMLDivElement>(null);
  const { scale, isFitted, style, handlers, zoom, step, fit } = useCamera(frame, first);
  const [percent, setPercent] = useState(50);
  const player = usePlayer(first, second);
  const surface = { ref: frame, tabIndex: 0, ...handlers };
  return (
    <div class="viewer">
      <div
        class="frame"
        role="application"
        aria-label={`${label}. Arrow keys pan, plus and minus zoom, 0 fits.`}
        {...surface}
      >
        <Layer parts={player.parts[0]} style={style} clipPath={second && `inset(0 ${100 - percent}% 0 0)`} />
        {second && <Layer parts={player.parts[1]} style={style} clipPath={`inset(0 0 0 ${percent}%)`} />}
      </div>
      {second && <Divider percent={percent} onMove={setPercent} />}
      {captions && <span class="caption">{captions[0]}</span>}
      {captions && second && <span class="caption end">{captions[1]}</span>}
      <div class="toolbar">
        <button type="button" aria-label="Zoom out" onClick={() => step(-1)}>
          <Icon name="minus" />
        </button>
        <span class="zoom">{Math.round(100 * scale)}%</span>
        <button type="button" aria-label="Zoom in" onClick={() => step(1)}>
          <Icon name="plus" />
        </button>
        <button type="button" onClick={isFitted && scale !== 1 ? () => zoom(1 / scale) : fit}>
          {isFitted && scale !== 1 ? "1:1" : "Fit"}
        </button>
        {player.isAnimated && (
          <button type="button" onClick={player.toggle}>
            {player.isPlaying ? "Pause" : "Play"}
          </button>
        )}
        {children}
      </div>
    </div>
  );
}
