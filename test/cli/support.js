import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test as base } from "vitest";
import { encode } from "../../dist/index.js";
import { inTempFolder, ROOT } from "../support/files.js";
import { need } from "../support/needs.js";
import { synthetic } from "../support/pictures.js";

export const MAIN = join(ROOT, "dist/bin/blockwave.js");
export const RUNTIMES = {
  node: [process.execPath, MAIN],
  deno: [join(ROOT, "node_modules/.bin/deno"), "run", "-A", MAIN],
};
export const photo = (await encode(synthetic(120, 80))).bytes;

/** `cli` runs a command line in a folder that holds a.jpg. */
export const test = base.extend({
  cli: ({ task: _ }, use) =>
    inTempFolder((cwd) => {
      writeFileSync(`${cwd}/a.jpg`, photo);
      const env = { ...process.env, BLOCKWAVE_PROFILE: `${cwd}/profile.json` };
      const cli = (line, { runtime = "node", input, variables } = {}) => {
        const [tool, ...args] = RUNTIMES[runtime];
        const { status, stdout, stderr } = spawnSync(tool, [...args, ...line.split(" ")], {
          cwd,
          input,
          env: { ...env, ...variables },
        });
        return { status, stdout, text: `${stdout}`, errors: `${stderr}`, json: () => JSON.parse(stdout) };
      };
      /** Runs `script`, in which "$@" is the command. */
      const shell = (script, runtime = "node") =>
        spawnSync("sh", ["-c", script, "sh", ...RUNTIMES[runtime]], { cwd, env });
      return use(Object.assign(cli, { cwd, shell, read: (name) => new Uint8Array(readFileSync(`${cwd}/${name}`)) }));
    }),
});

/** `cli` under Deno, whose software adapter compiles and runs shaders several times as fast as Dawn's. */
export function onLavapipe(cli, skip) {
  const variables = {
    BLOCKWAVE_WEBGPU: "native",
    DENO_UNSTABLE_WEBGPU: "1",
    VK_ICD_FILENAMES: undefined,
    XDG_RUNTIME_DIR: cli.cwd,
  };
  const underDeno = Object.assign((line) => cli(line, { runtime: "deno", variables }), cli);
  if (!need(underDeno("encode a.jpg -o - --backend webgpu").status === 0, "a WebGPU adapter under Deno")) skip();
  return underDeno;
}
