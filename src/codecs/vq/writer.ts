// Writes .bwv files of method 1.

import { paddedSize } from "../../bwv/planes.ts";
import { bwvWriter, type Task } from "../../bwv/write.ts";
import { gridOf, wordCount } from "./blocks.ts";
import { hashOf } from "./codebook-file.ts";
import type { VqOptions } from "./options.ts";
import { MAX_STAGES, METHOD } from "./plane.ts";
import { codePlane, codePlanes } from "./plane-coder.ts";
import { newContext } from "./search.ts";
import { costOf, settingsOf, trainingBlocks } from "./settings.ts";

function workingSet(task: Task<VqOptions>, size = task.sizes[0]): number {
  const { plain, side, codewords, shared } = settingsOf(task);
  const { width, height } = paddedSize(size);
  const [smallest, largest] = side ? [side, side] : [4, 8];
  const stages = plain ? 1 : MAX_STAGES;
  const { count } = gridOf({ width, height }, smallest);
  // Indices and means last throughout. The blocks and what is left of them go before the coder's tokens come.
  const lasting = (2 * stages + 1) * count;
  const passing = Math.max(width * height * (plain ? 1 : 2), 4 * (stages + 1) * count);
  const training = Math.min(width * height, trainingBlocks(codewords, largest) * largest ** 2) * 1.5;
  const perWord = (8 * stages + 8) * largest ** 2 + 64;
  return lasting + passing + training + perWord * Math.max(codewords, shared ? wordCount(shared) : 0);
}

export const writer = bwvWriter<VqOptions>({
  method: METHOD,
  // The step of the means is a small whole number.
  variants: [{ meanShare: 0.6 }, { meanShare: 0.35 }],

  workingSet,

  gpuCost: (task) => costOf(task, settingsOf(task)),
  time: (task) => ({
    cpuMs: task.options.onGpu ? 0 : costOf(task, settingsOf(task)).simdMs,
    timeAdvice: "Lower codewords or effort, give quality instead of a size, or use a smaller picture.",
  }),

  async prepare(planes, task, job) {
    const settings = settingsOf(task);
    const context = await newContext(job, costOf(task, settings), "encode");
    const { codebook } = task.options;
    return {
      parameters: codebook ? await hashOf(codebook) : new Uint8Array(0),
      code: (index, lambda, part) => codePlane(context, settings, planes[index], lambda, part),
      codeTogether: (lambdas, part) =>
        codePlanes(context, settings, planes, lambdas, part, (size) => workingSet(task, size)),
    };
  },
});
