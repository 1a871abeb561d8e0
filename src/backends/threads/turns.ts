// Lets the event loop in while jobs compute on its thread.
import { nextTurn } from "#threads";

/** How long jobs keep the thread, all of them together. */
const TURN_MS = 8;

let turnStart = 0;
let lastInLine = Promise.resolve();

/** Jobs that wait go on one a turn, so that timers and input get in between any two. */
export function waitInLine(): Promise<void> {
  lastInLine = lastInLine.then(nextTurn).then(() => {
    turnStart = performance.now();
  });
  return lastInLine;
}

/** Nothing while the turn lasts. */
export const giveWay = (): Promise<void> | undefined =>
  performance.now() - turnStart < TURN_MS ? undefined : waitInLine();
