// Reads .bwv files of method 1.
import type { Fields } from "../../bwv/fields.ts";
import { bwvReader, openFile, type PlaneDecoder } from "../../bwv/read.ts";
import type { Open } from "../../core/codec.ts";
import { corrupt } from "../../errors.ts";
import type { Codebook } from "./blocks.ts";
import { HASH_BYTES, namedCodebook } from "./codebook-file.ts";
import { METHOD, readPlane, readPlaneBytes } from "./plane.ts";

/** The hash of the shared codebook that the file names, if any. */
export function sharedHash(parameters: Fields): Uint8Array | undefined {
  const hash = parameters.rest();
  if (hash.length === 0) return undefined;
  if (hash.length !== HASH_BYTES) throw corrupt(parameters.label, `the hash of its codebook has ${hash.length} bytes`);
  return hash;
}

export const open: Open = async (input, job) => {
  const file = await openFile(input, METHOD);
  const hash = sharedHash(file.parameters);
  let shared: Codebook | undefined;
  const decoder: PlaneDecoder = {
    pace: { sample: 10 },
    workingSet: readPlaneBytes,
    async decode(payload, size, { codebook }, advance) {
      if (hash) shared ??= await namedCodebook(hash, codebook);
      return readPlane(payload, size, shared, job, advance);
    },
  };
  return bwvReader(file, "vq", decoder, input, job);
};
