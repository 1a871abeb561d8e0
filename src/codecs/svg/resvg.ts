// Measures and draws an SVG with resvg. The renderer has no way to fetch or to read a file, and one font.

import { footprint } from "../../backends/wasm/heap.ts";
import { union } from "../../core/changes.ts";
import type { OpenInner, ReadRequest } from "../../core/codec.ts";
import type { Job } from "../../core/job.ts";
import { libraryOf } from "../../core/optional.ts";
import { imageRows, type Rows, rasterBytes, stripBytes } from "../../core/rows.ts";
import type { Size } from "../../core/turn.ts";
import { corrupt, ignoreDamage, messageOf } from "../../errors.ts";
import { ForeignHeap, type Instance } from "../../memory/foreign.ts";
import { memoryBytes, type Need, sumNeeds } from "../../memory/need.ts";
import type { Rect, Shape } from "../../types.ts";
import { framed, LABEL, type Svg } from "./document.ts";
import { countPixels } from "./embedded.ts";
import type { SimplifiedDocument } from "./render-time.ts";
import type { Load } from "./survey.ts";

const RGBA = 4;
export const FONT = "DejaVu Sans";
const FAMILIES = ["defaultFont", "serif", "sansSerif", "cursive", "fantasy", "monospace"];
const SETTINGS = JSON.stringify({
  font: {
    loadSystemFonts: false,
    defaultFontSize: 16,
    ...Object.fromEntries(FAMILIES.map((name) => [`${name}Family`, FONT])),
  },
  dpi: 96,
});
/** What it takes: to start with its font, for a byte of the file, for an element, and in canvases for a step of a filter. */
const HEAP = { library: 5 * 2 ** 20, byte: 24, element: 2048, pathCharacter: 1, filterCanvases: 4 };
/** For parsing, and for each pixel of the canvas. render-time.ts estimates what is drawn on it. */
const NS = {
  byte: 100,
  element: 30_000,
  pathCharacter: 200,
  selectorTest: 120,
  shapedCharacter: 1600,
  pixel: 100,
};
/** How far a drawing is searched for its marks. */
const REACH = { width: 2 ** 20, height: 2 ** 20 };
/** Half, and room for the margins of layers and filters. */
const LEAST_CANVAS_SHARE = 0.6;

const SIMPLIFIED_BYTES_PER_CHARACTER = 3;
const IMAGE_URL = /(?<= xlink:href=")data:image\/([\w+]+);base64,([^"]*)/g;

export type View = NonNullable<ReadRequest["drawn"]>;

/** With the bytes of its file, and the pixels of the pictures in it. */
export interface Weight extends Load {
  bytes: number;
  embedded: number;
}

type Box = Rect & { free(): void };
interface Drawing {
  /** Round all that shows. It traps if a clip leaves nothing of a group. */
  innerBBox(): Box | undefined;
  /** Round all its shapes, even where they do not show. */
  getBBox(): Box | undefined;
  /** The document with only groups, paths, images and their effects. */
  toString(): string;
  render(): { pixels: Uint8Array; free(): void };
  free(): void;
}
type Resvg = new (document: Uint8Array, settings: string, fonts: Uint8Array[]) => Drawing;

const resvg = new ForeignHeap("svg", 2 * 2 ** 20, async () => {
  const library = libraryOf("svg");
  const start = (await library.rendererCode()) as (module: WebAssembly.Module) => Instance<Resvg>;
  const [module, font] = [await library.renderer(), await library.font()];
  return async () => {
    const { library: Renderer, memory } = start(module);
    return { library: { Renderer, font }, memory };
  };
});

export const RENDERER_BASE_NEED: Need = resvg.need(HEAP.library);

export const shapeOf = ({ width, height }: Size): Shape => ({ width, height, channels: RGBA, depth: 8 });

/** Nothing if the renderer traps. */
async function withDrawing<T>(
  document: string | Uint8Array,
  job: Job,
  work: (drawing: Drawing) => T,
): Promise<T | undefined> {
  return resvg.attempt(job, ({ Renderer, font }) => {
    try {
      const drawing = new Renderer(
        typeof document === "string" ? new TextEncoder().encode(document) : document,
        SETTINGS,
        [font],
      );
      const made = work(drawing);
      drawing.free();
      return made;
    } catch (error) {
      if (error instanceof WebAssembly.RuntimeError) throw error;
      const cause = messageOf(error)
        .replace(/ at \d+:\d+/, "")
        .slice(0, 200);
      throw corrupt(LABEL, `it cannot be drawn (${cause})`);
    }
  });
}

function boxOf(svg: Svg, kind: "innerBBox" | "getBBox", job: Job): Promise<Rect | undefined> {
  return withDrawing(framed(svg, { x: 0, y: 0, ...REACH }, REACH), job, (drawing) => {
    const box = drawing[kind]();
    const rect = box && { x: box.x, y: box.y, width: box.width, height: box.height };
    box?.free();
    return rect;
  });
}

/**
 * The view, carried on to the right and down until it is over half as large as `extent`. The renderer cuts a layer off at
 * twice its canvas's size, counted from the corner of the layer round it, and traps if that leaves nothing.
 */
function canvasFor({ window, size }: View, extent: Rect): View {
  const all = union(window, extent);
  const [width, height] = (["width", "height"] as const).map((side) =>
    Math.max(size[side], Math.ceil((LEAST_CANVAS_SHARE * all[side] * size[side]) / window[side])),
  );
  return {
    window: { ...window, width: (window.width * width) / size.width, height: (window.height * height) / size.height },
    size: { width, height },
  };
}

/** Layers that lie side by side are drawn rightly or not at all, so only those within each other need the larger canvas at once. */
export const firstCanvas = ({ width, height }: Svg, view: View, { layerDepth }: Load): View =>
  layerDepth > 1 ? canvasFor(view, { x: 0, y: 0, width, height }) : view;

function canvasNeed(size: Size, load: Weight): Need {
  const { bytes, embedded } = load;
  const shape = shapeOf(size);
  const pixels = shape.width * shape.height;
  const canvases = 1 + 2 * load.layerDepth + (load.longestFilter > 0 ? HEAP.filterCanvases + load.longestFilter : 0);
  const parsingNs =
    bytes * NS.byte +
    load.elements * NS.element +
    load.pathCharacters * NS.pathCharacter +
    load.selectorTests * NS.selectorTest +
    load.shapedCharacters * NS.shapedCharacter;
  return {
    ...resvg.need(
      HEAP.library +
        bytes * HEAP.byte +
        load.elements * HEAP.element +
        load.pathCharacters * HEAP.pathCharacter +
        RGBA * (canvases * pixels + 3 * embedded),
    ),
    heap: footprint(stripBytes(shape)),
    held: RGBA * pixels,
    cpuMs: (parsingNs + (pixels + embedded) * NS.pixel) / 1e6,
    timeAdvice: "Request a smaller result, or simplify the SVG's filters, paths and translucent shapes.",
  };
}

export const drawingNeed = (svg: Svg, view: View, weight: Weight): Need =>
  canvasNeed(firstCanvas(svg, view, weight).size, weight);

/** Waits for room that no plan could state, which the renderer's heap then takes. */
async function makeRoom(need: Need, job: Job): Promise<void> {
  job.requireTime(need);
  await job.account.claim(memoryBytes(need));
  job.account.unclaim(memoryBytes(need));
}

/** It claims the memory of the text and of its parsed tree, and adds that to `claim`. */
async function simplify(
  document: string | Uint8Array,
  openInner: OpenInner,
  job: Job,
  claim: { byteCount: number },
): Promise<SimplifiedDocument> {
  const text = await withDrawing(document, job, (drawing) => drawing.toString());
  if (text === undefined) throw corrupt(LABEL, "it cannot be drawn");
  await job.account.claim(SIMPLIFIED_BYTES_PER_CHARACTER * text.length);
  claim.byteCount += SIMPLIFIED_BYTES_PER_CHARACTER * text.length;
  const images: SimplifiedDocument["images"] = new Map();
  for (const [url, subtype, base64] of text.matchAll(IMAGE_URL)) {
    if (images.has(url)) continue;
    const file = Uint8Array.fromBase64(base64);
    const image =
      subtype === "svg+xml"
        ? await simplify(file, openInner, job, claim).catch(ignoreDamage)
        : { pixelCount: await countPixels(file, openInner) };
    images.set(url, image);
  }
  return { text, images };
}

/**
 * The time to rasterise `canvas`, from its paths, their areas and its filters. It costs one more parse, whose own time
 * `drawingNeed` bounds.
 */
export async function estimateDrawingMs(
  svg: Svg,
  { window, size }: View,
  weight: Weight,
  openInner: OpenInner,
  job: Job,
): Promise<number> {
  await makeRoom(canvasNeed({ width: 1, height: 1 }, weight), job);
  const { estimateRenderMs } = await import("./render-time.ts");
  const claim = { byteCount: 0 };
  const document = await simplify(framed(svg, window, size), openInner, job, claim);
  const milliseconds = estimateRenderMs(document, size, job.maxEstimateMs);
  job.account.unclaim(claim.byteCount);
  return milliseconds;
}

/** With its open sides ending where its marks do. */
export async function measured(svg: Svg, weight: Weight, job: Job): Promise<Svg> {
  if (svg.openSides.length === 0) return svg;
  await makeRoom(canvasNeed({ width: 1, height: 1 }, { ...weight, embedded: 0 }), job);
  const box = (await boxOf(svg, "innerBBox", job)) ?? (await boxOf(svg, "getBBox", job));
  const ends = { width: box ? box.x + box.width : 0, height: box ? box.y + box.height : 0 };
  const sides = svg.openSides.filter((side) => ends[side] >= 1);
  const found = Object.fromEntries(sides.map((side) => [side, Math.min(REACH[side], Math.ceil(ends[side]))]));
  return { ...svg, ...found, exact: { ...svg.exact, ...found } };
}

/** The pixels of the canvas's top left corner, or nothing if the renderer traps. */
async function pixelsOf(svg: Svg, canvas: View, { width, height }: Size, job: Job): Promise<Uint8Array | undefined> {
  const data = await withDrawing(framed(svg, canvas.window, canvas.size), job, (drawing) => {
    const image = drawing.render();
    const { pixels } = image;
    image.free();
    return pixels;
  });
  if (data?.length !== rasterBytes(shapeOf(canvas.size))) return undefined;
  const stride = RGBA * canvas.size.width;
  for (let y = 1; y < height && width < canvas.size.width; y++)
    data.copyWithin(RGBA * width * y, stride * y, stride * y + RGBA * width);
  return data.subarray(0, RGBA * width * height);
}

export async function draw(
  svg: Svg,
  view: View,
  weight: Weight,
  job: Job,
  estimateMs: (canvas: View) => Promise<number>,
): Promise<Rows> {
  const kernels = await job.kernels("raster");
  const [shape, first] = [shapeOf(view.size), firstCanvas(svg, view, weight)];
  job.arena.hold(rasterBytes(shapeOf(first.size)));
  let data = await pixelsOf(svg, first, shape, job);
  // A layer may lie far outside the view, or off the page.
  const extent = data ? undefined : await boxOf(svg, "getBBox", job);
  if (extent) {
    const canvas = canvasFor(view, extent);
    await job.account.claim(rasterBytes(shapeOf(canvas.size)));
    await makeRoom(
      sumNeeds([{ ...canvasNeed(canvas.size, weight), held: 0 }, { cpuMs: await estimateMs(canvas) }]),
      job,
    );
    data = await pixelsOf(svg, canvas, shape, job);
  }
  if (!data) throw corrupt(LABEL, "it cannot be drawn");
  const rows = imageRows({ ...shape, data }, job.arena);
  return {
    ...shape,
    async next() {
      const strip = await rows.next();
      kernels.unpremultiply(strip.address, strip.rows * shape.width, RGBA, 8);
      await job.checkpoint("decode", 1);
      return strip;
    },
  };
}
