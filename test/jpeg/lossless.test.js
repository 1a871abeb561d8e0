// Lossless JPEG, against DCMTK's encoder.
import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { decode, decodePlanes, probe } from "../../dist/index.js";
import { inTempFolder, readShared, run } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { chunked, drawn, maxError, random, synthetic } from "../support/pictures.js";
import { failure } from "../support/tools.js";

const START = Buffer.of(0xff, 0xd8, 0xff);
const END = Buffer.of(0xff, 0xd9);
const SCAN = Buffer.of(0xff, 0xda);
const FRAME = Buffer.of(0xff, 0xc3);

function dicom({ width, height, channels, depth, data }, ...flags) {
  const bits = depth > 8 ? 16 : 8;
  const fields = [
    "(0008,0016) UI =SecondaryCaptureImageStorage",
    "(0008,0018) UI [1.2.3]",
    `(0028,0002) US ${channels}`,
    `(0028,0004) CS [${channels === 1 ? "MONOCHROME2" : "RGB"}]`,
    "(0028,0006) US 0",
    ...Object.entries({ "0010": height, "0011": width, "0100": bits, "0101": depth, "0102": depth - 1, "0103": 0 }).map(
      ([element, value]) => `(0028,${element}) US ${value}`,
    ),
    `(7fe0,0010) ${bits === 16 ? "OW" : "OB"} =pixels`,
  ];
  return inTempFolder((cwd) => {
    writeFileSync(`${cwd}/pixels`, data);
    writeFileSync(`${cwd}/fields`, `${fields.join("\n")}\n`);
    run("dump2dcm", ["+te", "fields", "plain.dcm"], { cwd });
    run("dcmcjpeg", ["+el", ...flags.map(String), "plain.dcm", "out.dcm"], { cwd });
    return readFileSync(`${cwd}/out.dcm`);
  });
}

async function lossless(image, ...flags) {
  const file = await dicom(image, ...flags);
  return file.subarray(file.indexOf(START), file.lastIndexOf(END) + 2);
}

const samplesOf = async (source, options) => (await decode(source, { raw: true, ...options })).data;

describe.runIf(hasTools("dump2dcm", "dcmcjpeg"))("lossless JPEG", () => {
  test.each([1, 2, 3, 4, 5, 6, 7])("predictor %i is exact, on 16-bit noise and on colour", async (predictor) => {
    const noise = random(predictor);
    // Steps of exactly 32768 have a category of their own.
    const deep = drawn(38, 21, 1, (x, y) => (y < 3 ? (x % 2) * 32768 : Math.floor(noise() * 65536)), 16);
    for (const image of [deep, synthetic(30, 17, 3)])
      expect(await samplesOf(await lossless(image, "+sv", predictor))).toEqual(image.data);
  });

  test("a point transform is undone", async () => {
    const image = synthetic(20, 10, 1, { depth: 16 });
    expect(await samplesOf(await lossless(image, "+pt", 3))).toEqual(image.data.map((sample) => sample & ~7));
  });

  test("a file larger than the window streams, and its planes are its samples", async () => {
    const image = synthetic(400, 300, 1, { depth: 16 });
    const bytes = await lossless(image);
    expect(await probe(bytes)).toMatchObject({ format: "jpeg", width: 400, channels: 1, depth: 16 });
    expect(maxError(await samplesOf(chunked(bytes, 999)), image.data)).toBe(0);
    expect(maxError((await decodePlanes(bytes)).planes[0].data, image.data)).toBe(0);
  });

  test("components in scans of their own, with restarts", async () => {
    // Each half of each component is coded by DCMTK as a picture, and the pieces are put together.
    const image = synthetic(20, 12, 3);
    const parts = [START.subarray(0, 2), FRAME, Buffer.of(0, 17, 8, 0, 12, 0, 20, 3, 1, 17, 0, 2, 17, 0, 3, 17, 0)];
    parts.push(Buffer.of(0xff, 0xdd, 0, 4, 0, 120));
    const half = (x, y, channel) => image.data[(y * 20 + x) * 3 + channel];
    for (const channel of [0, 1, 2]) {
      const file = await lossless(drawn(20, 6, 1, (x, y) => half(x, y, channel)));
      const scanAt = file.indexOf(SCAN);
      file[scanAt + 5] = channel + 1;
      const data = file.subarray(scanAt + 10, -2);
      parts.push(file.subarray(file.indexOf(Buffer.of(0xff, 0xc4)), -2), Buffer.of(0xff, 0xd0), data);
    }
    const twice = drawn(20, 12, 3, (x, y, channel) => half(x, y % 6, channel));
    expect(await decode(Buffer.concat([...parts, END]))).toMatchObject({ data: twice.data, warnings: [] });
  });

  test("a cut file is corrupt, or with partial gives the rows that are there", async () => {
    const image = synthetic(40, 40, 1, { depth: 16 });
    const bytes = await lossless(image);
    for (let length = bytes.indexOf(SCAN) + 120; length < bytes.length - 4; length += 211) {
      const cut = bytes.subarray(0, length);
      await expect(decode(cut)).rejects.toMatchObject(failure("corrupt-input", /ends early/));
      const data = await samplesOf(cut, { partial: true });
      expect([data.subarray(0, 40), data.at(-1)]).toEqual([image.data.subarray(0, 40), 0]);
    }
  });

  test("a DICOM file is refused by name", async () =>
    expect(decode(await dicom(synthetic(8, 8, 1)))).rejects.toMatchObject(
      failure("unsupported-format", /DICOM.*frames/),
    ));

  test.runIf(hasShared())("the suite's file has its baseline twin's picture", async () => {
    const [exact, twin] = ["lossless_huffman", "baseline"].map((kind) =>
      readShared(`corpus/jpeg/suite/${kind}/32x32x8_grayscale.jpg`),
    );
    expect(maxError(await samplesOf(exact), await samplesOf(twin))).toBeLessThan(3);
  });
});
