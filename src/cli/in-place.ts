// A result that replaces its own input keeps all of that input's metadata, unless --metadata is given.
import { type BigIntStats, fstatSync, statSync } from "node:fs";
import { concat } from "../core/bytes.ts";
import { runJob } from "../core/job.ts";
import { toReportFields } from "../diagnostics.ts";
import { BlockwaveError, invalidOption } from "../errors.ts";
import { orientationOf } from "../metadata/exif.ts";
import { openHeader } from "../pipeline/picture.ts";
import type { Call } from "./call.ts";
import { contentOf, piecesOf, type Result } from "./content.ts";
import { attempted, getRealPath, identityOf, readWhole } from "./files.ts";
import { UNLIMITED } from "./video.ts";
import type { ReplacedInput } from "./write-file.ts";

/** Carrying metadata over holds the input and the result in memory. */
const MAX_RESTORED_BYTES = 512 * 2 ** 20;
/** With one of these options, `encode` changes what the source's metadata describes. */
const DESCRIPTION_OPTIONS = ["colorSpace", "density", "window", "page"];

const getExactStats = (path: string): BigIntStats | undefined =>
  attempted(() => (path === "-" ? fstatSync(0, { bigint: true }) : statSync(path, { bigint: true })));

/** An input as it was before its job read it. */
export class InputSnapshot {
  private readonly stats: BigIntStats | undefined;
  private readonly realPath: string | undefined;

  constructor(readonly path: string) {
    this.stats = getExactStats(path);
    this.realPath = path === "-" ? undefined : getRealPath(path);
  }

  /** Defined if `outputPath` is this input, or a file that an editor has saved in its place since. */
  matchOutput(outputPath: string): ReplacedInput | undefined {
    const { stats, realPath } = this;
    if (outputPath === "-" || !stats?.isFile()) return undefined;
    const isSamePath = realPath !== undefined && realPath === getRealPath(outputPath);
    if (!isSamePath && identityOf(outputPath) !== `${stats.dev}:${stats.ino}`) return undefined;
    const requireUnchanged = (): void => {
      const current = getExactStats(outputPath);
      // Replacing another name of a hard-linked file changes its ctime too.
      const fields = ["ino", "size", "mtimeNs", stats.nlink > 1 ? "mtimeNs" : "ctimeNs"] as const;
      if (fields.every((field) => current?.[field] === stats[field])) return;
      throw new BlockwaveError(
        "io",
        `${outputPath} changed while its job ran, so it was not replaced. Run the command again.`,
      );
    };
    return { stats, requireUnchanged };
  }
}

/** Whether a result for `outputPath` must keep all the metadata of one of `inputs`. */
export const mustKeepMetadata = ({ options, overwrite }: Call, inputs: InputSnapshot[], outputPath: string): boolean =>
  overwrite && options.metadata === undefined && inputs.some((input) => input.matchOutput(outputPath));

export function addKeepOptions({ name }: Call, options: Call["options"]): Call["options"] {
  const keepsProfile = name === "encode" || name === "thumbnail";
  return { ...(keepsProfile && { colorSpace: "source" }), ...options, metadata: "keep" };
}

/** `result`, which was made with `addKeepOptions`, with the parts of the file at `path` that no writer handles. */
export async function restoreInputMetadata({ name, options }: Call, path: string, result: Result): Promise<Result> {
  if (name === "optimize") return result;
  const { omitRestoredLosses, restoreMetadata } = await import("../pipeline/file-metadata.ts");
  const content = contentOf(result);
  const isTooLarge = Math.max(content.length, statSync(path).size) > MAX_RESTORED_BYTES;
  const bytes = isTooLarge
    ? undefined
    : await runJob({ limits: UNLIMITED }, async (job) => {
        const source = readWhole(path);
        const { header } = await openHeader(source, job);
        const isSameImage =
          name === "encode" &&
          !DESCRIPTION_OPTIONS.some((option) => option in options) &&
          (options.autoOrient === false || orientationOf(header.metadata.exif) === 1);
        const output = {
          bytes: concat(Array.from(piecesOf(content), (piece) => piece.slice())),
          format: result.format,
        };
        return restoreMetadata(output, { bytes: new Uint8Array(source), header }, isSameImage, job);
      });
  result.spool?.close();
  if (!bytes || bytes.length > ((options.targetBytes as number | undefined) ?? Infinity)) {
    const cause = isTooLarge
      ? `is larger than the ${MAX_RESTORED_BYTES} bytes up to which its metadata can be carried over`
      : "has data that this result cannot keep, such as a gain map, a depth map, a video or a comment";
    throw invalidOption(
      `${path} ${cause}. Write somewhere else, or pass --metadata keep to replace it without that data.`,
    );
  }
  const diagnostics = omitRestoredLosses(result.diagnostics);
  return { ...result, ...toReportFields(diagnostics), bytes: bytes as Uint8Array<ArrayBuffer>, spool: undefined };
}
