// What needs a file system, under Node and Deno.

export { type DiskCacheOptions, diskCache } from "./disk-cache.ts";
export { openFile } from "./file.ts";
export { folder } from "./folder.ts";
