// Zoom and pan by wheel, drag, pinch and keys.
import { clamp } from "@lib/core/bytes.js";
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Size {
  width: number;
  height: number;
}

/** `x` and `y` lead from the middle of the frame to the middle of the picture, in CSS pixels. */
interface View {
  scale: number;
  x: number;
  y: number;
}

const ZOOM_STEP = 1.5;
const MAX_SCALE = 32;
/** A small picture is fitted no larger than this. */
const MAX_FITTED_SCALE = 8;
const MARGIN = 16;
/** This much of the picture always stays in the frame. */
const KEPT_IN_VIEW = 48;
const KEY_PAN = 48;
/** Wheel pixels that double the zoom. A pinch on a touchpad comes as small turns with Ctrl. */
const WHEEL = { plain: 300, pinch: 80, pixelsPerLine: 20 };

function useSize(element: RefObject<HTMLElement | null>): Size {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => contentRect.width > 0 && setSize(contentRect));
    observer.observe(element.current as HTMLElement);
    return () => observer.disconnect();
  }, []);
  return size;
}

/** The picture is fitted to the frame until it is moved, and again when its size changes. */
export function useCamera(element: RefObject<HTMLElement | null>, picture: Size) {
  const frame = useSize(element);
  const [moved, setMoved] = useState<View | undefined>(undefined);
  const pointers = useRef(new Map<number, DOMPoint>()).current;
  useLayoutEffect(() => setMoved(undefined), [picture.width, picture.height]);

  const room = Math.min((frame.width - 2 * MARGIN) / picture.width, (frame.height - 2 * MARGIN) / picture.height);
  const fitted = { scale: clamp(room > 1 ? Math.floor(room) : room, 0, MAX_FITTED_SCALE), x: 0, y: 0 };
  const view = moved ?? fitted;

  /** Zooms about `from`, and carries that point to `to`. */
  const move = (factor: number, from = new DOMPoint(), to = from): void =>
    setMoved((old = fitted) => {
      const scale = clamp(old.scale * factor, Math.min(1, fitted.scale) / 2, MAX_SCALE);
      const along = (axis: "x" | "y", side: keyof Size): number => {
        const reach = (frame[side] + scale * picture[side]) / 2 - KEPT_IN_VIEW;
        return clamp(to[axis] + ((old[axis] - from[axis]) * scale) / old.scale, -reach, reach);
      };
      return { scale, x: along("x", "width"), y: along("y", "height") };
    });
  const pan = (x: number, y: number): void => move(1, new DOMPoint(), new DOMPoint(x, y));
  const fit = (): void => setMoved(undefined);
  /** A step in or out. One that would pass 100% stops there. */
  const step = (direction: 1 | -1): void => {
    const factor = ZOOM_STEP ** direction;
    const passes = Math.abs(view.scale - 1) > 1e-6 && (view.scale - 1) * (view.scale * factor - 1) < 0;
    move(passes ? 1 / view.scale : factor);
  };

  const pointOf = ({ clientX, clientY }: MouseEvent): DOMPoint => {
    const { left, top, width, height } = (element.current as HTMLElement).getBoundingClientRect();
    return new DOMPoint(clientX - left - width / 2, clientY - top - height / 2);
  };
  const keys: Record<string, () => void> = {
    "+": () => step(1),
    "=": () => step(1),
    "-": () => step(-1),
    "0": fit,
    "1": () => move(1 / view.scale),
    ArrowLeft: () => pan(KEY_PAN, 0),
    ArrowRight: () => pan(-KEY_PAN, 0),
    ArrowUp: () => pan(0, KEY_PAN),
    ArrowDown: () => pan(0, -KEY_PAN),
  };
  const handlers = {
    onPointerDown(event: PointerEvent) {
      if (event.button !== 0) return;
      element.current?.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, pointOf(event));
    },
    onPointerMove(event: PointerEvent) {
      const [from, to] = [pointers.get(event.pointerId), pointOf(event)];
      if (!from) return;
      const other = [...pointers.values()].find((point) => point !== from);
      pointers.set(event.pointerId, to);
      if (!other) return move(1, from, to);
      const span = ({ x, y }: DOMPoint): number => Math.hypot(x - other.x, y - other.y) || 1;
      const middle = ({ x, y }: DOMPoint): DOMPoint => new DOMPoint((x + other.x) / 2, (y + other.y) / 2);
      move(span(to) / span(from), middle(from), middle(to));
    },
    onPointerUp: (event: PointerEvent) => pointers.delete(event.pointerId),
    onPointerCancel: (event: PointerEvent) => pointers.delete(event.pointerId),
    onWheel(event: WheelEvent) {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL.pixelsPerLine);
      move(2 ** (-pixels / (event.ctrlKey ? WHEEL.pinch : WHEEL.plain)), pointOf(event));
    },
    onKeyDown(event: KeyboardEvent) {
      if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    },
  };

  const [width, height] = [picture.width * view.scale, picture.height * view.scale];
  const [left, top] = [(frame.width - width) / 2 + view.x, (frame.height - height) / 2 + view.y].map(Math.round);
  const style = {
    width: `${width}px`,
    height: `${height}px`,
    transform: `translate(${left}px, ${top}px)`,
    imageRendering: view.scale >= 2 ? "pixelated" : "auto",
  };
  return { scale: view.scale, isFitted: !moved, style, handlers, zoom: move, step, fit };
}
