// Smaller JPEGs: BD-rate against `cjpeg -optimize` on the Kodak photos, beside mozjpeg. Needs cjpeg, djpeg and butteraugli_main.
import { writeFileSync } from "node:fs";
import { encode } from "../../dist/index.js";
import { inTempFolder, listShared, readShared, run } from "../../test/support/files.js";
import { fromPnm, psnr, rgbaOf, toPnm, viaSharp } from "../../test/support/pictures.js";
import { bdRate } from "../bd-rate.js";
import { CLOCKS, table } from "../harness.js";
import { mozjpeg } from "../peers.js";

const QUALITIES = [40, 60, 75, 85, 92];
const MEASURES = ["PSNR", "butteraugli, max", "butteraugli, 3-norm"];

const moz = await mozjpeg();
const ours = (effort, subsampling) => async (image, quality) =>
  (await encode(image, { format: "jpeg", quality, effort, subsampling, backend: "simd" })).bytes;
const ENCODERS = {
  cjpeg: (image, quality) => run("cjpeg", ["-quality", quality, "-optimize"], { input: toPnm(image) }),
  "mozjpeg (jSquash)": ({ width, height, rgba }, quality) => moz({ width, height, data: rgba }, quality),
  "effort 5": ours(5),
  "effort 7": ours(7),
  "effort 7, auto": ours(7, "auto"),
  "effort 9": ours(9),
};

/** Each of MEASURES, so that higher is better. */
function score(image, bytes, cwd) {
  const decoded = run("djpeg", [], { input: bytes });
  writeFileSync(`${cwd}/b.ppm`, decoded);
  const [largest, norm] = `${run("butteraugli_main", ["a.ppm", "b.ppm"], { cwd })}`.match(/\d+\.\d+/g);
  return [psnr(fromPnm(decoded).data, image.data), -Math.log(largest), -Math.log(norm)];
}

const photos = listShared("corpus/kodak", /png$/);
if (photos.length === 0) {
  console.log("No corpus: skipping the sizes of JPEG.");
  process.exit(0);
}
const totals = Object.fromEntries(Object.keys(ENCODERS).map((name) => [name, { ms: 0, rates: [0, 0, 0] }]));
for (const path of photos) {
  const image = await viaSharp(readShared(path));
  image.rgba = rgbaOf(image);
  await inTempFolder(async (cwd) => {
    writeFileSync(`${cwd}/a.ppm`, toPnm(image));
    let anchors;
    for (const [name, encodeAt] of Object.entries(ENCODERS)) {
      await encodeAt(image, 75);
      const curves = MEASURES.map(() => []);
      for (const quality of QUALITIES) {
        const start = CLOCKS.cpu();
        const bytes = await encodeAt(image, quality);
        totals[name].ms += (CLOCKS.cpu() - start) / QUALITIES.length / photos.length;
        for (const [index, value] of score(image, bytes, cwd).entries()) curves[index].push([bytes.length, value]);
      }
      anchors ??= curves;
      for (const [index, curve] of curves.entries())
        totals[name].rates[index] += bdRate(curve, anchors[index]) / photos.length;
    }
  });
}
const rows = Object.entries(totals)
  .slice(1)
  .map(([encoder, { ms, rates }]) => ({
    encoder,
    ...Object.fromEntries(MEASURES.map((name, index) => [`${name}, %`, rates[index]])),
    "ms a photo": ms,
  }));
table("BD-rate against cjpeg -optimize", rows);
