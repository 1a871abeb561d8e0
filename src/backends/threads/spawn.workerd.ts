// A Worker has one thread, so the pool never asks for another.
import type { Thread } from "./port.ts";

export const machineBytes = (): number | undefined => undefined;
export const coreCount = (): number => 0;
export const nextTurn = (): Promise<void> => Promise.resolve();
export const afterIdling = (_ms: number, _act: () => void) => (): void => undefined;

export function spawnThread(): Thread {
  throw new Error("workerd has no threads");
}
