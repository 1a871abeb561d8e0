// A folder as the bucket of the Hono app. Nothing outside it can be read, through dots or through links.
import { realpathSync, statSync } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import type { R2Bucket, R2Object } from "../edge/bindings.ts";
import { BlockwaveError, invalidOption } from "../errors.ts";
import { fileError, rangesOfLocal, servedFileError, versionOf } from "../io/file.node.ts";
import { streamOfRange } from "../io/peek.ts";
import type { ByteSource } from "../types.ts";
import { pathOf } from "./path.ts";

/** What the system says of a path at which there is no file. */
const ABSENT = ["ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG", "EINVAL"];

const HIDDEN_SEGMENT = /(^|[\\/])\./;

function absentOrFailed(error: NodeJS.ErrnoException): null {
  if (ABSENT.includes(error.code ?? "")) return null;
  throw servedFileError(error);
}

/** Without links, and with a final separator. */
function rootOf(path: string): string {
  try {
    if (statSync(path).isDirectory()) return join(realpathSync.native(path), sep);
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ENOENT") throw fileError("read", path, cause);
    throw new BlockwaveError("not-found", `There is no folder ${path}. Check the path.`);
  }
  throw invalidOption(`${path} is not a folder. Give the folder that holds the pictures.`);
}

/**
 * The files under `path`, to read only. Those with a name that starts with a dot, at any level, are not there,
 * even through a link.
 * @example const app = blockwave({ bucket: folder("photos"), variants: diskCache(".cache") });
 */
export function folder(path: string | URL): R2Bucket {
  const root = rootOf(pathOf(path));

  async function find(key: string): Promise<(R2Object & { source: ByteSource }) | null> {
    if (key.includes("\0") || HIDDEN_SEGMENT.test(key)) return null;
    const path = await realpath(join(root, key)).catch(absentOrFailed);
    const isVisible = path?.startsWith(root) && !HIDDEN_SEGMENT.test(path.slice(root.length));
    const found = path && isVisible ? await stat(path, { bigint: true }).catch(absentOrFailed) : null;
    if (!path || !found?.isFile()) return null;
    // The version names the inode, so a link that takes the file's place later gives nothing.
    const [etag, size] = [versionOf(found), Number(found.size)];
    return { key, etag, size, source: rangesOfLocal({ path, size, version: etag }) };
  }
  const refuse = async (): Promise<never> => {
    throw invalidOption("A folder of sources can only be read. Use diskCache for the variants.");
  };
  return {
    head: find,
    async get(key, options) {
      const found = await find(key);
      if (!found) return null;
      const { source, size } = found;
      const { offset = 0, length = size } = options?.range ?? {};
      return { ...found, body: streamOfRange(source, offset, Math.min(size, offset + length)) };
    },
    put: refuse,
    list: refuse,
    delete: refuse,
  };
}
