// Debian's Firefox and WebKitGTK, each behind the same few WebDriver commands.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { vi } from "vitest";
import { run } from "../support/files.js";
import { freePort } from "../support/server.js";
import { PATIENCE_MS } from "./harness.js";

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
const soon = (attempt) => vi.waitFor(attempt, { timeout: PATIENCE_MS, interval: 100 });

/** In a group of its own, so that all that it starts ends with it. */
function start(command, args, home, env = {}) {
  const child = spawn(command, args, {
    detached: true,
    stdio: "ignore",
    env: { PATH: process.env.PATH, HOME: home, ...env },
  });
  const ended = once(child, "exit");
  return async () => {
    process.kill(-child.pid, "SIGTERM");
    await ended;
  };
}

/** Debian has no geckodriver, so the commands go straight to Marionette, the WebDriver server inside Firefox. */
export async function firefox(folder) {
  const port = await freePort();
  const preferences = { "marionette.port": port, "browser.download.folderList": 2, "browser.download.dir": folder };
  writeFileSync(
    `${folder}/user.js`,
    Object.entries(preferences)
      .map((pair) => `user_pref(${pair.map((part) => JSON.stringify(part))});\n`)
      .join(""),
  );
  const stop = start("firefox-esr", ["--headless", "--marionette", "--profile", folder], folder, {
    MOZ_DISABLE_NONLOCAL_CONNECTIONS: "1",
    MOZ_REMOTE_SETTINGS_DEVTOOLS: "1",
  });
  try {
    const socket = await soon(async () => {
      const attempt = connect(port, "127.0.0.1");
      await once(attempt, "connect");
      return attempt;
    });
    const chunks = socket[Symbol.asyncIterator]();
    let received = Buffer.alloc(0);
    // Each message is JSON after its length and a colon.
    const receive = async () => {
      for (;;) {
        const start = received.indexOf(":") + 1;
        const end = start + Number.parseInt(received.subarray(0, start), 10);
        if (received.length >= end) {
          const message = JSON.parse(received.subarray(start, end));
          received = received.subarray(end);
          return message;
        }
        received = Buffer.concat([received, (await chunks.next()).value]);
      }
    };
    const send = async (name, parameters = {}) => {
      const message = JSON.stringify([0, 1, `WebDriver:${name}`, parameters]);
      socket.write(`${Buffer.byteLength(message)}:${message}`);
      const [, , error, result] = await receive();
      if (error) throw new Error(error.message);
      return result?.value;
    };
    await receive();
    await send("NewSession");
    const find = async (value) => (await send("FindElement", { using: "css selector", value }))[ELEMENT];
    return {
      stop,
      goto: (url) => send("Navigate", { url }),
      evaluate: (script) => send("ExecuteScript", { script, args: [] }),
      type: (selector, text) => soon(async () => send("ElementSendKeys", { id: await find(selector), text })),
      click: (selector) => soon(async () => send("ElementClick", { id: await find(selector) })),
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

export async function webkit(folder) {
  const port = await freePort();
  const stop = start("xvfb-run", ["-a", "WebKitWebDriver", `--port=${port}`], folder, {
    WEBKIT_DISABLE_COMPOSITING_MODE: "1",
  });
  const send = async (path, body) => {
    const response = await fetch(`http://127.0.0.1:${port}/session${path}`, {
      method: "POST",
      body: JSON.stringify(body),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${value.error}: ${value.message}`);
    return value;
  };
  try {
    const binary = `${run("sh", ["-c", "ls /usr/lib/*/webkit2gtk-4.*/MiniBrowser"])}`.split("\n")[0];
    const capabilities = { alwaysMatch: { "webkitgtk:browserOptions": { binary, args: ["--automation"] } } };
    const { sessionId } = await soon(() => send("", { capabilities }));
    const find = async (value) => (await send(`/${sessionId}/element`, { using: "css selector", value }))[ELEMENT];
    return {
      stop,
      goto: (url) => send(`/${sessionId}/url`, { url }),
      evaluate: (script) => send(`/${sessionId}/execute/sync`, { script, args: [] }),
      type: (selector, text) => soon(async () => send(`/${sessionId}/element/${await find(selector)}/value`, { text })),
      click: (selector) => soon(async () => send(`/${sessionId}/element/${await find(selector)}/click`, {})),
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
