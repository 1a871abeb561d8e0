import { homedir } from "node:os";
import { join } from "node:path";

/** A place in Blockwave's part of the user's cache folder. */
export const cachePath = (...names: string[]): string =>
  join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "blockwave", ...names);
