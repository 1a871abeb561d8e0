// What tests need from outside the project. A missing thing skips them with a message; with CI=true a missing tool or
// adapter fails the run. Use as `describe.runIf(hasTools("djpeg") && hasShared())`.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { findGpu } from "../../dist/backends/webgpu/device.js";
import { SHARED } from "./files.js";

const told = new Set();

export function need(present, what, { requiredInCi = true } = {}) {
  if (present) return true;
  if (requiredInCi && process.env.CI === "true") throw new Error(`CI needs ${what}.`);
  if (!told.has(what)) process.stderr.write(`Skipping tests that need ${what}.\n`);
  told.add(what);
  return false;
}

export const hasShared = () => need(existsSync(`${SHARED}/corpus`), "../shared/corpus", { requiredInCi: false });
export const hasTools = (...names) => names.every((name) => need(spawnSync("which", [name]).status === 0, name));
export const hasGpu = async () => need(await findGpu(), "a WebGPU adapter");

/** The back ends that can run here. */
export const backends = async () => ["reference", "simd", ...((await hasGpu()) ? ["webgpu"] : [])];

/** Runs `work`, and returns its result with the number of GPU dispatches that it made. */
export async function countDispatches(work) {
  const gpu = await findGpu();
  const before = gpu?.dispatches ?? 0;
  const result = await work();
  return { result, dispatches: (gpu?.dispatches ?? 0) - before };
}
