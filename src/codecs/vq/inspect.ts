// A look inside a VQ file.
import { view } from "../../backends/wasm/heap.ts";
import { firstPlane, openFile } from "../../bwv/read.ts";
import { inWorkspace } from "../../bwv/workspace.ts";
import { clamp } from "../../core/bytes.ts";
import { runJob } from "../../core/job.ts";
import { Input } from "../../io/input.ts";
import type { Image } from "../../types.ts";
import { namedCodebook } from "./codebook-file.ts";
import { METHOD, openPlane } from "./plane.ts";
import { sharedHash } from "./reader.ts";

const MID_GREY = 128;

/** Words in row order with a black line round each. With no words it is one black pixel. */
function drawWords(words: Uint8Array[], side: number): Image {
  const columns = Math.ceil(Math.sqrt(words.length));
  const [width, height] = [columns, Math.ceil(words.length / (columns || 1))].map((count) => count * (side + 1) + 1);
  const data = new Uint8Array(width * height);
  for (const [index, word] of words.entries()) {
    const corner = (1 + Math.floor(index / columns) * (side + 1)) * width + 1 + (index % columns) * (side + 1);
    for (let y = 0; y < side; y++) data.set(word.subarray(y * side, (y + 1) * side), corner + y * width);
  }
  return { width, height, channels: 1, depth: 8, data };
}

/**
 * The luma codebook as a grey picture, stage after stage. Words that are added to a block's mean or to an earlier word
 * are drawn about mid-grey. A file that names a shared codebook needs it as `codebook`.
 */
export function codebookPicture(bytes: Uint8Array, codebook?: Uint8Array): Promise<Image> {
  return runJob({}, async (job) => {
    const file = await openFile(new Input(bytes, job), METHOD);
    const hash = sharedHash(file.parameters);
    const shared = hash && (await namedCodebook(hash, codebook));
    const [fields, kernels] = [await firstPlane(file, job), await job.kernels("vq")];
    return inWorkspace(job, (space) => {
      const { side, base, stages } = openPlane(fields, file.header, shared, kernels, space);
      const words = stages.flatMap(({ words: address, length }, depth) => {
        const level = depth === 0 ? base : MID_GREY;
        return Array.from({ length }, (_, index) =>
          Uint8Array.from(view.i16(address + 2 * (index + 1) * side ** 2, side ** 2), (sample) =>
            clamp(level + sample, 0, 255),
          ),
        );
      });
      return drawWords(words, side);
    });
  });
}
