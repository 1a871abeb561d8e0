// Bytes at equal SSIMULACRA 2 score on the Kodak photos, which no table was fitted on: beside the golden figures of jpegli
// and mozjpeg, and thumbnails by default beside effort 4. Needs djpeg and ImageMagick.
import { compare, decode, encode, thumbnail } from "../../dist/index.js";
import { listShared, readShared } from "../../test/support/files.js";
import { fromPnm } from "../../test/support/pictures.js";
import { goldenRows } from "../../test/support/scores.js";
import { djpeg, magick } from "../../test/support/tools.js";
import { logSizeAt } from "../bd-rate.js";
import { table } from "../harness.js";

const SCORES = [60, 65, 70, 75, 80, 85];
/** Those of the golden figures, so that both curves are cut into lines alike. */
const QUALITIES = [35, 60, 78, 89, 96];
const ONE_THREAD = { backend: "simd", threads: 1 };
const SIZES = { full: [], half: ["-filter", "Lanczos", "-resize", "50%"] };
const OURS = {
  "effort 7, auto": { effort: 7, subsampling: "auto" },
  "effort 7, 4:2:0": { effort: 7 },
  "effort 7, 4:4:4": { effort: 7, subsampling: "444" },
  "effort 5": { effort: 5 },
};

async function curveOf(original, fileAt) {
  const curve = [];
  for (const quality of QUALITIES) {
    const { bytes } = await fileAt(quality);
    const { ssimulacra2 } = await compare(original, djpeg(bytes), { perceptual: true, ...ONE_THREAD });
    curve.push([bytes.length, ssimulacra2]);
  }
  return curve;
}

/** Each of `cases` has curves by name. The anchor is the smallest of `anchors`, for each case at each score. */
function rowOf(cases, name, anchors) {
  const excess = (curves, score) =>
    logSizeAt(curves[name], score) - Math.min(...anchors.map((anchor) => logSizeAt(curves[anchor], score)));
  const mean = (score) => cases.reduce((sum, curves) => sum + excess(curves, score), 0) / cases.length;
  return Object.fromEntries(SCORES.map((score) => [`at ${score}`, 100 * Math.expm1(mean(score))]));
}

const photos = listShared("corpus/kodak", /png$/);
if (photos.length === 0) {
  console.log("No corpus: skipping the scores of JPEG.");
  process.exit(0);
}

const peers = goldenRows("peers");
for (const [size, resizing] of Object.entries(SIZES)) {
  const cases = [];
  for (const path of photos) {
    const image = fromPnm(magick(readShared(path), ...resizing, "-depth", 8, "-strip", "ppm:-"));
    const curves = {};
    for (const row of peers.filter((one) => path.includes(one.photo) && one.size === size))
      curves[row.encoder] = [...(curves[row.encoder] ?? []), [Number(row.bytes), Number(row.fir64)]];
    for (const [name, options] of Object.entries(OURS))
      curves[name] = await curveOf(image, (quality) => encode(image, { quality, ...options, ...ONE_THREAD }));
    cases.push(curves);
  }
  const rows = Object.keys(cases[0]).map((encoder) => ({
    encoder,
    ...rowOf(cases, encoder, ["jpegli", "jpegli-420"]),
  }));
  table(`Percent more bytes than the better of jpegli's two modes, at ${size} size`, rows);
}

const thumbnails = [];
for (const width of [320, 500, 760]) {
  const cases = [];
  for (const path of photos) {
    const common = { width, height: width, ...ONE_THREAD };
    const exact = await decode((await thumbnail(readShared(path), { ...common, format: "pnm" })).bytes);
    const at = (effort) => curveOf(exact, (quality) => thumbnail(exact, { ...common, quality, effort }));
    cases.push({ default: await at(undefined), plain: await at(4) });
  }
  thumbnails.push({ "longer side": width, ...rowOf(cases, "default", ["plain"]) });
}
table("Thumbnails with no effort given, percent more bytes than at effort 4", thumbnails);
