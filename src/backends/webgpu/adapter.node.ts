// Where WebGPU comes from in Node and Deno: Dawn's addon first, as its transfers are far faster, then Deno's own.
// BLOCKWAVE_WEBGPU is "dawn", "native" or "off" to narrow the choice. DAWN_NODE is the path of the addon.

import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { cachePath } from "../cache-path.node.ts";
import { Deno, hasPermission } from "../permissions.node.ts";
import type { Provider } from "./adapter.web.ts";

const DAWN_PACKAGE = "webgpu";
const DAWN_FLAGS = ["disable-dawn-features=timestamp_quantization"];

/** What Linux has for a GPU: DRM, NVIDIA's own, WSL's, and those of phones' chips. */
const GPU_DEVICES = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg", "/dev/mali0", "/dev/kgsl-3d0"];

function mayHaveDriver(): boolean {
  const { VK_DRIVER_FILES, VK_ICD_FILENAMES } = process.env;
  if (process.platform !== "linux") return true;
  const named = (VK_DRIVER_FILES ?? VK_ICD_FILENAMES)?.split(":");
  return named ? named.some((path) => existsSync(path)) : GPU_DEVICES.some((path) => existsSync(path));
}

/**
 * Where Dawn finds no adapter it writes Vulkan's complaints straight to standard error. So on a machine with no sign of
 * a GPU, which may still have a software driver, it is first tried in a process whose output goes nowhere.
 */
async function hasAdapter(): Promise<boolean> {
  if (mayHaveDriver() || !hasPermission({ name: "run" })) return true;
  const { spawn } = await import("node:child_process");
  const addon = pathToFileURL(createRequire(import.meta.url).resolve(DAWN_PACKAGE)).href;
  const probe = `import(${JSON.stringify(addon)}).then(async ({ create }) => process.exit((await create([]).requestAdapter()) ? 0 : 1))`;
  const [status] = await once(spawn(process.execPath, [Deno ? "eval" : "-e", probe], { stdio: "ignore" }), "exit");
  return status === 0;
}

async function loadDawn(): Promise<GPU | undefined> {
  try {
    const path = process.env.DAWN_NODE;
    if (!path && !(await hasAdapter())) return undefined;
    const addon: { create(flags: string[]): GPU } = path
      ? createRequire(import.meta.url)(path)
      : await import(DAWN_PACKAGE);
    return addon.create(DAWN_FLAGS);
  } catch {
    return undefined; // The package is an optional peer; MISSING_ADVICE says how to get it.
  }
}

export async function* providers(): AsyncGenerator<Provider> {
  const choice = process.env.BLOCKWAVE_WEBGPU;
  if (choice === "off") return;
  const dawn = choice === "native" ? undefined : await loadDawn();
  if (dawn) yield { gpu: dawn, runtime: "dawn" };
  if (choice !== "dawn" && globalThis.navigator?.gpu) yield { gpu: navigator.gpu, runtime: "deno" };
}

export function profilePath(): string {
  return process.env.BLOCKWAVE_PROFILE || cachePath("tuning.json");
}

export async function readProfile(): Promise<string | undefined> {
  const isPathExplicit = process.env.BLOCKWAVE_PROFILE || process.env.XDG_CACHE_HOME;
  if (!isPathExplicit && !hasPermission({ name: "sys", kind: "homedir" })) return undefined;
  try {
    return readFileSync(profilePath(), "utf8");
  } catch {
    return undefined; // Without a profile the defaults hold.
  }
}

export const MISSING_ADVICE =
  'Under Node run `npm install webgpu`; under Deno pass --unstable-webgpu; check the GPU driver; or use backend "auto".';
