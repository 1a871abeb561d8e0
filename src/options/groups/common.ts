import * as v from "valibot";
import { MemoryBudget } from "../../memory/budget.ts";
import { BACKENDS, type Limits, type Progress, type Statement } from "../../types.ts";
import { choice, codeOnly, field, flag, integer, type Values } from "../fields.ts";

const limit = v.optional(v.pipe(v.number(), v.minValue(1)));
const limits = v.strictObject({
  pixels: limit,
  rows: limit,
  frames: limit,
  inputBytes: limit,
  memoryBytes: limit,
  scans: limit,
  cpuMs: limit,
});

export const COMMON = {
  backend: field(choice(BACKENDS), { help: "The engine to run on.", default: "auto" }),
  threads: field(integer(1, 256), {
    help: "The most threads to use. With 1, the job stays on the caller's thread.",
    default: "one a core",
  }),
  timeoutMs: field(integer(1, 2 ** 31 - 1), {
    help: "Ends the job with the error code timeout after this many milliseconds.",
    default: "none, or 30000 in the services",
  }),
  failOnWarning: field(flag, {
    help: "Fail with the error code warning instead of returning a result that has warnings.",
    default: false,
  }),
  signal: field(codeOnly(v.instance(AbortSignal), "an AbortSignal"), { help: "Cancels the job." }),
  onProgress: field(
    codeOnly(
      v.custom<(progress: Progress) => void>((value) => typeof value === "function"),
      "a function",
    ),
    { help: "Told how far each stage is." },
  ),
  onPlan: field(
    codeOnly(
      v.custom<(plan: Statement) => unknown>((value) => typeof value === "function"),
      "a function",
    ),
    { help: "Told the memory and the CPU time that the job states, before it starts. If it throws, the job ends." },
  ),
  budget: field(codeOnly(v.instance(MemoryBudget), "a MemoryBudget"), { help: "Memory to share with other jobs." }),
  limits: field(
    codeOnly<Partial<Limits>>(
      limits,
      "an object with positive pixels, rows, frames, inputBytes, memoryBytes, scans or cpuMs",
    ),
    { help: "Refuses larger jobs." },
  ),
};

export type CommonOptions = Values<typeof COMMON>;
