import { describe, expect, test } from "vitest";
import { decode, decodePlanes, encode } from "../../dist/index.js";
import { readShared } from "../support/files.js";
import { hasShared } from "../support/needs.js";
import { maxError, psnr, random, synthetic } from "../support/pictures.js";

const image = synthetic(48, 40);
const EXPECTED = ["corrupt-input", "unsupported-format", "too-large"];
const outcome = (work) =>
  work.then(
    () => "picture",
    (error) => (EXPECTED.includes(error.code) ? error.code : error.stack),
  );
const indexOf = (bytes, hex) => Buffer.from(bytes).indexOf(hex, 0, "hex");

describe.each([
  { format: "jpeg2000", layers: 3 },
  { format: "htj2k", tile: 32 },
])("%o", (options) => {
  test("every cut is corrupt-input, and with partial a picture and a warning", async () => {
    const { bytes } = await encode(image, { ...options, quality: 92 });
    const firstTilePart = indexOf(bytes, "ff90000a");
    for (let length = 12; length < bytes.length - 2; length += length < 300 ? 1 : 5) {
      const cut = bytes.subarray(0, length);
      await expect(decode(cut), `${length}`).rejects.toMatchObject({
        code: "corrupt-input",
        message: expect.stringContaining("ends early"),
      });
      if (length < firstTilePart + 2) expect(await outcome(decode(cut, { partial: true }))).toBe("corrupt-input");
      else
        expect(await decode(cut, { partial: true })).toMatchObject({
          width: 48,
          height: 40,
          warnings: [expect.stringContaining("missing")],
        });
    }
    const most = await decode(bytes.subarray(0, -20), { partial: true });
    expect(psnr(most.data, image.data)).toBeGreaterThan(30);
    const unended = await decode(bytes.subarray(0, -2));
    expect(unended.warnings).toEqual([expect.stringContaining("end marker")]);
    expect(maxError(unended.data, (await decode(bytes)).data)).toBe(0);
  });
});

async function survivesChanges(bytes, rounds) {
  const next = random(bytes.length);
  const seen = new Set();
  for (let round = 0; round < rounds; round++) {
    const changed = bytes.slice();
    for (let count = 0; count <= round % 3; count++)
      changed[4 + Math.floor(next() ** 3 * (bytes.length - 4))] = next() * 256;
    const options = { partial: round % 2 === 0, scale: round % 5 === 0 ? 0.5 : 1, limits: { pixels: 100_000 } };
    seen.add(await outcome(decode(changed, options)));
  }
  expect([...seen].filter((name) => !EXPECTED.includes(name))).toEqual(["picture"]);
}

test.each(["jpeg2000", "htj2k"])("changed bytes of %s give a picture or a typed error", async (format) => {
  await survivesChanges((await encode(image, { format, lossless: true, tile: 32 })).bytes, 300);
});

test
  .runIf(hasShared())
  .each([
    "conformance/p1_01.j2k",
    "conformance/p1_06.j2k",
    "conformance/p1_07.j2k",
    "ht/ds0_ht_02_b12.j2k",
    "ht/ds0_hm_15_b8.j2k",
  ])("changed bytes of %s give a picture or a typed error", (name) =>
  survivesChanges(readShared(`corpus/jpeg2000/${name}`), 100),
);

describe("headers", async () => {
  const { bytes } = await encode(synthetic(32, 32, 1), {
    format: "jpeg2000",
    lossless: true,
    container: false,
    levels: 1,
  });
  const cod = indexOf(bytes, "ff52");
  const patched = (...changes) => {
    const copy = Buffer.from(bytes);
    for (const [offset, hex] of changes) copy.write(hex, offset, "hex");
    return copy;
  };
  const inserted = (file, offset, hex) =>
    Buffer.concat([file.subarray(0, offset), Buffer.from(hex, "hex"), file.subarray(offset)]);
  const large = [
    [8, "0000200000002000"],
    [24, "0000200000002000"],
  ];
  const tinyPrecincts = inserted(patched(...large, [cod + 2, "000e01"]), cod + 14, "1111");

  test.each([
    ["unsupported-format", "trellis", patched([6, "8004"])],
    ["unsupported-format", "wavelet kernels", patched([cod + 13, "02"])],
    ["unsupported-format", "multiple component", inserted(bytes, cod, "ff7400040000")],
    ["unsupported-format", "24 bits", patched([42, "17"])],
    ["too-large", "tiles", patched(large[0], [24, "0000000100000001"])],
    ["too-large", "components", patched([40, "4000"])],
    ["too-large", "layers", patched([cod + 6, "ffff"])],
    ["too-large", "precincts", tinyPrecincts],
    ["too-large", "code-blocks;", patched([8, "0000270000002700"], [24, "0000270000002700"], [cod + 10, "0000"])],
    ["too-large", "in all its layers", patched(...large, [cod + 6, "1000"], [cod + 10, "0202"])],
    ["corrupt-input", "subsampling", patched([43, "00"])],
    ["corrupt-input", "progression order", patched([cod + 5, "09"])],
    ["corrupt-input", "step sizes", patched([cod + 9, "05"])],
    ["corrupt-input", "4096 samples", patched([cod + 10, "0808"])],
    ["corrupt-input", "tile 1 is missing", patched([8, "00000040"])],
  ])("%s names %s", async (code, cause, file) => {
    for (const read of [decode, decodePlanes])
      await expect(read(file)).rejects.toMatchObject({ code, message: expect.stringContaining(cause) });
  });

  test("a tile with fewer levels than the main header still shrinks", async () => {
    const flat = Buffer.from(
      (await encode(synthetic(32, 32, 1), { format: "jpeg2000", lossless: true, container: false, levels: 0 })).bytes,
    );
    const start = indexOf(flat, "ff90000a");
    const own = flat.subarray(cod, start);
    const tilePart = inserted(flat.subarray(start), 12, own.toString("hex"));
    tilePart.writeUInt32BE(tilePart.length - 2, 6);
    const file = Buffer.concat([bytes.subarray(0, indexOf(bytes, "ff90000a")), tilePart]);
    const everyOther = synthetic(32, 32, 1).data.filter((_, index) => (index & 33) === 0);
    expect((await decode(file, { scale: 1 / 2 })).data).toEqual(everyOther);
  });
});
