import { hashOf, isCodebook, readCodebook } from "../../codecs/vq/codebook-file.ts";
import { runJob } from "../../core/job.ts";
import { toReportFields } from "../../diagnostics.ts";
import { probe } from "../../index.ts";
import { Input } from "../../io/input.ts";
import type { Info, Source } from "../../types.ts";
import type { Call } from "../call.ts";
import { openSource } from "../files.ts";
import { aligned, printResult, printWarnings } from "../terminal.ts";
import { withLimits } from "../video.ts";

function shown(value: unknown): string {
  if (Array.isArray(value)) return value.map(shown).join(", ") || "none";
  const { width, height } = value as { width?: number; height?: number };
  return width === undefined ? String(value) : `${width} x ${height}`;
}

function describeCodebook(
  source: Source,
  options: Call["options"],
): Promise<Partial<Pick<Info, "structure" | "diagnostics">>> {
  return runJob(options, async (job) => {
    const file = await new Input(source, job).rest();
    const { side, words, means } = readCodebook(file);
    const codewords = words.length / side ** 2;
    const hash = (await hashOf(file)).toHex();
    return { format: "codebook", blockSize: side, codewords, blockMeans: means, hash, structure: undefined };
  });
}

export async function run(call: Call): Promise<void> {
  const { head, source, limits } = await withLimits(openSource(call.operands[0]), call.options);
  const info = isCodebook(head)
    ? await describeCodebook(source, call.options)
    : await probe(source, { ...call.options, limits, structure: true });
  const { structure, diagnostics = [], ...header } = info;
  printWarnings(call.operands[0], toReportFields(diagnostics).warnings);
  const rows = Object.entries({ ...header, ...structure }).map(([name, value]) => [name, shown(value)]);
  printResult(call, info, aligned(rows));
}
