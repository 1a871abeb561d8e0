// `decode` for the shells, which answer with a file.
import { checkOptions } from "./options/check.ts";
import { DECODE_FILE_OPTIONS, type DecodeFileOptions } from "./pipeline/transcode.ts";
import { call } from "./threads/dispatch.ts";
import type { Encoded, Source } from "./types.ts";

export async function decodeToFile(source: Source, options?: DecodeFileOptions): Promise<Encoded> {
  return call("decodeToFile", checkOptions(DECODE_FILE_OPTIONS, options), source);
}
