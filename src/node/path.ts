import { fileURLToPath } from "node:url";
import { invalidOption } from "../errors.ts";

export function pathOf(given: string | URL): string {
  if (typeof given === "string") return given;
  if (given instanceof URL && given.protocol === "file:") return fileURLToPath(given);
  throw invalidOption(`The path must be text or a file URL, not ${given}.`);
}
