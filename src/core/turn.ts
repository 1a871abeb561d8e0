// The eight ways to turn and mirror a picture.
import type { Rect } from "../types.ts";

/** First swap the axes, then mirror the result. */
export interface Turn {
  transpose: boolean;
  flipX: boolean;
  flipY: boolean;
}

export interface Size {
  width: number;
  height: number;
}

export const NO_TURN: Turn = { transpose: false, flipX: false, flipY: false };

/** The turn that makes a picture with this EXIF orientation upright. */
export function uprightTurn(orientation: number): Turn {
  return {
    transpose: orientation >= 5,
    flipX: [2, 3, 6, 7].includes(orientation),
    flipY: [3, 4, 7, 8].includes(orientation),
  };
}

export function clockwiseTurn(degrees: number): Turn {
  return { transpose: degrees % 180 !== 0, flipX: degrees === 90 || degrees === 180, flipY: degrees >= 180 };
}

export function followedBy(first: Turn, second: Turn): Turn {
  const [flipX, flipY] = second.transpose ? [first.flipY, first.flipX] : [first.flipX, first.flipY];
  return {
    transpose: first.transpose !== second.transpose,
    flipX: flipX !== second.flipX,
    flipY: flipY !== second.flipY,
  };
}

/** The size after the turn, which is also the size before it. */
export function turnedSize({ width, height }: Size, turn: Turn): Size {
  return turn.transpose ? { width: height, height: width } : { width, height };
}

/** Where `rect`, a part of the turned picture of size `turned`, was before the turn. */
export function rectBefore(rect: Rect, turned: Size, turn: Turn): Rect {
  const x = turn.flipX ? turned.width - rect.x - rect.width : rect.x;
  const y = turn.flipY ? turned.height - rect.y - rect.height : rect.y;
  return { ...(turn.transpose ? { x: y, y: x } : { x, y }), ...turnedSize(rect, turn) };
}

/** The EXIF orientation that `turn` makes upright. */
export function orientationFor(turn: Turn): number {
  const isSame = ({ transpose, flipX, flipY }: Turn): boolean =>
    transpose === turn.transpose && flipX === turn.flipX && flipY === turn.flipY;
  return [1, 2, 3, 4, 5, 6, 7, 8].find((orientation) => isSame(uprightTurn(orientation))) as number;
}
