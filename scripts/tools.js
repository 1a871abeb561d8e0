// Runs the project's installed tools, offline.
import { spawnSync } from "node:child_process";
import { delimiter, resolve } from "node:path";

export const toolEnvironment = {
  ...process.env,
  PATH: resolve("node_modules/.bin") + delimiter + process.env.PATH,
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
  WRANGLER_NO_SKILLS_UPDATE_PROMPTS: "true",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  DENO_NO_UPDATE_CHECK: "1",
};

/** Ends this process with the tool's status if the tool fails. */
export function runTool(tool, ...args) {
  const options = { stdio: "inherit", env: toolEnvironment, shell: process.platform === "win32" };
  const { status } = spawnSync(tool, args, options);
  if (status !== 0) process.exit(status ?? 1);
}
