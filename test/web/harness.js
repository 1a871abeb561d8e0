// Drives the app as a visitor does, through a relay that stands for the network between the browser and the Worker.
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import sharp from "sharp";
import { expect, vi } from "vitest";
import { ROOT } from "../support/files.js";

export const PATIENCE_MS = 60_000;
const HOP_HEADERS = ["content-encoding", "content-length", "transfer-encoding", "etag"];

const TYPES = {
  html: "text/html",
  js: "text/javascript",
  css: "text/css",
  svg: "image/svg+xml",
  wasm: "application/wasm",
};

/** Playwright's own waits soon look only twice a second. */
export async function present(locator) {
  await vi.waitUntil(() => locator.count(), { timeout: PATIENCE_MS, interval: 25 });
  return locator;
}

const answers = new Map();

/** The built site with its own policy, for visits that need none of the Worker's routes. */
function fromSite(url) {
  const path = `${ROOT}/build/site${url.replace(/\?.*/, "").replace(/\/$/, "/index.html")}`;
  if (!existsSync(path)) return { status: 404, headers: {}, body: "" };
  const [, policy] = /Content-Security-Policy: (.*)/.exec(readFileSync(`${ROOT}/site/_headers`, "utf8"));
  const type = TYPES[path.split(".").at(-1)] ?? "application/octet-stream";
  return {
    status: 200,
    headers: { "content-type": type, "content-security-policy": policy },
    body: readFileSync(path),
  };
}

/** The Worker is asked once for each URL, which makes later visits much quicker. */
async function answerTo(url) {
  if (!answers.has(url)) {
    const answer = await fetch(url, { redirect: "manual" });
    const headers = Object.fromEntries([...answer.headers].filter(([name]) => !HOP_HEADERS.includes(name)));
    answers.set(url, { status: answer.status, headers, body: Buffer.from(await answer.arrayBuffer()) });
  }
  return answers.get(url);
}

/**
 * It sees every request, those of workers too. `isCut` drops them, and `rewrite` changes a response's body, or holds it
 * back with a promise. With no `origin` it serves the built site by itself.
 */
export async function startRelay(origin) {
  const relay = { requests: [], isCut: false, rewrite: (_, body) => body };
  /** Holds back the answers whose URLs have `part`, until the result is called. */
  relay.holdBack = (part) => {
    let release;
    const released = new Promise((resolve) => {
      release = resolve;
    });
    relay.rewrite = (url, body) => (url.includes(part) ? released.then(() => body) : body);
    return release;
  };
  const forward = async (request, response) => {
    const { method, url } = request;
    relay.requests.push({ method, url, bodyBytes: (await buffer(request)).length });
    const { status, headers, body } = origin ? await answerTo(origin + url) : fromSite(url);
    const rewritten = await relay.rewrite(url, body);
    response.writeHead(status, headers).end(rewritten);
  };
  // A request that is still on its way when the visit or the Worker ends fails, as it would on a network.
  const server = createServer((request, response) => {
    const drop = () => request.socket.destroy();
    if (relay.isCut) drop();
    else forward(request, response).catch(drop);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(relay, { url: `http://127.0.0.1:${server.address().port}`, server });
}

/** With no assets but its code for zips, a version installs in a moment. */
export const lighter = (url, body) =>
  url === "/sw.js" ? String(body).replaceAll(/\{url:"assets\/(?!zip-)[^}]*\},/g, "") : body;

/** A file for the picker, from pixels. */
export async function fileOf({ data, ...raw }, name = "picture.png") {
  const format = name.split(".").at(-1);
  const { width, height, channels } = raw;
  const bytes = await sharp(data, { raw: { width, height, channels } }).toFormat(format).toBuffer();
  return named(name, bytes);
}

export const named = (name, bytes, mimeType = "application/octet-stream") => ({
  name,
  mimeType,
  buffer: Buffer.from(bytes),
});

/** The statistics of each channel of an <img>, as the browser draws it. */
export async function statsOf(locator) {
  const url = await (await present(locator)).evaluate((image) => {
    const size = { width: image.naturalWidth, height: image.naturalHeight };
    const canvas = Object.assign(document.createElement("canvas"), size);
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas.toDataURL();
  });
  return (await sharp(Buffer.from(url.split(",")[1], "base64")).stats()).channels;
}

export function actionsOn(page) {
  const button = (name) => page.getByRole("button", { name, exact: true });
  const field = (label) => page.getByLabel(label, { exact: true }).and(page.locator(":not([type=radio])"));
  const open = (files) => page.locator("input[type=file]").first().setInputFiles(files);
  const figure = async (name) =>
    (await present(page.locator(`dt:text-is("${name}") + dd:not(.pending)`))).textContent();
  return {
    button,
    field,
    /** Waits until it is known. */
    figure,
    open,
    tab: (name) => page.getByRole("tab", { name }).click(),
    choose: (name) => page.getByRole("radio", { name }).check(),
    /** Opens or closes every fold. `all` does not wait, and a fold's content follows its click by a task. */
    async setFolds(isOpen) {
      await page.locator("details").first().waitFor();
      for (const fold of await page.locator("details").all()) {
        await fold.locator("summary").click();
        await fold.locator(".fields").waitFor({ state: isOpen ? "attached" : "detached" });
      }
    },
    /** The page's own files, as a drop or a paste gives them: one event for each, with no pause between. */
    deliver: (type, ...files) =>
      page.evaluate(
        ([type, files]) => {
          for (const { name, mimeType, buffer } of files) {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(buffer)], name, { type: mimeType }));
            dispatchEvent(
              type === "drop"
                ? new DragEvent(type, { dataTransfer: data })
                : new ClipboardEvent(type, { clipboardData: data }),
            );
          }
        },
        [type, files.map((file) => ({ ...file, buffer: [...file.buffer] }))],
      ),
    /** Closes what is open, and opens `files` instead. */
    async replace(files) {
      await button("Close").click();
      await open(files);
    },
    /** Answers each question of the page with `answer`, and lists them. */
    answering(answer) {
      const asked = [];
      page.removeAllListeners("dialog");
      page.on("dialog", (dialog) => {
        asked.push(dialog.type());
        return answer ? dialog.accept() : dialog.dismiss();
      });
      return asked;
    },
    installed: () => page.waitForFunction(() => navigator.serviceWorker.controller),
    /** By default the result, even if it is larger than its source. */
    async save(name = /^Download/) {
      await present(button(name).and(page.locator(":enabled")));
      const [download] = await Promise.all([page.waitForEvent("download"), button(name).click()]);
      return { name: download.suggestedFilename(), bytes: new Uint8Array(readFileSync(await download.path())) };
    },
  };
}

/**
 * Lends `work` a first visit. It fails on any script error or breach of the content security policy, and on any request
 * that goes elsewhere or could carry a picture: one with a body, a query or another method than GET.
 */
export async function visit(browser, origin, { rewrite, ...options } = {}, work) {
  const relay = await startRelay(origin);
  relay.rewrite = rewrite ?? relay.rewrite;
  const context = await browser.newContext({ serviceWorkers: "block", reducedMotion: "reduce", ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  context.on("weberror", (error) => faults.push(error.error().message));
  context.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  context.on("request", (request) => {
    const url = request.url().replace(/^blob:/, "");
    if (!url.startsWith(`${relay.url}/`) && !url.startsWith("data:")) faults.push(url);
  });
  try {
    const page = await context.newPage();
    await page.goto(relay.url);
    await work({ page, context, relay, ...actionsOn(page) });
    expect(faults).toEqual([]);
    expect(
      relay.requests.filter(({ method, url, bodyBytes }) => method !== "GET" || bodyBytes > 0 || url.includes("?")),
    ).toEqual([]);
  } finally {
    await context.close();
    relay.server.close().closeAllConnections();
  }
}
