// Serves the Worker on this machine, with no account and no network: its bundle on workerd, with the bindings of wrangler.toml.
// `wrangler dev` puts a proxy in front, which one bad client or origin can bring down. Only flags other than these need it.

import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import { toolEnvironment } from "./tools.js";
import { bundleWorker } from "./worker-bundle.js";

const FLAGS = {
  port: { type: "string", default: process.env.PORT || "8787" },
  ip: { type: "string", default: "127.0.0.1" },
  "persist-to": { type: "string", default: ".wrangler/state" },
  var: { type: "string", multiple: true, default: [] },
};
const SIGNALS = ["SIGINT", "SIGTERM"];

const { values: flags } = parseArgs({ options: FLAGS, strict: false, allowPositionals: true });
const origin = `http://${flags.ip}:${flags.port}`;

async function startWorkerd() {
  Object.assign(process.env, toolEnvironment);
  const [{ Miniflare, convertV4MiniflareOptions }, { unstable_getMiniflareWorkerOptions }] = [
    await import("miniflare"),
    await import("wrangler"),
  ];
  const bundle = mkdtempSync(join(tmpdir(), "blockwave-worker-"));
  process.on("exit", () => rmSync(bundle, { recursive: true, force: true }));
  const { workerOptions } = unstable_getMiniflareWorkerOptions("wrangler.toml");
  const variables = flags.var.map((text) => text.split(/:(.*)/s).slice(0, 2));
  const options = convertV4MiniflareOptions({
    ...workerOptions,
    modulesRules: undefined,
    bindings: { ...workerOptions.bindings, ALLOW_ANONYMOUS: "true", ...Object.fromEntries(variables) },
    ...bundleWorker(bundle),
    host: flags.ip,
    port: Number(flags.port),
    cf: false,
    resourcePersistencePath: join(flags["persist-to"], "v3"),
  });
  const server = new Miniflare(options);
  for (const signal of SIGNALS) process.on(signal, () => server.dispose().finally(() => process.exit()));
  await server.ready;
}

async function startWrangler() {
  const usual = Object.entries({
    ip: flags.ip,
    port: flags.port,
    "inspector-port": 0,
    "show-interactive-dev-session": false,
  })
    .filter(([name]) => !process.argv.some((given) => given.startsWith(`--${name}`)))
    .map(([name, value]) => `--${name}=${value}`);
  const args = [
    "node_modules/wrangler/bin/wrangler.js",
    "dev",
    "--var=ALLOW_ANONYMOUS:true",
    ...usual,
    ...process.argv.slice(2),
  ];
  const wrangler = spawn(process.execPath, args, { stdio: "inherit", env: toolEnvironment });
  wrangler.on("exit", (status) => process.exit(status ?? 0));
  for (const signal of SIGNALS) process.on(signal, () => wrangler.kill(signal));
  do await setTimeout(500);
  while (!(await fetch(`${origin}/healthz`).catch(() => undefined))?.ok);
}

await (Object.keys(flags).every((name) => name in FLAGS) ? startWorkerd() : startWrangler());
console.log(`
A thumbnail:  ${origin}/image/width=320/samples/photo.jpg
Deep zoom:    ${origin}/view?id=samples/photo.jpg
The app:      ${origin}/
The API:      ${origin}/docs
`);
