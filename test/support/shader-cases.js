// Every case of test/shaders, as [name, function]. Run as a program, under Deno, it runs them and prints the outcome.
import { readdirSync } from "node:fs";
import { findGpu } from "../../dist/backends/webgpu/device.js";

const folder = new URL("../shaders/", import.meta.url);
export const shaderCases = [];
/** Those that only the program runs. They take minutes on Dawn's SwiftShader, and seconds on Deno's lavapipe. */
export const longShaderCases = [];
for (const file of readdirSync(folder).filter((name) => !name.endsWith(".test.js"))) {
  const { cases = {}, longCases = {} } = await import(new URL(file, folder).href);
  const named = (table) => Object.entries(table).map(([name, run]) => [`${file}: ${name}`, run]);
  shaderCases.push(...named(cases));
  longShaderCases.push(...named(longCases));
}

if (import.meta.main) {
  const runtime = (await findGpu())?.info.runtime;
  const outcomes = {};
  for (const [name, run] of runtime ? [...shaderCases, ...longShaderCases] : [])
    outcomes[name] = await run().then(() => "passed", String);
  console.log(JSON.stringify({ runtime, outcomes }));
}
