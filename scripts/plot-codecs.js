// Draws the rate-distortion plots of docs/codecs.md, and prints their figures.
// Usage: node scripts/plot-codecs.js [folder of PNG photos]
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { table } from "../bench/harness.js";
import { compare, decode, dispose, encode } from "../dist/index.js";
import { ROOT, sharedPath } from "../test/support/files.js";

const RATES = [0.125, 0.25, 0.5, 1, 2, 3];
/** Okabe and Ito's colours, which colour-blind readers can tell apart. */
const CODECS = [
  { name: "jpeg", color: "#000000", options: { format: "jpeg" } },
  {
    name: "jpeg, effort 7",
    color: "#000000",
    dashed: true,
    options: { format: "jpeg", effort: 7, subsampling: "auto" },
  },
  { name: "jpeg2000", color: "#0072b2", options: { format: "jpeg2000" } },
  { name: "htj2k", color: "#56b4e9", options: { format: "htj2k" } },
  { name: "vq", color: "#e69f00", options: { format: "vq" } },
  { name: "fractal", color: "#009e73", options: { format: "fractal" } },
  { name: "contourlet", color: "#d55e00", options: { format: "contourlet" } },
  { name: "contourlet, effort 5", color: "#d55e00", dashed: true, options: { format: "contourlet", effort: 5 } },
  { name: "webp", color: "#999999", options: { format: "webp" } },
  { name: "avif", color: "#cc79a7", options: { format: "avif" } },
];
const BASELINE = "jpeg2000";
const PAGE = { width: 760, height: 440 };
const FRAME = { left: 60, right: 580, top: 40, bottom: 385 };

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Means over the photos, or undefined if the codec cannot make one of them that small. */
async function measure(photos, options, bpp) {
  const results = [];
  for (const photo of photos) {
    let bytes;
    try {
      ({ bytes } = await encode(photo, { ...options, bpp, backend: "simd", threads: 1 }));
    } catch (error) {
      if (error.code === "invalid-option") return undefined;
      throw error;
    }
    results.push({
      bpp: (8 * bytes.length) / (photo.width * photo.height),
      ...(await compare(photo, bytes, { perceptual: true })),
    });
  }
  const meanOf = (name) => mean(results.map((result) => result[name]));
  return { asked: bpp, bpp: meanOf("bpp"), psnr: meanOf("psnr"), ssim: meanOf("ssim"), score: meanOf("ssimulacra2") };
}

/** Along the straight lines of the plot, continued at both ends. */
function psnrAt(points, bpp) {
  const next = points.findIndex((point, index) => index > 0 && point.bpp >= bpp);
  const [low, high] = next < 0 ? points.slice(-2) : points.slice(next - 1);
  return low.psnr + ((high.psnr - low.psnr) * Math.log(bpp / low.bpp)) / Math.log(high.bpp / low.bpp);
}

function plot(title, axis, curves, heightOf, tick) {
  const values = curves.flatMap(({ points }) => points.map(heightOf));
  const [first, last] = [Math.floor(Math.min(...values) / tick), Math.ceil(Math.max(...values) / tick)];
  const [least, most] = [0.9 * RATES[0], 1.1 * RATES.at(-1)];
  const along = (share, from, to) => Number((from + share * (to - from)).toFixed(1));
  const x = (bpp) => along(Math.log(bpp / least) / Math.log(most / least), FRAME.left, FRAME.right);
  const y = (value) => along((value / tick - first) / (last - first), FRAME.bottom, FRAME.top);
  const text = (left, top, anchor, words) => `<text x="${left}" y="${top}" text-anchor="${anchor}">${words}</text>`;
  const rule = (path) => `<path d="${path}" stroke="#ddd"/>`;
  const middle = { x: (FRAME.left + FRAME.right) / 2, y: (FRAME.top + FRAME.bottom) / 2 };
  const levels = Array.from({ length: last - first + 1 }, (_, index) => Number(((first + index) * tick).toFixed(2)));
  const drawCurve = ({ name, color, dashed, points }, index) => {
    const stroke = `fill="none" stroke="${color}" stroke-width="2"${dashed ? ' stroke-dasharray="5 4"' : ""}`;
    const places = points.map((point) => [x(point.bpp), y(heightOf(point))]);
    const key = FRAME.top + 10 + 22 * index;
    return [
      `<path d="M${places.join("L")}M${FRAME.right + 14},${key}h24" ${stroke}/>`,
      ...places.map(([left, top]) => `<circle cx="${left}" cy="${top}" r="2.5" fill="${color}"/>`),
      text(FRAME.right + 44, key + 4, "start", name),
    ];
  };
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${PAGE.width} ${PAGE.height}" font-family="sans-serif" font-size="13">`,
    `<title>${title}</title>`,
    `<rect width="100%" height="100%" fill="#fff"/>`,
    text(middle.x, 24, "middle", title),
    ...RATES.map(
      (bpp) => rule(`M${x(bpp)},${FRAME.top}V${FRAME.bottom}`) + text(x(bpp), FRAME.bottom + 18, "middle", bpp),
    ),
    ...levels.map((at) => rule(`M${FRAME.left},${y(at)}H${FRAME.right}`) + text(FRAME.left - 6, y(at) + 4, "end", at)),
    text(middle.x, FRAME.bottom + 42, "middle", "bits a pixel, whole file"),
    `<g transform="translate(18 ${middle.y}) rotate(-90)">${text(0, 0, "middle", axis)}</g>`,
    ...curves.flatMap(drawCurve),
    "</svg>\n",
  ].join("\n");
}

const folder = process.argv[2] ?? sharedPath("corpus/kodak");
const photos = [];
for (const name of readdirSync(folder).filter((file) => file.endsWith(".png")))
  photos.push(await decode(readFileSync(join(folder, name))));
if (photos.length === 0) throw new Error(`There is no PNG file in ${folder}.`);

const curves = [];
for (const codec of CODECS) {
  console.error(`measuring ${codec.name}`);
  const points = [];
  for (const bpp of RATES) points.push(await measure(photos, codec.options, bpp));
  curves.push({ ...codec, points: points.filter(Boolean) });
}
await dispose();

const baseline = curves.find(({ name }) => name === BASELINE).points;
const over = `mean of ${photos.length} photos`;
const plots = {
  ssimulacra2: plot(`SSIMULACRA 2, ${over}`, "score", curves, ({ score }) => score, 20),
  psnr: plot(`PSNR, ${over}`, "RGB PSNR (dB)", curves, ({ psnr }) => psnr, 2),
  lead: plot(`PSNR against ${BASELINE}, ${over}`, "dB", curves, ({ psnr, bpp }) => psnr - psnrAt(baseline, bpp), 1),
  ssim: plot(`SSIM, ${over}`, "SSIM", curves, ({ ssim }) => ssim, 0.05),
};
mkdirSync(join(ROOT, "docs/plots"), { recursive: true });
for (const [name, svg] of Object.entries(plots)) writeFileSync(join(ROOT, `docs/plots/${name}.svg`), svg);

const cell = (point) =>
  point && `${point.score.toFixed(1)} / ${point.psnr.toFixed(2)} / ${point.ssim.toFixed(3)} (${point.bpp.toFixed(3)})`;
table(
  `SSIMULACRA 2 / PSNR / SSIM (bits a pixel reached), ${over}`,
  curves.map(({ name, points }) => ({
    codec: name,
    ...Object.fromEntries(RATES.map((bpp) => [`${bpp} bpp`, cell(points.find(({ asked }) => asked === bpp))])),
  })),
);
