// Estimates resvg's rendering time from its simplified document, in which styles, `use`, markers and text are already
// resolved to paths. bench/suites/svg.js compares the estimate with the time taken, for each term of this model.

import { parseXml, type XmlElement } from "@rgrove/parse-xml";
import type { Size } from "../../core/turn.ts";
import { corrupt, messageOf } from "../../errors.ts";
import { getChildElements } from "../../metadata/strip/xml.ts";
import { LABEL } from "./document.ts";
import {
  type Bounds,
  EMPTY_BOUNDS,
  expandBounds,
  getArea,
  getHeight,
  getScales,
  getWidth,
  IDENTITY,
  intersectBounds,
  type Matrix,
  measurePath,
  multiplyMatrices,
  type PathMetrics,
  parseNumbers,
  transformRect,
  uniteBounds,
} from "./path-metrics.ts";

/** Nanoseconds, on one core of a current desktop. */
const NS = {
  element: 3000,
  segment: 400,
  rowCrossing: 60,
  /** Added to each row crossing for each edge on that row: the scan converter's linked list outgrows the caches. */
  rowCrossingPerEdge: 0.03,
  /** The list is sorted, so two edges that cross are swapped. */
  edgeSwap: 25,
  hairlinePixel: 200,
  opaquePixel: 2,
  blendedPixel: 20,
  gradientPixel: 50,
  gradientStopPixel: 4,
  imagePixel: 350,
  /** A raster image is decoded again for each use. */
  decodedPixel: 25,
  layerPixel: 60,
  maskPixel: 60,
};
/** Nanoseconds a pixel of the filter region. A `tap` is one pixel of a kernel, and turbulence has one for each octave. */
const FILTER_NS: Record<string, { pixel: number; tap?: number } | undefined> = {
  feMorphology: { pixel: 100, tap: 5 },
  feConvolveMatrix: { pixel: 100, tap: 15 },
  feTurbulence: { pixel: 100, tap: 200 },
  feGaussianBlur: { pixel: 400 },
  feDropShadow: { pixel: 400 },
  feDiffuseLighting: { pixel: 400 },
  feSpecularLighting: { pixel: 400 },
  feComponentTransfer: { pixel: 300 },
};
const DEFAULT_FILTER_NS = { pixel: 100, tap: 0 };
/** resvg clips a layer to this many canvases beyond each side of its parent. */
const LAYER_MARGIN = 2;
/** A stroke's outline has two sides, and a join at each vertex. */
const OUTLINE_SEGMENTS_PER_SEGMENT = 5;
const MAX_DASH_COUNT = 1e6;
const MAX_ESTIMATE_MS = 600_000;

export interface SimplifiedDocument {
  text: string;
  /** By their `data:` URLs. */
  images: Map<string, SimplifiedDocument | { pixelCount: number } | undefined>;
}

/** resvg escapes only the quotes in an attribute's value, which may hold any character of an `id`. */
function parseSimplified(text: string): XmlElement {
  const escaped = text.replace(/"[^"]*"/g, (value) =>
    value.replace(/<|&(?!quot;)/g, (character) => encodeURIComponent(character)),
  );
  try {
    return parseXml(escaped).root as XmlElement;
  } catch (error) {
    throw corrupt(LABEL, `its simplified form cannot be parsed (${messageOf(error).split("\n")[0]})`);
  }
}

interface Context {
  matrix: Matrix;
  /** The part of the current canvas that can be drawn on, in pixels. */
  clip: Bounds;
}

class RenderTimeEstimator {
  totalNs = 0;
  private readonly root: XmlElement;
  private readonly definitions = new Map<string, XmlElement[]>();
  /** What `feImage` can draw. resvg does not write which one it refers to. */
  private readonly filterImages: XmlElement[] = [];

  constructor(
    private readonly document: SimplifiedDocument,
    private readonly layerClip: Bounds,
    private readonly maxNs: number,
  ) {
    this.root = parseSimplified(document.text);
    for (const definition of getChildElements(this.root).flatMap((child) =>
      child.name === "defs" ? getChildElements(child) : [],
    )) {
      this.definitions.getOrInsert(definition.attributes.id, []).push(definition);
      if (["g", "path", "image"].includes(definition.name)) this.filterImages.push(definition);
    }
  }

  /** Adds the whole document, with its view box fitted to `viewport` as `preserveAspectRatio` says. */
  addDocument(viewport: Bounds, clip: Bounds, preserveAspectRatio = ""): void {
    const [x = 0, y = 0, width = 1, height = 1] = parseNumbers(this.root.attributes.viewBox);
    const scales = [getWidth(viewport) / width, getHeight(viewport) / height];
    const [scaleX, scaleY] = preserveAspectRatio.includes("slice") ? scales.fill(Math.max(...scales)) : scales;
    this.addChildren(this.root, {
      matrix: [scaleX, 0, 0, scaleY, viewport.left - x * scaleX, viewport.top - y * scaleY],
      clip,
    });
  }

  private findDefinitions(references = ""): XmlElement[] {
    return [...references.matchAll(/url\(#([^)]*)\)/g)].flatMap(([, id]) => this.definitions.get(id) ?? []);
  }

  private addChildren(parent: XmlElement, context: Context): Bounds {
    return getChildElements(parent).reduce(
      (bounds, child) => uniteBounds(bounds, this.addElement(child, context)),
      EMPTY_BOUNDS,
    );
  }

  /** Returns the bounds of what `element` draws. References can multiply the work, so it stops once past `maxNs`. */
  private addElement(element: XmlElement, { matrix: parentMatrix, clip }: Context): Bounds {
    this.totalNs += NS.element;
    if (element.name === "defs" || this.totalNs > this.maxNs) return EMPTY_BOUNDS;
    const { transform } = element.attributes;
    const matrix = transform ? multiplyMatrices(parentMatrix, parseNumbers(transform) as Matrix) : parentMatrix;
    if (element.name === "path") return this.addPath(element, { matrix, clip });
    return element.name === "image"
      ? this.addImage(element, this.getRect(element, matrix), clip)
      : this.addGroup(element, { matrix, clip });
  }

  private addGroup(group: XmlElement, { matrix, clip }: Context): Bounds {
    const { opacity, style, filter, mask, "clip-path": clipPath } = group.attributes;
    if (!(opacity || style || filter || mask || clipPath)) return this.addChildren(group, { matrix, clip });
    const context = { matrix, clip: this.layerClip };
    const contentBounds = this.addChildren(group, context);
    let bounds = contentBounds;
    for (const definition of this.findDefinitions(filter))
      bounds = uniteBounds(bounds, this.addFilter(definition, contentBounds, context));
    const layer = intersectBounds(expandBounds(bounds, 2), this.layerClip);
    this.totalNs += getArea(layer) * NS.layerPixel;
    for (const definition of this.findDefinitions(`${mask} ${clipPath}`))
      this.addMask(definition, contentBounds, { matrix, clip: layer });
    return bounds;
  }

  /** The transform from the unit square to `bounds`, if `units` is "objectBoundingBox". */
  private getUnitMatrix(units: string | undefined, bounds: Bounds, matrix: Matrix): Matrix {
    if (units !== "objectBoundingBox") return matrix;
    return getArea(bounds) > 0
      ? [getWidth(bounds), 0, 0, getHeight(bounds), bounds.left, bounds.top]
      : [0, 0, 0, 0, 0, 0];
  }

  /** A mask or a clip path. */
  private addMask(definition: XmlElement, contentBounds: Bounds, { matrix, clip }: Context): void {
    const { maskContentUnits, clipPathUnits, mask, "clip-path": clipPath } = definition.attributes;
    this.totalNs += NS.element + getArea(clip) * NS.maskPixel;
    if (this.totalNs > this.maxNs) return;
    this.addChildren(definition, {
      matrix: this.getUnitMatrix(maskContentUnits ?? clipPathUnits, contentBounds, matrix),
      clip,
    });
    for (const inner of this.findDefinitions(`${mask} ${clipPath}`))
      this.addMask(inner, contentBounds, { matrix, clip });
  }

  /** Returns the filter region. */
  private addFilter(filter: XmlElement, contentBounds: Bounds, { matrix, clip }: Context): Bounds {
    const { filterUnits = "objectBoundingBox", primitiveUnits } = filter.attributes;
    const region = intersectBounds(this.getRect(filter, this.getUnitMatrix(filterUnits, contentBounds, matrix)), clip);
    const [scaleX, scaleY] = getScales(this.getUnitMatrix(primitiveUnits, contentBounds, matrix));
    for (const primitive of getChildElements(filter)) {
      const { radius, order, numOctaves = 0 } = primitive.attributes;
      const [[radiusX = 0, radiusY = 0], [orderX = 0, orderY = 0]] = [parseNumbers(radius), parseNumbers(order)];
      const kernelWidth = Math.min(2 * Math.ceil(radiusX * scaleX), getWidth(region));
      const kernelHeight = Math.min(2 * Math.ceil(radiusY * scaleY), getHeight(region));
      const tapCount = kernelWidth * kernelHeight + orderX * orderY + Number(numOctaves);
      const { pixel, tap = 0 } = FILTER_NS[primitive.name] ?? DEFAULT_FILTER_NS;
      const inputCount = primitive.name === "feMerge" ? getChildElements(primitive).length : 1;
      this.totalNs += NS.element + getArea(region) * (pixel * inputCount + tap * tapCount);
      if (primitive.attributes["xlink:href"]?.startsWith("data:")) this.addImage(primitive, region, region);
      // Emptying the list first ends a filter image's reference to its own filter.
      const images = primitive.name === "feImage" ? this.filterImages.splice(0) : [];
      for (const image of images) this.addElement(image, { matrix, clip });
      this.filterImages.push(...images);
    }
    return region;
  }

  private getRect({ attributes }: XmlElement, matrix: Matrix): Bounds {
    const [x, y, width, height] = ["x", "y", "width", "height"].map((name) => Number(attributes[name] ?? 0));
    return transformRect(x, y, width, height, matrix);
  }

  private addImage({ attributes }: XmlElement, bounds: Bounds, clip: Bounds): Bounds {
    const image = this.document.images.get(attributes["xlink:href"]) ?? { pixelCount: 0 };
    if ("pixelCount" in image) {
      this.totalNs += getArea(intersectBounds(bounds, clip)) * NS.imagePixel + image.pixelCount * NS.decodedPixel;
      return bounds;
    }
    const embedded = new RenderTimeEstimator(image, this.layerClip, this.maxNs - this.totalNs);
    embedded.addDocument(bounds, clip, attributes.preserveAspectRatio);
    // It is drawn on a copy of the whole canvas.
    this.totalNs += embedded.totalNs + getArea(clip) * NS.layerPixel;
    return bounds;
  }

  private addPath({ attributes }: XmlElement, context: Context): Bounds {
    const { matrix, clip } = context;
    const { d: pathData = "", fill, stroke } = attributes;
    const path = measurePath(pathData, matrix, clip);
    this.totalNs += path.segmentCount * NS.segment;
    if (fill !== "none") {
      const visibleBounds = intersectBounds(path.bounds, clip);
      this.addEdges(path.rowCrossingCount, path.columnCrossingCount, visibleBounds);
      this.addPaint(fill, attributes["fill-opacity"], getArea(visibleBounds), path.bounds, context);
    }
    return stroke === "none" ? path.bounds : this.addStroke(attributes, path, context);
  }

  private addStroke(attributes: XmlElement["attributes"], path: PathMetrics, context: Context): Bounds {
    const scale = Math.max(...getScales(context.matrix));
    const width = Number(attributes["stroke-width"] ?? 1) * scale;
    const bounds = expandBounds(path.bounds, width / 2);
    const visibleBounds = intersectBounds(bounds, context.clip);
    const dashes = parseNumbers(attributes["stroke-dasharray"]);
    const period = dashes.reduce((sum, length) => sum + length, 0) * scale;
    const dashCount = period > 0 ? Math.min(MAX_DASH_COUNT, (path.length / period) * (dashes.length / 2)) : 0;
    const segmentCount = OUTLINE_SEGMENTS_PER_SEGMENT * (path.segmentCount + dashCount);
    this.totalNs += segmentCount * NS.segment;
    if (width <= 1) this.totalNs += path.visibleLength * NS.hairlinePixel;
    else {
      // Each join, and each end of a dash, crosses up to the stroke's width in rows.
      const capRowCount = (path.segmentCount + 2 * dashCount) * Math.min(width, getHeight(visibleBounds));
      this.addEdges(2 * path.rowCrossingCount + capRowCount, 2 * path.columnCrossingCount, visibleBounds);
    }
    const area = Math.min(getArea(visibleBounds), (path.visibleLength + width * path.segmentCount) * (width + 1));
    this.addPaint(attributes.stroke, attributes["stroke-opacity"], area, path.bounds, context);
    return bounds;
  }

  private addEdges(rowCrossingCount: number, columnCrossingCount: number, bounds: Bounds): void {
    const edgesPerRow = rowCrossingCount / Math.max(1, getHeight(bounds));
    const swapCount = (edgesPerRow * columnCrossingCount) / Math.max(1, getWidth(bounds));
    this.totalNs += rowCrossingCount * (NS.rowCrossing + edgesPerRow * NS.rowCrossingPerEdge) + swapCount * NS.edgeSwap;
  }

  private addPaint(
    paint: string,
    opacity: string | undefined,
    area: number,
    objectBounds: Bounds,
    { matrix }: Context,
  ): void {
    this.totalNs += area * (opacity ? NS.blendedPixel : NS.opaquePixel);
    for (const server of paint.startsWith("url") ? this.findDefinitions(paint) : []) {
      if (server.name !== "pattern") {
        this.totalNs += area * (NS.gradientPixel + getChildElements(server).length * NS.gradientStopPixel);
        continue;
      }
      // The tile is drawn anew for each shape, whole, at the shape's scale.
      const { patternUnits = "objectBoundingBox", patternContentUnits, patternTransform, viewBox } = server.attributes;
      const patternMatrix = patternTransform ? (parseNumbers(patternTransform) as Matrix) : IDENTITY;
      const toScale = (units: string | undefined): Matrix => {
        const [scaleX, scaleY] = getScales(
          multiplyMatrices(this.getUnitMatrix(units, objectBounds, matrix), patternMatrix),
        );
        return [scaleX, 0, 0, scaleY, 0, 0];
      };
      const tileRect = this.getRect(server, toScale(patternUnits));
      const tile = { left: 0, top: 0, right: getWidth(tileRect), bottom: getHeight(tileRect) };
      const [x, y, width, height] = parseNumbers(viewBox);
      const viewScale = Math.max(tile.right / width, tile.bottom / height);
      const contentMatrix: Matrix = viewBox
        ? [viewScale, 0, 0, viewScale, -x * viewScale, -y * viewScale]
        : toScale(patternContentUnits);
      this.totalNs += area * NS.imagePixel + getArea(tile) * NS.opaquePixel;
      this.addChildren(server, { matrix: contentMatrix, clip: tile });
    }
  }
}

/** The milliseconds to draw `document` on a canvas of `size`. Past `maxMs`, the result is only a lower bound. */
export function estimateRenderMs(document: SimplifiedDocument, { width, height }: Size, maxMs: number): number {
  const canvas = { left: 0, top: 0, right: width, bottom: height };
  const layerClip = {
    left: -LAYER_MARGIN * width,
    top: -LAYER_MARGIN * height,
    right: (1 + LAYER_MARGIN) * width,
    bottom: (1 + LAYER_MARGIN) * height,
  };
  const estimator = new RenderTimeEstimator(document, layerClip, Math.min(maxMs, MAX_ESTIMATE_MS) * 1e6);
  estimator.addDocument(canvas, canvas);
  // Coordinates that overflow give NaN, which must not pass for a short time.
  return Number.isNaN(estimator.totalNs) ? Number.POSITIVE_INFINITY : estimator.totalNs / 1e6;
}
