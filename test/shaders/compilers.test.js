// Every shader must pass both compilers: Tint in Dawn, and naga in Deno.
import { execFile } from "node:child_process";
import { tmpdir } from "node:os";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ROOT } from "../support/files.js";
import { hasGpu, need } from "../support/needs.js";
import { longShaderCases, shaderCases } from "../support/shader-cases.js";

test.runIf(await hasGpu()).each(shaderCases)("Dawn, %s", (_, run) => expect(run()).resolves.toBeUndefined());

test("Deno passes every case", async ({ skip }) => {
  const { VK_ICD_FILENAMES: _, ...inherited } = process.env;
  const env = { XDG_RUNTIME_DIR: tmpdir(), ...inherited, BLOCKWAVE_WEBGPU: "native" };
  const args = ["run", "-A", "--unstable-webgpu", "test/support/shader-cases.js"];
  const { runtime, outcomes } = JSON.parse(
    (await promisify(execFile)(`${ROOT}/node_modules/.bin/deno`, args, { cwd: ROOT, env })).stdout,
  );
  if (!need(runtime === "deno", "a WebGPU adapter under Deno")) skip();
  expect(outcomes).toEqual(Object.fromEntries([...shaderCases, ...longShaderCases].map(([name]) => [name, "passed"])));
}, 600_000);
