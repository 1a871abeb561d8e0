// "Benchmark": each engine's time on this device.
import type { AdapterInfo } from "@lib/backends/webgpu/profile.js";
import type { Timing } from "@lib/tuning/timing.js";
import { useState } from "preact/hooks";
import { useJob } from "../state/job.ts";
import { listener, Runner } from "../state/runner.ts";
import { Busy, Problem } from "../ui/parts.tsx";
import { ENGINES, formatName, timeText } from "../ui/words.ts";
import type { ToolProps } from "./shared.ts";

const [WIDTH, HEIGHT] = [768, 512];
const BACKENDS = ["reference", "simd", "webgpu"] as const;

const ABOUT = {
  reference: "The textbook form of each method, in plain loops. It is there to be read, and to check the others by.",
  simd: "The same steps on several samples at once. The app uses it unless the GPU is faster.",
  webgpu: "Shaders on the graphics card. Sending pixels there takes time, so it gains most on large pictures.",
};
const runner = new Runner();

function gpuText(adapter: AdapterInfo | undefined): string {
  if (!adapter) return "This browser offers no WebGPU.";
  return adapter.software ? "WebGPU is only emulated here, so it is left out." : `The GPU is ${adapter.name}.`;
}

function Row({ timing: { format, job, ms } }: { timing: Timing }) {
  const times = Object.values(ms);
  return (
    <tr>
      <th scope="row">
        {formatName(format)} <small>{job}</small>
      </th>
      {BACKENDS.map((backend) => {
        const time = ms[backend];
        if (time === undefined) return <td key={backend}>–</td>;
        return (
          <td key={backend} class={time === Math.min(...times) ? "best" : undefined}>
            {timeText(time)}
            <span class="meter" style={{ width: `${(100 * time) / Math.max(...times)}%` }} />
          </td>
        );
      })}
    </tr>
  );
}

export function Benchmark({ isEncoding }: ToolProps) {
  const [run, setRun] = useState<object | undefined>(undefined);
  const [timings, setTimings] = useState<Timing[]>([]);
  const { gpu = "" } = useJob<{ gpu: string }>(
    async (signal, update) => update({ gpu: gpuText(await runner.run(signal, (jobs) => jobs.adapter())) }),
    [],
  );
  const { isBusy, error } = useJob(
    run &&
      ((signal) => {
        setTimings([]);
        const report = listener(signal, (timing: Timing) => setTimings((earlier) => [...earlier, timing]));
        return runner.run(signal, (jobs) => jobs.benchmark(WIDTH, HEIGHT, report));
      }),
    [run],
  );
  return (
    <div class="tool" aria-busy={isBusy}>
      <header>
        <div>
          <h2>The engines on this device</h2>
          <p>
            Median times for a test picture of {WIDTH} × {HEIGHT}, not for your picture or your settings. {gpu}
          </p>
        </div>
        <button
          type="button"
          class="button"
          disabled={isEncoding && !isBusy}
          onClick={() => setRun(isBusy ? undefined : {})}
        >
          {isBusy ? "Stop" : "Start timing"}
        </button>
      </header>
      <dl class="card engines">
        {BACKENDS.map((backend) => (
          <div key={backend}>
            <dt>{ENGINES[backend]}</dt>
            <dd>{ABOUT[backend]}</dd>
          </div>
        ))}
      </dl>
      <Problem text={error} />
      {timings.length > 0 && (
        <div class="card">
          <table>
            <thead>
              <tr>
                <th scope="col">Job</th>
                {BACKENDS.map((backend) => (
                  <th key={backend} scope="col">
                    {ENGINES[backend]}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {timings.map((timing) => (
                <Row key={timing.format + timing.job} timing={timing} />
              ))}
            </tbody>
          </table>
        </div>
      )}
      {isBusy && <Busy text="Timing" />}
    </div>
  );
}
