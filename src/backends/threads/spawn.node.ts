// Threads in Node and Deno.

import { availableParallelism, totalmem } from "node:os";
import { clearTimeout, setImmediate, setTimeout } from "node:timers";
import { hasPermission } from "../permissions.node.ts";
import type { Port, Thread } from "./port.ts";

/** Loaded on first use, as it brings in all of Node's streams and most jobs need no thread. */
const threads = (): typeof import("node:worker_threads") => process.getBuiltinModule("node:worker_threads");

/**
 * A job makes few objects, but reads its file into many buffers. With the usual size, those outweigh the young objects long before
 * they are collected, and V8 then collects the whole heap every few jobs.
 */
const YOUNG_GENERATION_MIB = 12;

const ASSUMED_MACHINE_BYTES = 2 ** 31;

let cores: number | undefined;

/** 0 where there are no threads. */
export const coreCount = (): number => (cores ??= availableParallelism());
/** The memory of the machine or the container. Deno reveals it only with `--allow-sys`. */
export const machineBytes = (): number | undefined =>
  hasPermission({ name: "sys", kind: "systemMemoryInfo" })
    ? Math.min(totalmem(), process.constrainedMemory() || Infinity)
    : ASSUMED_MACHINE_BYTES;
/** Lets timers and messages in. */
export const nextTurn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** A timer that does not keep the process alive. Returns what cancels it. */
export function afterIdling(ms: number, act: () => void): () => void {
  const timer = setTimeout(act, ms).unref();
  return () => clearTimeout(timer);
}

export function spawnThread(): Thread {
  // The parent's flags, such as --input-type, may not suit a file.
  const worker = new (threads().Worker)(new URL("../../threads/thread.node.js", import.meta.url), {
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MIB },
  });
  return {
    post: (message, transfer) => worker.postMessage(message, transfer as ArrayBuffer[]),
    listen: (onMessage) => void worker.on("message", onMessage),
    onFailure: (listener) => void worker.on("error", listener).on("exit", (code) => listener(`it exited with ${code}`)),
    keepAlive: (isNeeded) => (isNeeded ? worker.ref() : worker.unref()),
    stop: () => worker.terminate(),
  };
}

/** Inside a thread, its end of the channel. */
export const parent: Port = {
  post: (message, transfer) => threads().parentPort?.postMessage(message, transfer as ArrayBuffer[]),
  listen: (onMessage) => void threads().parentPort?.on("message", onMessage),
};
