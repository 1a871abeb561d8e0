// Starts the Worker as `npm start` does, on a free port and with storage of its own.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { ROOT } from "./files.js";

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** `output()` is what it has printed so far. `flags` are those of `npm start`. */
export async function startWorker(...flags) {
  const port = await freePort();
  const state = mkdtempSync(join(tmpdir(), "blockwave-"));
  const child = spawn(process.execPath, ["scripts/start.js", "--persist-to", state, ...flags], {
    cwd: ROOT,
    env: { ...process.env, PORT: port },
  });
  let output = "";
  await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        output += text;
        if (output.includes("A thumbnail:")) resolve();
      });
    }
    child.on("exit", () => reject(new Error(`The Worker did not start:\n${output}`)));
  });
  const stop = async () => {
    child.kill();
    await once(child, "exit");
    rmSync(state, { recursive: true, force: true });
  };
  return { url: `http://127.0.0.1:${port}`, output: () => output, stop };
}

/** Starts `blockwave serve` with `args` and the environment `variables`. Use it with `await using`. */
export async function startServer(args, variables = {}) {
  const child = spawn(process.execPath, ["dist/bin/blockwave.js", "serve", ...args, "--port", "0", "--json"], {
    cwd: ROOT,
    env: { ...process.env, ...variables },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const records = [];
  const lines = createInterface(child.stdout).on("line", (line) => records.push(JSON.parse(line)));
  await once(lines, "line");
  return {
    url: records.shift().url,
    /** The log, with one record for each request. */
    records,
    async [Symbol.asyncDispose]() {
      child.kill();
      await once(child, "exit");
    },
  };
}
