// How jobs are given to the GPU. The software adapter is passed off as a real one, so that "auto" considers it.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { findGpu } from "../../dist/backends/webgpu/device.js";
import { GpuTask } from "../../dist/backends/webgpu/task.js";
import { GPU_JOBS, takeTurn } from "../../dist/backends/webgpu/turns.js";
import { decode, dispose, encode, thumbnail } from "../../dist/index.js";
import { ROOT } from "../support/files.js";
import { inBands } from "../support/gpu.js";
import { hasGpu } from "../support/needs.js";
import { drawn, maxError, random, synthetic } from "../support/pictures.js";

const written = async (image, options) => (await encode(image, { backend: "simd", ...options })).bytes;

async function realGpu(tuning) {
  const gpu = await findGpu();
  gpu.info.software = false;
  Object.assign(gpu.tuning, tuning);
  return gpu;
}

afterAll(dispose);
afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
  vi.unstubAllGlobals();
  vi.unstubAllEnvs();
});

describe.runIf(await hasGpu())("auto", () => {
  test("gives the GPU a photo's thumbnail, and leaves a flat, a noisy and a small one to the CPU", async () => {
    await realGpu({ roundTripMs: 0.1, transferBytesPerMs: 1e6 });
    const next = random(1);
    const pictures = [
      synthetic(640, 480),
      drawn(640, 480, 3, () => 90),
      drawn(640, 480, 3, () => 256 * next()),
      synthetic(32, 24),
    ];
    const backends = [];
    for (const image of pictures) {
      const bytes = await written(image, { format: "jpeg", quality: 100 });
      backends.push((await thumbnail(bytes, { width: image.width / 16, format: "jpeg", threads: 1 })).backend);
    }
    expect(backends).toEqual(["webgpu", "simd", "simd", "simd"]);
  });

  test.each([{ format: "jpeg" }, { format: "htj2k", lossless: true }])(
    "goes on from the row where the GPU failed, in %j",
    async (options) => {
      const bytes = await written(synthetic(200, 160), options);
      const change = { width: 150, format: "png", threads: 1 };
      const expected = await decode((await thumbnail(bytes, { ...change, backend: "simd" })).bytes);
      const gpu = await realGpu({ roundTripMs: 0, transferBytesPerMs: 1e12 });
      const { borrow } = GpuTask.prototype;
      let bands = 0;
      vi.spyOn(GpuTask.prototype, "borrow").mockImplementation(function (slice) {
        if (slice.size === 40 * 150 * 3 && ++bands === 2) gpu.device.destroy();
        return borrow.call(this, slice);
      });
      const result = await inBands(40 * 150, () => thumbnail(bytes, change));
      expect([bands, result.backend, result.warnings]).toEqual([2, "simd", [expect.stringMatching(/GPU failed/)]]);
      expect(maxError((await decode(result.bytes, { backend: "simd" })).data, expected.data)).toBeLessThanOrEqual(1);
    },
  );

  test("takes an adapter that has no info", async () => {
    const { provider } = await findGpu();
    await dispose();
    const requestAdapter = async () => {
      const adapter = await provider.gpu.requestAdapter();
      return { features: adapter.features, requestDevice: (wishes) => adapter.requestDevice(wishes) };
    };
    vi.stubEnv("BLOCKWAVE_WEBGPU", "native");
    vi.stubGlobal("navigator", { gpu: { requestAdapter } });
    expect((await findGpu()).info).toMatchObject({ name: "unnamed adapter", software: false });
  });
});

test.runIf(process.platform === "linux")("where there is no adapter, looking for one prints nothing", async () => {
  const code = `import { findGpu } from "./dist/backends/webgpu/device.js"; console.log(await findGpu());`;
  const env = { PATH: process.env.PATH, VK_ICD_FILENAMES: "none.json", BLOCKWAVE_WEBGPU: "dawn", NO_COLOR: "1" };
  for (const [runtime, ...args] of [
    [process.execPath, "--input-type=module", "-e"],
    [`${ROOT}/node_modules/.bin/deno`, "eval"],
  ])
    expect(await promisify(execFile)(runtime, [...args, code], { cwd: ROOT, env })).toEqual({
      stdout: "undefined\n",
      stderr: "",
    });
});

test("jobs take turns on the GPU, and one that is aborted or kept waiting holds up no other", async () => {
  vi.useFakeTimers();
  const [controller, started] = [new AbortController(), []];
  const take = (name, signal) => takeTurn(signal).then(({ end }) => started.push(name) && end);
  const ends = await Promise.all(Array.from({ length: GPU_JOBS }, async () => (await takeTurn()).end));
  const later = [take("aborted", controller.signal), take("second"), take("third")];
  const seen = async (act) => {
    act();
    await vi.advanceTimersByTimeAsync(1);
    return started.splice(0);
  };
  expect(await seen(() => undefined)).toEqual([]);
  expect(await seen(() => controller.abort())).toEqual(["aborted"]);
  expect(await seen(() => [ends[0](), ends[0]()])).toEqual(["second"]);
  expect(await seen(() => vi.advanceTimersByTime(1000))).toEqual(["third"]);
  for (const end of await Promise.all(later)) end();
});
