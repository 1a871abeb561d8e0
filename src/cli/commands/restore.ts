// denoise and fuse.
import { denoise } from "../../transforms/denoise.ts";
import { fuse } from "../../transforms/fuse.ts";
import type { Call } from "../call.ts";
import { writeDerived } from "../derive.ts";

export function run(call: Call): Promise<void> {
  return writeDerived(call, call.operands, "source", (pictures, options) =>
    call.name === "fuse" ? fuse(pictures, options) : denoise(pictures[0], options),
  );
}
