// Switches on the optional formats whose packages are installed.
import { createRequire } from "node:module";

const FORMATS = {
  "libheif-js": () => import("../formats/heic.ts"),
  "@resvg/resvg-wasm": () => import("../formats/svg.ts"),
};

function isInstalled(name: string): boolean {
  try {
    return Boolean(createRequire(import.meta.url).resolve(name));
  } catch {
    return false;
  }
}

export async function switchOnInstalled(): Promise<void> {
  for (const [name, switchOn] of Object.entries(FORMATS)) if (isInstalled(name)) await switchOn();
}
