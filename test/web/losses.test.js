// Nothing that a visitor would miss is dropped without a word, by the result or by the tools.
import { rmSync, writeFileSync } from "node:fs";
import sharp from "sharp";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { compare, decode, encode, probe } from "../../dist/index.js";
import { hasChromium, launchBrowser } from "../support/browser.js";
import { inTempFolder, ROOT, run, sharedPath } from "../support/files.js";
import { hasShared, hasTools, need } from "../support/needs.js";
import { drawn, maxError, random, viaSharp } from "../support/pictures.js";
import { fileOf, named, PATIENCE_MS, statsOf, visit } from "./harness.js";

const isInRing = (x, y) => Math.abs(Math.hypot(x - 48, y - 32) - 20) < 8;
const logo = (level) => drawn(96, 64, 4, (x, y, channel) => (channel < 3 ? level : 255 * isInRing(x, y)));

describe.runIf(need(hasChromium(), "Chromium"))("the app", () => {
  let browser, photo, cutOut, frames, files;
  beforeAll(async () => {
    browser = await launchBrowser("--disable-gpu");
    photo = await viaSharp(`${ROOT}/samples/photo.jpg`, (pipeline) => pipeline.resize(96, 64));
    cutOut = drawn(96, 64, 4, (x, y, channel) =>
      channel < 3 ? photo.data[3 * (96 * y + x) + channel] : 255 * (x < 80),
    );
    const next = random(1);
    frames = [0, 1, 2].map((index) => ({ ...drawn(96, 64, 3, () => 80 * index + 60 * next()), durationMs: 50 }));
    files = {
      photo: await fileOf(photo, "photo.png"),
      white: await fileOf(logo(255), "white.png"),
      cutOut: await fileOf(cutOut, "cut-out.png"),
      gif: named("moving.gif", (await encode({ frames }, { format: "gif" })).bytes),
      deep: named(
        "deep.png",
        (
          await encode(
            drawn(96, 64, 1, () => 65535 * next(), 16),
            { format: "png" },
          )
        ).bytes,
      ),
      small: named("small.jpg", await sharp(photo.data, { raw: photo }).jpeg({ quality: 20 }).toBuffer()),
    };
  });
  afterAll(() => browser?.close());
  const inApp = (work) => visit(browser, undefined, {}, work);
  const cautionsOf = (page) => page.locator(".cautions").textContent();

  test("keeps transparency and animation by default, and says when a choice drops them or depth", () =>
    inApp(async ({ page, open, replace, save, field, figure }) => {
      await open(files.photo);
      expect([(await save()).name, await figure("Pixels"), await cautionsOf(page)]).toEqual([
        "photo.jpg",
        "96 × 64",
        "",
      ]);
      for (const [file, name, kept, loss] of [
        [files.white, "white.png", { hasAlpha: true }, "Loses transparency"],
        [files.cutOut, "cut-out.webp", { hasAlpha: true }, "Loses transparency"],
        [files.gif, "moving.webp", { frames: 3 }, "Loses the animation"],
      ]) {
        await replace(file);
        const saved = await save();
        expect([saved.name, await probe(saved.bytes)]).toMatchObject([name, kept]);
        expect(await cautionsOf(page)).not.toContain("Loses");
        await field("Format").selectOption("jpeg");
        expect(await figure("PSNR")).not.toBe("Exact");
        expect(await cautionsOf(page)).toContain(loss);
        expect(await page.locator(".overlay").textContent()).toMatch(/Set “(Background|Page)”/);
      }
      const svg = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><set attributeName="x" to="1"/></svg>';
      await replace(named("moving.svg", svg));
      await page.getByText("Loses the animation.").waitFor();
      await replace(files.deep);
      await page.getByText("Loses bit depth.").waitFor();

      await open([files.white, files.gif, files.small]);
      await field("Format").selectOption("jpeg");
      await page.getByRole("heading", { name: "4 of 4 done" }).waitFor();
      await page.getByRole("checkbox", { name: /^Keep the original/ }).uncheck();
      expect(await page.locator(".files strong").allTextContents()).toEqual(
        ["bit depth", "transparency", "the animation"].map((loss) => `Loses ${loss}. `),
      );
      expect(await cautionsOf(page)).toContain("in 3 files");
    }));

  test("plays an animation and its result, as WebP and as 3D DCT", () =>
    inApp(async ({ page, open, field, button }) => {
      await page.emulateMedia({ reducedMotion: "no-preference" });
      await open(files.gif);
      for (const [format, caption] of [
        ["auto", /WebP.*3 frames/],
        ["dct3d", /3D DCT.*3 frames/],
      ]) {
        await field("Format").selectOption(format);
        await page.locator(".caption.end", { hasText: caption }).waitFor();
        const levels = [new Set(), new Set()];
        const sample = async () => {
          const shown = await page.locator(".picture img").evaluateAll((images) =>
            images.map((image) => {
              const context = new OffscreenCanvas(1, 1).getContext("2d");
              context.drawImage(image, 0, 0);
              return Math.floor((context.getImageData(0, 0, 1, 1).data[1] + 10) / 80);
            }),
          );
          for (const [index, level] of shown.entries()) levels[index].add(level);
          return levels.map(({ size }) => size);
        };
        await expect.poll(sample, { timeout: PATIENCE_MS, interval: 17 }).toEqual([3, 3]);
      }
      await button("Pause").click();
      await button("Play").waitFor();
    }));

  test("an animation that is trimmed is measured as it was cut, by all its frames or by its first", () =>
    inApp(async ({ page, open, field, figure }) => {
      const moving = [8, 24].map((left) =>
        drawn(48, 32, 3, (x, y) => 255 * (x >= left && x < left + 12 && y > 9 && y < 22)),
      );
      await open(named("moving.gif", (await encode({ frames: moving }, { format: "gif" })).bytes));
      await page.getByText("Crop, turn and adjust").click();
      await field("Trim").fill("border");
      for (const [format, width] of [
        ["png", 28],
        ["bmp", 12],
      ]) {
        await field("Format").selectOption(format);
        expect(await figure("Pixels")).toBe(`${width} × 12`);
        expect(await page.locator("[role=alert], dt:text-is('SSIM') + :not(.pending)").textContent()).toBe("1.0000");
        expect(await field("Width").getAttribute("placeholder")).toBe(`${width}`);
      }
    }));

  test.runIf(hasShared() && hasTools("convert"))("says what a later page loses, and that an AVIF moved", () =>
    inApp(async ({ page, open, replace, field, figure }) => {
      await open(sharedPath("corpus/avif/colors-animated-8bpc.avif"));
      await figure("Size");
      expect(await cautionsOf(page)).toBe("Loses the animation.");
      const pages = ["(", "xc:red", "-depth", "8", ")", "(", "gradient:none-blue", "-depth", "16", ")"];
      await replace(named("pages.tif", run("convert", ["-size", "32x32", ...pages, "tiff:-"])));
      await page.getByText("Reading the source").click();
      await field("Page").fill("1");
      await field("Format").selectOption("jpeg");
      await figure("Size");
      expect(await cautionsOf(page)).toContain("Loses transparency, the other pages and bit depth.");
    }),
  );

  test("a larger result is not the default download, and the same format is never larger", () =>
    inApp(async ({ page, open, save, field }) => {
      await open(files.small);
      expect(await save("Keep the original")).toEqual({ name: "small.jpg", bytes: new Uint8Array(files.small.buffer) });
      expect((await save("Download it anyway")).bytes.length).toBeGreaterThan(files.small.buffer.length);
      await field("Format").selectOption("source");
      const { bytes } = await save("Download");
      expect(bytes.length).toBeLessThan(files.small.buffer.length);
      expect(maxError((await viaSharp(bytes)).data, (await viaSharp(files.small.buffer)).data)).toBe(0);
      expect(await cautionsOf(page)).toBe("");
    }));

  test("aims for a score or a palette, and speaks in the screen's own words", () =>
    inApp(async ({ page, open, save, field, choose, figure, button }) => {
      await open(files.photo);
      await choose("Looks the same");
      await field("Least score").fill("70");
      const { ssimulacra2 } = await compare(photo, (await save()).bytes, { perceptual: true });
      expect([ssimulacra2 >= 70, await figure("Score")]).toEqual([true, ssimulacra2.toFixed(1)]);

      await choose("Size");
      for (const [text, message] of [
        ["", "Target size must be a size in kB, such as 100."],
        [
          "0.01",
          /^The smallest JPEG of this image has \d+ B, more than the 10 B asked for. Raise “Target size”, or shrink/,
        ],
      ]) {
        await field("Target size").fill(text);
        await page.getByRole("alert").getByText(message).waitFor();
        expect(await button("Download").isDisabled()).toBe(true);
      }
      await choose("Quality");
      await field("Fit").waitFor({ state: "detached" });
      await field("Width").fill("60000");
      await page.getByText("Crop, turn and adjust").click();
      await field("Fit").selectOption("contain");
      expect(await page.getByRole("alert").textContent()).toMatch(
        /2400 megapixels; the limit is 268\. Use a smaller image\.$/,
      );

      await button("Reset").click();
      await field("Format").selectOption("png");
      await choose("Palette");
      await field("Colours").fill("4");
      const { data } = await decode((await save()).bytes);
      expect(new Set(Array.from({ length: 96 * 64 }, (_, at) => `${data.subarray(3 * at, 3 * at + 3)}`)).size).toBe(4);
    }));

  test("a source that was deleted says so", () =>
    inTempFolder((folder) =>
      inApp(async ({ page, open, field, figure }) => {
        writeFileSync(`${folder}/a.png`, files.photo.buffer);
        await open(`${folder}/a.png`);
        await figure("Score");
        rmSync(`${folder}/a.png`);
        await field("Quality").fill("50");
        expect(await page.getByRole("alert").textContent()).toContain("moved, deleted or saved over");
      }),
    ));

  test("the tools see what the codec sees, and follow the settings or say that they do not", () =>
    inApp(async ({ page, open, replace, field, tab, choose, figure }) => {
      const drawingOf = async (name) => {
        await choose(name);
        return page.getByRole("application", { name }).locator("img");
      };
      const statsFor = async (name) => (await statsOf(await drawingOf(name)))[0];
      await open(await fileOf(logo(0), "black.png"));
      await tab("Inside");
      for (const name of ["DCT blocks", "Wavelets", "Codebook"])
        expect((await statsFor(name)).stdev, name).toBeGreaterThan(5);

      await replace(
        await fileOf(
          drawn(96, 64, 3, () => 255),
          "flat.png",
        ),
      );
      await tab("Inside");
      expect((await statsFor("Partition")).min).toBeLessThan(128);
      // Only the small copy in the corner has any light, and for contourlets the gaps between the bands.
      expect((await statsFor("Wavelets")).mean).toBeLessThan(1);
      expect((await statsFor("Contourlets")).max).toBeLessThanOrEqual(128);
      await page.getByText("depths are 0-0-0-0-3").waitFor();

      await replace(files.cutOut);
      await field("Format").selectOption("webp");
      const shown = await figure("Bits a pixel");
      await tab("Inside");
      const hidden = await (await drawingOf("DCT blocks")).evaluate((image) => {
        const context = new OffscreenCanvas(96, 64).getContext("2d");
        context.drawImage(image, 0, 0);
        return context.getImageData(89, 1, 7, 7).data.filter((value, at) => at % 4 === 0 && value > 0).length;
      });
      expect(hidden).toBe(0);
      const usual = (await statsFor("DCT blocks")).mean;
      await field("Quality").fill("1");
      await expect
        .poll(async () => (await statsFor("DCT blocks")).mean, { timeout: PATIENCE_MS })
        .toBeLessThan(usual / 2);
      await choose("Lossless");
      await page.getByText("It ignores “Lossless”").waitFor();
      await tab("Compare codecs");
      const cell = page.getByRole("row", { name: "WebP" }).getByRole("cell").nth(3);
      expect(await cell.textContent()).toMatch(new RegExp(`^${shown} `));
      await page.getByRole("rowheader", { name: "JPEG no transparency" }).waitFor();
    }));
});
