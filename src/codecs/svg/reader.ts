// Reads SVG, which is drawn at the size that is asked for.

import type { Open, ReadRequest } from "../../core/codec.ts";
import { sizeAt } from "../../core/edges.ts";
import type { Job } from "../../core/job.ts";
import { isSwitchedOn, libraryOf } from "../../core/optional.ts";
import { parseSvg, tagOf } from "./document.ts";
import { inspectEmbeddedImages } from "./embedded.ts";
import {
  draw,
  drawingNeed,
  estimateDrawingMs,
  FONT,
  firstCanvas,
  measured,
  RENDERER_BASE_NEED,
  shapeOf,
  type View,
} from "./resvg.ts";
import { survey } from "./survey.ts";

/** The file as text, its tags, and the framed copy. */
const HELD_BYTES_PER_BYTE = 12;
/** Variables, and colours in the forms of CSS Color 4, all of which the renderer takes for black. */
const NEWER_CSS =
  /[:="']\s*(?:var\(\s*--|(?:oklch|oklab|lch|lab|hwb|color-mix|light-dark)\(|(?:rgb|hsl)a?\([^()/]{0,64}\/)/;
const MAX_CODE_POINT = 0x10ffff;
/** Scripts and writing systems that the font lacks: Indic and South East Asian ones, CJK, and most emoji. */
const BEYOND_THE_FONT = /[\u0900-\u0e7f\u0f00-\u109f\u2e80-\ud7af\u{1f680}-\u{3ffff}]/u;

function warnOfGaps(text: string, job: Job): void {
  if (/<(?:\w+:)?(?:image|use|feImage)\b[^<>]{0,2048}?href\s*=\s*["'](?!#|data:)/.test(text))
    job.warn("svg-content-skipped", "This SVG refers to other files, which are never loaded, so they were left out.", {
      feature: "external-resource",
    });
  if (/<(?:\w+:)?(?:animate|set\s)|@keyframes/.test(text))
    job.warn("svg-content-skipped", "This SVG is animated, and was drawn at rest.", { feature: "animation" });
  if (/<(?:\w+:)?foreignObject/.test(text))
    job.warn("svg-content-skipped", "This SVG holds HTML, which was left out.", { feature: "foreign-object" });
  if (NEWER_CSS.test(text))
    job.warn("svg-content-skipped", "This SVG has CSS variables or newer forms of colour, which were not applied.", {
      feature: "css",
    });
  const letterOf = (_: string, code: string): string =>
    String.fromCodePoint(Math.min(MAX_CODE_POINT, Number(`0${code}`)));
  if (!/<(?:\w+:)?text[\s>]/.test(text)) return;
  if (text.includes("\ufffd"))
    job.warn("svg-content-skipped", "This SVG is in another encoding, so some letters were lost. Save it as UTF-8.", {
      feature: "encoding",
    });
  if (BEYOND_THE_FONT.test(text.replace(/&#(x[\da-f]+|\d+);/gi, letterOf)))
    job.warn("svg-content-skipped", `This SVG has letters that ${FONT} lacks. Turn its text into paths to keep them.`, {
      feature: "glyphs",
    });
}

export const open: Open = async (input, job, { purpose, openInner, allowedFormats }) => {
  if (purpose !== "optimize") libraryOf("svg");
  await job.isolate(RENDERER_BASE_NEED);
  const file = await input.rest();
  await job.account.claim(HELD_BYTES_PER_BYTE * file.length);
  const stated = parseSvg(new TextDecoder().decode(file));
  const outerLoad = survey(tagOf("g", stated.attributes) + stated.rest);
  const { rest, skeleton, pixelCount, load } =
    purpose !== "decode"
      ? { rest: stated.rest, skeleton: stated.rest, pixelCount: 0, load: outerLoad }
      : await inspectEmbeddedImages(stated.rest, outerLoad, openInner, job);
  const weight = { ...load, bytes: file.length, embedded: pixelCount };
  const svg = isSwitchedOn("svg") ? await measured({ ...stated, rest }, weight, job) : stated;

  const isInspected =
    Number.isFinite(job.maxEstimateMs) || job.options.onPlan !== undefined || allowedFormats !== undefined;
  const estimateMs = async (canvas: View): Promise<number> =>
    isInspected ? estimateDrawingMs({ ...svg, rest: skeleton }, canvas, weight, openInner, job) : 0;
  let drawingMs = 0;

  function viewOf({ scale, region = { x: 0, y: 0, ...sizeAt(svg, scale) }, drawn }: ReadRequest): View {
    const window = {
      x: region.x / scale,
      y: region.y / scale,
      width: region.width / scale,
      height: region.height / scale,
    };
    return drawn ?? { window, size: { width: region.width, height: region.height } };
  }

  return {
    header: { ...shapeOf(svg), format: "svg", frames: 1, metadata: {} },
    nativeScale: (wanted) => wanted,
    need: (request) => {
      const need = drawingNeed(svg, viewOf(request), weight);
      return { ...need, cpuMs: (need.cpuMs ?? 0) + drawingMs };
    },
    async prepare(request) {
      drawingMs = await estimateMs(firstCanvas(svg, viewOf(request), weight));
    },
    async rows(request) {
      warnOfGaps(svg.rest, job);
      return { ...(await draw(svg, viewOf(request), weight, job, estimateMs)), origin: request.region };
    },
  };
};
