import { compare } from "../../index.ts";
import type { Call } from "../call.ts";
import { openSource } from "../files.ts";
import { aligned, printResult, printWarnings, progressFor } from "../terminal.ts";

export async function run(call: Call): Promise<void> {
  const [a, b] = call.operands.map(openSource);
  const result = await compare(a, b, { ...call.options, onProgress: progressFor(call) });
  printWarnings(call.operands.join(" and "), result.warnings ?? []);
  const rows = [
    ["psnr", `${result.psnr.toFixed(2)} dB`],
    ["ssim", result.ssim.toFixed(5)],
    ["maxError", result.maxError],
    ...(result.ssimulacra2 === undefined ? [] : [["ssimulacra2", result.ssimulacra2.toFixed(2)]]),
  ];
  printResult(call, result, aligned(rows));
}
