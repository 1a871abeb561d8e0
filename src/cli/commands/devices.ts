import { coreCount } from "../../backends/threads/spawn.node.ts";
import { MISSING_ADVICE, readProfile } from "../../backends/webgpu/adapter.node.ts";
import { findGpu } from "../../backends/webgpu/device.ts";
import { tuningIn } from "../../backends/webgpu/profile.ts";
import type { Call } from "../call.ts";
import { aligned, printResult } from "../terminal.ts";

export async function run(call: Call): Promise<void> {
  const adapter = (await findGpu())?.info;
  const tuned = adapter && tuningIn(await readProfile(), adapter) !== undefined;
  const notes = [adapter?.software && "software, so auto does not pick it", tuned && "tuned"].filter(Boolean);
  const gpu = adapter
    ? [`${adapter.name} through ${adapter.runtime}`, ...notes].join("; ")
    : `No adapter. ${MISSING_ADVICE}`;
  const devices = [
    { backend: "reference", available: true, description: "sequential WebAssembly" },
    { backend: "simd", available: true, description: `SIMD WebAssembly on ${coreCount()} cores` },
    { backend: "webgpu", available: adapter !== undefined, description: gpu, ...adapter, tuned },
  ];
  printResult(call, devices, aligned(devices.map(({ backend, description }) => [backend, description])));
}
