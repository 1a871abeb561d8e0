// Batches, zips, and the ways in which unsaved work could go.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { encode } from "../../dist/index.js";
import { hasChromium, launchBrowser } from "../support/browser.js";
import { inTempFolder, ROOT, run } from "../support/files.js";
import { hasTools, need } from "../support/needs.js";
import { viaSharp } from "../support/pictures.js";
import { actionsOn, fileOf, lighter, named, PATIENCE_MS, present, visit } from "./harness.js";

const patience = { timeout: PATIENCE_MS };

describe.runIf(need(hasChromium(), "Chromium") && hasTools("unzip"))("the app", () => {
  let browser, photo, photoFile;
  beforeAll(async () => {
    browser = await launchBrowser("--disable-gpu");
    photo = await viaSharp(`${ROOT}/samples/photo.jpg`, (pipeline) => pipeline.resize(96, 64));
    photoFile = await fileOf(photo);
  });
  afterAll(() => browser?.close());
  const inApp = (work, options) => visit(browser, undefined, options, work);
  const called = (name) => ({ ...photoFile, name });
  const done = (page, count) => present(page.getByRole("heading", { name: `${count} of ${count} done` }));

  test("everything adds to a batch, a folder keeps its tree, and unzip gets the right names", () =>
    inTempFolder((folder) =>
      inApp(async ({ page, context, open, deliver, button, save }) => {
        const small = (await encode(photo, { quality: 10, effort: 7 })).bytes;
        for (const [path, bytes] of [
          ["été/日本語/😀.png", photoFile.buffer],
          ["été/small.jpeg", small],
          ["été/.hidden", "a"],
        ]) {
          mkdirSync(dirname(`${folder}/${path}`), { recursive: true });
          writeFileSync(`${folder}/${path}`, bytes);
        }
        await open(called("what?$$.png"));
        // The drawing takes longer to open, and still comes first.
        const drawing = named("gone.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>');
        await deliver("drop", drawing, called("CON.png"));
        await deliver("paste", called("a: b .png"));
        await done(page, 4);
        await page
          .locator(".files li")
          .first()
          .evaluate((row) => row.querySelector(".saving").setAttribute("data-old", ""));
        const session = await context.newCDPSession(page);
        const data = { items: [], files: [`${folder}/été`], dragOperationsMask: 1 };
        for (const type of ["dragEnter", "dragOver", "drop"])
          await session.send("Input.dispatchDragEvent", { type, x: 200, y: 400, data });
        await done(page, 6);
        expect(await page.locator(".files .name").nth(1).textContent()).toBe("gone.svg");
        await button("Remove gone.svg").click();
        await done(page, 5);
        expect(await page.locator("[data-old]").count()).toBe(1);
        expect(await page.locator(".cautions").textContent()).toContain("1 file came out larger");
        expect(await page.locator("code").first().textContent()).toContain(
          "'what?$$.png' CON.png 'a: b .png' 'été' -o",
        );

        const names = ["what_$$.jpg", "_CON.jpg", "a_ b.jpg", "été/small.jpeg", "été/日本語/😀.jpg"];
        expect(await page.locator(".output").allTextContents()).toEqual(
          names.map((name) => `→ ${name}${name.includes("small") ? "" : ", 96 × 64"}`),
        );
        writeFileSync(`${folder}/all.zip`, (await save("Save zip")).bytes);
        run("unzip", ["all.zip", "-d", "out"], { cwd: folder, env: { ...process.env, LC_ALL: "C.UTF-8" } });
        const unpacked = readdirSync(`${folder}/out`, { recursive: true }).filter((name) => name.includes("."));
        expect(unpacked.sort()).toEqual(names.toSorted());
        expect(new Uint8Array(readFileSync(`${folder}/out/été/small.jpeg`))).toEqual(small);
      }),
    ));

  test("a zip that is being packed shows its progress and outlives Close, which can be undone", () =>
    inApp(async ({ page, relay, open, button }) => {
      await open([photoFile, called("b.png")]);
      const release = relay.holdBack("/zip-");
      await button("Save zip").click();
      await page.getByRole("progressbar", { name: "Packing the zip" }).waitFor();
      await button("Close").click();
      const download = page.waitForEvent("download");
      release();
      expect((await download).suggestedFilename()).toBe("blockwave.zip");
      await button("Undo").click();
      await done(page, 2);
    }));

  test("Back and a reload ask first, until the work is saved", () =>
    inApp(async ({ page, open, field, save, answering, button }) => {
      await open(photoFile);
      await field("Width").click();
      const asked = answering(false);
      for (const [index, leave] of [() => history.back(), () => history.back(), () => location.reload()].entries()) {
        await page.evaluate(leave);
        await expect.poll(() => asked.length, patience).toBe(index + 1);
        await page.waitForFunction(() => history.state?.isWork);
      }
      await save();
      await page.evaluate(() => history.back());
      await button("Try the sample").waitFor();
      expect(asked).toEqual(["confirm", "confirm", "beforeunload"]);
    }));

  describe("with a new version", () => {
    const WITH_SERVICE_WORKER = { serviceWorkers: "allow", rewrite: lighter };
    /** It has another title, and none of the old one's code for zips. */
    async function deploy(page, relay) {
      relay.rewrite = (url, body) => {
        if (url === "/sw.js")
          return lighter(url, body)
            .replace(/(?<="index\.html",revision:")\w+/, "next")
            .replaceAll(/\{url:"assets\/zip-[^}]*\},/g, "");
        if (url.includes("/zip-")) throw new Error("It is gone.");
        return url === "/index.html" ? String(body).replace("<title>Blockwave", "<title>Next") : body;
      };
      await page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
    }
    test("Reload now in another tab leaves this one's batch, which can still be saved", () =>
      inApp(async ({ page, context, relay, installed, open, button, save }) => {
        await installed();
        await open([photoFile, called("b.png")]);
        await done(page, 2);
        const second = await context.newPage();
        await second.goto(relay.url);
        await deploy(page, relay);
        await button("Dismiss").click();
        await button("Reload now").waitFor({ state: "detached" });
        await Promise.all([second.waitForEvent("load"), actionsOn(second).button("Reload now").press("Enter")]);
        expect([await second.title(), await page.title()]).toEqual(["Next", "Blockwave"]);
        expect((await save("Save zip")).name).toBe("blockwave.zip");
        await Promise.all([page.waitForEvent("load"), button("Close").click()]);
        expect(await page.title()).toBe("Next");
      }, WITH_SERVICE_WORKER));

    test("a hard-reloaded tab keeps its work, and asks before Reload now drops it", () =>
      inApp(async ({ page, context, relay, installed, open, button, answering, save, figure }) => {
        await installed();
        const session = await context.newCDPSession(page);
        await Promise.all([page.waitForEvent("load"), session.send("Page.reload", { ignoreCache: true })]);
        expect(await page.evaluate(() => navigator.serviceWorker.controller)).toBe(null);
        await open(photoFile);
        // A worker that starts later would wake the old version again.
        await figure("Score");
        await deploy(page, relay);
        await button("Reload now").waitFor();
        // With no tab in its charge, the old version hands over once it is idle, which under a debugger it never is. So it is
        // stopped, and only once: a new version that is stopped while it activates never takes the tab.
        await session.send("ServiceWorker.enable");
        await session.send("ServiceWorker.stopAllWorkers");
        await page.evaluate(async () =>
          (await navigator.serviceWorker.ready).waiting?.postMessage({ type: "SKIP_WAITING" }),
        );
        await installed();
        const asked = answering(false);
        await button("Reload now").click();
        expect([asked, await page.title(), (await save()).name]).toEqual([["confirm"], "Blockwave", "picture.jpg"]);
        await Promise.all([page.waitForEvent("load"), button("Reload now").click()]);
        expect(await page.title()).toBe("Next");
      }, WITH_SERVICE_WORKER));

    test("nothing reloads behind the open file picker", () =>
      inApp(async ({ page, relay, installed, button, save }) => {
        await installed();
        const [picker] = await Promise.all([page.waitForEvent("filechooser"), button("Choose pictures").click()]);
        await deploy(page, relay);
        await button("Reload now").waitFor();
        const waiting = () =>
          page.evaluate(async () => (await navigator.locks.query()).pending.map(({ mode }) => mode));
        await expect.poll(waiting, patience).toContain("exclusive");
        await picker.setFiles(photoFile);
        expect([(await save()).name, await page.title()]).toEqual(["picture.jpg", "Blockwave"]);
      }, WITH_SERVICE_WORKER));
  });
});
