// Small SVGs that are slow to draw, one for each term of the estimate in src/codecs/svg/render-time.ts.
// `load` scales the work about linearly. At 1, each takes roughly a second at 1000 px.
import sharp from "sharp";
import { random } from "../test/support/pictures.js";

const largePng = await sharp({ create: { width: 1000, height: 1000, channels: 3, background: "teal" } })
  .png()
  .toBuffer();
const wrap = (content) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="1000" height="1000" viewBox="0 0 1000 1000">${content}</svg>`;
const repeat = (count, create) => Array.from({ length: Math.ceil(count) }, (_, index) => create(index)).join("");
const square = (attributes) => `<rect x="100" y="100" width="800" height="800" ${attributes}/>`;
const applyFilter = (primitives) => `<filter id="f">${primitives}</filter>${square('fill="teal" filter="url(#f)"')}`;

export function createSlowSvgs(load = 1, names = undefined) {
  const next = random(7);
  const pick = (maximum = 1000) => (maximum * next()).toFixed(1);
  const root = Math.sqrt(load);
  const listPoints = (count, getY) =>
    repeat(count, (index) => `${((1000 * index) / count).toFixed(2)},${getY(index)} `);
  const stops = '<stop stop-color="red"/><stop offset=".5" stop-color="teal"/><stop offset="1" stop-opacity=".5"/>';
  const order = Math.round(9 * root);
  const contents = {
    morphology: () => applyFilter(`<feMorphology operator="dilate" radius="${7 * root}"/>`),
    convolution: () => applyFilter(`<feConvolveMatrix order="${order}" kernelMatrix="${"1 ".repeat(order ** 2)}"/>`),
    turbulence: () => applyFilter(`<feTurbulence baseFrequency=".05" numOctaves="${Math.ceil(6 * load)}"/>`),
    "wide blurs": () => applyFilter(repeat(5 * load, () => '<feGaussianBlur stdDeviation="20"/>')),
    "narrow blurs": () => applyFilter(repeat(3 * load, () => '<feGaussianBlur stdDeviation="1"/>')),
    lighting: () =>
      applyFilter(
        repeat(
          4 * load,
          () => '<feSpecularLighting specularExponent="9"><feSpotLight x="1" y="1" z="99"/></feSpecularLighting>',
        ),
      ),
    "colour matrices": () => applyFilter(repeat(20 * load, () => '<feColorMatrix type="hueRotate" values="9"/>')),
    "line chart": () =>
      `<polyline fill="none" stroke="teal" stroke-width="2" points="${listPoints(10_000 * root, () => pick())}"/>`,
    "smooth chart": () =>
      `<polyline fill="none" stroke="teal" stroke-width="2" points="${listPoints(50_000 * load, (index) => (500 + 400 * Math.sin(index / 900) + 4 * next()).toFixed(1))}"/>`,
    "hairline chart": () => `<polyline fill="none" stroke="teal" points="${listPoints(30_000 * load, () => pick())}"/>`,
    "area chart": () => `<polygon points="${listPoints(20_000 * root, () => pick())}"/>`,
    scribble: () => `<polygon points="${repeat(10_000 * root, () => `${pick()},${pick()} `)}"/>`,
    dashes: () =>
      `<circle cx="500" cy="500" r="300" fill="none" stroke="teal" stroke-width="300" stroke-dasharray="${0.1 / root}"/>`,
    "translucent circles": () =>
      repeat(60 * load, () => `<circle cx="${pick()}" cy="${pick()}" r="300" fill="teal" opacity=".1"/>`),
    "translucent fills": () =>
      repeat(500 * load, () => `<circle cx="${pick()}" cy="${pick()}" r="300" fill="teal" fill-opacity=".1"/>`),
    "opaque fills": () => repeat(1500 * load, () => square('fill="teal"')),
    "small circles": () =>
      repeat(20_000 * load, () => `<circle cx="${pick()}" cy="${pick()}" r="3" stroke="red" stroke-width="2"/>`),
    gradients: () =>
      `<radialGradient id="g">${stops}</radialGradient>${repeat(50 * load, () => square('fill="url(#g)"'))}`,
    patterns: () =>
      `<pattern id="p" width=".1" height=".1" patternTransform="rotate(9)"><circle r="30"/></pattern>${repeat(10 * load, () => square('fill="url(#p)"'))}`,
    masks: () => `<mask id="m">${square('fill="gray"')}</mask>${repeat(30 * load, () => square('mask="url(#m)"'))}`,
    "clip paths": () =>
      `<clipPath id="c"><circle r="900"/></clipPath>${repeat(30 * load, () => square('clip-path="url(#c)"'))}`,
    markers: () =>
      `<marker id="k" markerWidth="200" markerHeight="200"><circle r="200" fill-opacity=".1"/></marker><polyline fill="none" stroke="red" marker-mid="url(#k)" points="${listPoints(50 * load, () => pick())}"/>`,
    copies: () =>
      `<path id="a" d="M0 0${repeat(2000, () => `l${pick(2)} ${pick(2) - 1}`)}"/>${repeat(500 * load, (index) => `<use href="#a" y="${index % 1000}"/>`)}`,
    "flat scribble": () => `<polygon points="${repeat(20_000 * root, () => `${pick()},${pick(10)} `)}"/>`,
    "style rules": () =>
      `<style>${repeat(5000 * root, (index) => `g .c${index}{fill:red}`)}</style>${repeat(5000 * root, () => '<path class="c"/>')}`,
    text: () => repeat(300 * load, () => `<text y="${pick()}">${"The quick brown fox. ".repeat(4)}</text>`),
    "text spans": () =>
      `<text y="20" font-size="4">${repeat(400 * root, (index) => `<tspan fill="#${100 + (index % 900)}">word </tspan>`)}</text>`,
    "style backtracking": () => {
      const depth = Math.round(26 + Math.log2(load));
      return `<style>x${" g".repeat(depth >> 1)}{fill:red}</style>${"<g>".repeat(depth)}<path/>${"</g>".repeat(depth)}`;
    },
    "image copies": () =>
      `<image id="a" width="8" height="8" href="data:image/png;base64,${largePng.toBase64()}"/>${repeat(60 * load, (index) => `<use href="#a" y="${index % 1000}"/>`)}`,
  };
  const getEmbeddedUrl = () => `data:image/svg+xml;base64,${btoa(wrap(contents.morphology()))}`;
  contents.embedded = () => `<image width="1000" height="1000" href="${getEmbeddedUrl()}"/>`;
  contents["embedded and sliced"] = () =>
    `<image width="1000" height="1" preserveAspectRatio="xMidYMid slice" href="${getEmbeddedUrl()}"/>`;
  contents["embedded in a filter"] = () => applyFilter(`<feImage href="${getEmbeddedUrl()}"/>`);
  const createSvg = (name) => new TextEncoder().encode(wrap(contents[name]()));
  return Object.fromEntries((names ?? Object.keys(contents)).map((name) => [name, createSvg(name)]));
}
