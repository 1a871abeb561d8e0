// Threads in browsers.
import { portOf, type Thread } from "./port.ts";

export const machineBytes = (): number | undefined => undefined;
export const coreCount = (): number => (typeof Worker === "undefined" ? 0 : navigator.hardwareConcurrency);

/** A message to oneself, since timers are slowed to 4 ms, and to a second in a hidden tab. */
export function nextTurn(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

export function afterIdling(ms: number, act: () => void): () => void {
  const timer = setTimeout(act, ms);
  return () => clearTimeout(timer);
}

export function spawnThread(): Thread {
  const worker = new Worker(new URL("../../threads/thread.web.js", import.meta.url), { type: "module" });
  return {
    ...portOf(worker as unknown as MessagePort),
    onFailure: (listener) => worker.addEventListener("error", ({ message }) => listener(message)),
    keepAlive: () => undefined,
    stop: async () => worker.terminate(),
  };
}
