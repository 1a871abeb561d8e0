import { rangesOfFile } from "../io/file.node.ts";
import type { ByteSource } from "../types.ts";
import { pathOf } from "./path.ts";

/**
 * Opens a file so that a `region` or a `scale` reads only the bytes that it needs. A read fails if the file has changed.
 * @example const tile = await decode(await openFile("map.jp2"), { region: [0, 0, 512, 512] });
 */
export async function openFile(path: string | URL): Promise<ByteSource> {
  return rangesOfFile(pathOf(path));
}
