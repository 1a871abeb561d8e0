import { profilePath, readProfile } from "../../backends/webgpu/adapter.node.ts";
import { requireGpu } from "../../backends/webgpu/device.ts";
import { withTuning } from "../../backends/webgpu/profile.ts";
import { tune } from "../../tuning/tune.ts";
import type { Call } from "../call.ts";
import { aligned, printNote, printResult, progressFor } from "../terminal.ts";
import { writeOutput } from "../write-file.ts";

/** A software adapter is slow at any size, so it gets small pictures. */
const MAX_SIDE = { hardware: 4096, software: 32 };

export async function run(call: Call): Promise<void> {
  const gpu = await requireGpu();
  const { maxSide = MAX_SIDE[gpu.info.software ? "software" : "hardware"] } = call.options as { maxSide?: number };
  if (gpu.info.software)
    printNote("blockwave: warning: This adapter is software, so auto will not pick it whatever the profile says.");
  const tuning = await tune(gpu, maxSide, progressFor(call, true));
  const path = profilePath();
  await writeOutput(path, new TextEncoder().encode(withTuning(await readProfile(), gpu.info, tuning)));
  const rows = [
    ["adapter", gpu.info.name],
    ["upload", `${tuning.upload}, ${(tuning.transferBytesPerMs / 1e6).toFixed(1)} GB/s`],
    ["round trip", `${tuning.roundTripMs.toFixed(2)} ms`],
    ...Object.entries(tuning.groupSizes).map(([kernel, size]) => [`${kernel} workgroup`, size]),
    ...Object.entries(tuning.crossoverMs).map(([kernel, ms]) => [
      `${kernel} GPU wins`,
      ms > 1e9 ? "at no size tried" : `from ${ms.toPrecision(2)} ms of SIMD work`,
    ]),
    ["saved to", path],
  ];
  printResult(call, { path, adapter: gpu.info, ...tuning }, aligned(rows));
}
