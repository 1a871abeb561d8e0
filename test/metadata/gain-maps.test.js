// `optimize` treats a gain map as part of the image. sharp's libultrahdr, exiftool and libheif read the results.
import { writeFileSync } from "node:fs";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import "../../dist/formats/heic.js";
import { optimize } from "../../dist/index.js";
import { inTempFolder, readShared, run } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { exiftool } from "../support/tools.js";

const readTags = (file, ...tags) => `${exiftool(file, "-m", "-s", ...tags)}`;
const readSecondImage = (file) =>
  sharp(exiftool(file, "-b", "-MPImage2"))
    .raw()
    .toBuffer();

describe.runIf(hasShared() && hasTools("exiftool"))("a gain map", () => {
  test.each([{}, { metadata: "copyright" }, { metadata: "keep" }, { quality: 20 }, { quality: 20, metadata: "keep" }])(
    "of a JPEG survives %j",
    async (options) => {
      for (const path of ["ordinary/gain-map.jpg", "corpus/camera/display-p3.jpg"]) {
        const file = readShared(path);
        const { bytes, warnings } = await optimize(file, options);
        expect([await readSecondImage(bytes), warnings, bytes.length < file.length]).toEqual([
          await readSecondImage(file),
          [],
          true,
        ]);
        const readParameters = (jpeg) =>
          readTags(exiftool(jpeg, "-b", "-MPImage2"), "-XMP:all", "--XMPToolkit")
            .split("\n")
            .sort();
        expect(readParameters(bytes)).toEqual(readParameters(file));
        if (path.startsWith("ordinary")) expect((await sharp(bytes).metadata()).gainMap).toBeDefined();
      }
    },
  );

  test("of a Pixel's photo is listed in its XMP with its new length", async () => {
    const { bytes } = await optimize(readShared("corpus/camera/gain-map.jpg"), { effort: 0 });
    const { gainMap } = await sharp(bytes).metadata();
    expect(gainMap).toBeDefined();
    expect(`${exiftool(bytes, "-b", "-XMP")}`).toContain(`Item:Length="${exiftool(bytes, "-b", "-MPImage2").length}"`);
    expect(readTags(bytes, "-Make", "-DateTimeOriginal")).toBe("");
  });

  test.runIf(hasTools("heif-info")).each(["reported/pug.heic", "heic/200MP.heic"])("of %s survives", (path) =>
    inTempFolder(async (cwd) => {
      const file = readShared(`corpus/${path}`);
      const { bytes } = await optimize(file);
      const readParameters = (heic) =>
        readTags(heic, "-a", "-AuxiliaryImageType", "-*GainMap*", "-HDRHeadroom", "-HDRGain");
      expect(readParameters(bytes)).toMatch(/hdrgainmap/);
      expect(readParameters(bytes).split("\n").sort()).toEqual(readParameters(file).split("\n").sort());
      expect(readTags(bytes, "-Make", "-Model", "-DateTimeOriginal", "-GPS:all")).toBe("");
      // heif-info takes 8 s for 200 MP.
      if (path.includes("200MP")) return;
      const listImages = (heic) => {
        writeFileSync(`${cwd}/a.heic`, heic);
        return `${run("heif-info", ["a.heic"], { cwd, statuses: [0, 1] })}`.match(/.*\d+x\d+.*/g);
      };
      expect(listImages(bytes)).toEqual(listImages(file));
    }),
  );

  test("is not mistaken for a whole HDR photo in the trailer", async () => {
    const file = readShared("ordinary/gain-map.jpg");
    const primaryImage = file.subarray(0, file.length - exiftool(file, "-b", "-MPImage2").length);
    const plain = readShared("ordinary/500x399.jpg");
    const { bytes } = await optimize(Buffer.concat([plain, primaryImage]), { effort: 0 });
    expect(bytes).toEqual((await optimize(plain, { effort: 0 })).bytes);
  });

  test("of an AVIF survives, even at the cost of the requested quality", async () => {
    const file = readShared("corpus/reported/seine_sdr_gainmap_srgb.avif");
    const { bytes, diagnostics } = await optimize(file, { quality: 30 });
    const listItems = (avif) => `${exiftool(avif, "-v")}`.match(/'(av01|tmap)' \(\d+ bytes\)/g).sort();
    expect([listItems(bytes), Buffer.from(bytes).includes("altr")]).toEqual([listItems(file), true]);
    expect(diagnostics).toMatchObject([{ code: "option-ignored", data: { option: "quality" } }]);
  });
});
