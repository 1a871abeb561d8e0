// Draws an SVG. Browsers do that only on the page's thread, but with the visitor's own fonts.
import { framed, parseSvg, type Svg } from "@lib/codecs/svg/document.js";
import type { Size } from "@lib/core/turn.js";

/** The longer side of a drawing that states no size. */
const DRAWING_SIDE = 1024;
/** How far a drawing with neither a size nor a viewBox is searched for its content, and on how large a canvas. */
const SEARCH = { reach: 16384, side: 1024, rounds: 2 };

const isStated = ({ attributes }: Svg, side: keyof Size): boolean =>
  /^.\s*[\d.][^%]*$/.test(attributes.get(side) ?? "");

async function canvasOf(text: string, { width, height }: Size): Promise<OffscreenCanvasRenderingContext2D> {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(new Blob([text], { type: "image/svg+xml" })) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const context = new OffscreenCanvas(width, height).getContext("2d") as OffscreenCanvasRenderingContext2D;
  context.drawImage(image, 0, 0, width, height);
  return context;
}

/** How far right and down its marks go. Each round looks closer. */
async function extentOf(svg: Svg): Promise<Size> {
  const { side } = SEARCH;
  let extent = { width: SEARCH.reach, height: SEARCH.reach };
  for (let round = 0; round < SEARCH.rounds; round++) {
    const size = { width: side, height: side };
    const context = await canvasOf(framed(svg, { x: 0, y: 0, ...extent }, size), size);
    const { data } = context.getImageData(0, 0, side, side);
    let [right, bottom] = [0, 0];
    for (let pixel = 0; pixel < side * side; pixel++)
      if (data[4 * pixel + 3] > 0)
        [right, bottom] = [Math.max(right, (pixel % side) + 1), Math.floor(pixel / side) + 1];
    // A faint edge may have been missed, which the next round has room to find.
    const margin = round + 1 < SEARCH.rounds ? 2 : 0;
    const reachOf = (count: number, length: number): number => Math.ceil(((count + margin) * length) / side);
    extent = { width: reachOf(right, extent.width), height: reachOf(bottom, extent.height) };
  }
  return extent;
}

async function sizeOf(svg: Svg): Promise<Size> {
  const [hasWidth, hasHeight] = [isStated(svg, "width"), isStated(svg, "height")];
  if (svg.attributes.has("viewBox")) {
    if (hasWidth || hasHeight) return svg;
    const [, , across, down] = (svg.attributes.get("viewBox") as string)
      .slice(1, -1)
      .trim()
      .split(/[\s,]+/)
      .map(Number);
    const scale = DRAWING_SIDE / Math.max(across, down);
    return { width: Math.max(1, Math.round(across * scale)), height: Math.max(1, Math.round(down * scale)) };
  }
  if (hasWidth && hasHeight) return svg;
  // Its units are pixels, so a smaller viewport would cut it off, not shrink it.
  const { width, height } = await extentOf(svg);
  return { width: hasWidth || !width ? svg.width : width, height: hasHeight || !height ? svg.height : height };
}

/** As a PNG. */
export async function draw(file: File): Promise<Blob> {
  const svg = parseSvg(await file.text());
  const size = await sizeOf(svg);
  const attributes = new Map([...svg.attributes, ["width", `"${size.width}"`], ["height", `"${size.height}"`]]);
  const root = [svg.rootName, ...[...attributes].map(([name, value]) => `${name}=${value}`)].join(" ");
  return (await canvasOf(`${svg.prolog}<${root}${svg.rest}`, size)).canvas.convertToBlob();
}
