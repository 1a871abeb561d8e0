// A look inside a contourlet file.
import { openFile } from "../../bwv/read.ts";
import { runJob } from "../../core/job.ts";
import { Input } from "../../io/input.ts";
import type { Settings } from "./filters.ts";
import { METHOD, readLayout } from "./layout.ts";

/** The transform that its writer chose. */
export function transformOf(bytes: Uint8Array): Promise<Settings> {
  return runJob({}, async (job) => {
    const { directions, pyramid, ladder } = readLayout((await openFile(new Input(bytes, job), METHOD)).parameters);
    return { directions, pyramid, ladder };
  });
}
