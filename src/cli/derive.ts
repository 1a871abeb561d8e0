// For commands that decode pictures, make a new one of them, and write it.

import { toReportFields } from "../diagnostics.ts";
import { type DecodeOptions, decode, type EncodeOptions, encode } from "../index.ts";
import { pickCommonOptions } from "../options/schema.ts";
import type { Image, Report } from "../types.ts";
import type { Call } from "./call.ts";
import { identityOf, openSource } from "./files.ts";
import { writeSingle } from "./outputs.ts";
import { progressFor } from "./terminal.ts";

/** `derive` gets the call's options less those of the output file. The engine that is reported is its own. */
export function writeMade<Read extends Pick<Report, "diagnostics"> & Pick<Image, "metadata">>(
  call: Call,
  paths: string[],
  read: (common: DecodeOptions) => Promise<Read[]>,
  derive: (sources: Read[], options: object) => Promise<Image & Report>,
): Promise<void> {
  return writeSingle(call, paths, async (given) => {
    const { format = "png", quality, lossless, pnmType, container, metadata, ...options } = given as EncodeOptions;
    const common = pickCommonOptions(options);
    const sources = await read(common);
    const picture = await derive(sources, { ...options, onProgress: progressFor(call) });
    const replacedIndex = paths.findIndex((path) => identityOf(path) === identityOf(call.output));
    const sourceMetadata = metadata ? sources[Math.max(0, replacedIndex)].metadata : picture.metadata;
    const file = await encode(
      { ...picture, metadata: sourceMetadata },
      { ...common, format, quality, lossless, pnmType, container, metadata },
    );
    const diagnostics = [...sources, picture, file].flatMap((step) => step.diagnostics);
    return { ...file, backend: picture.backend, ...toReportFields(diagnostics) };
  });
}

/** The same, from the first picture of each file. */
export function writeDerived(
  call: Call,
  paths: string[],
  depth: DecodeOptions["depth"],
  derive: (sources: Image[], options: object) => Promise<Image & Report>,
): Promise<void> {
  const read = (common: DecodeOptions) =>
    Promise.all(paths.map((path) => decode(openSource(path), { ...common, depth })));
  return writeMade(call, paths, read, derive);
}
