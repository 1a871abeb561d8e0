// How much an SVG asks of its renderer, from one pass over its tags. A few bytes can ask for a great deal: each `use`
// draws a part again, and each group with an effect gets a canvas of its own.

/** Comments and character data, or a tag with its attributes. Each text matches in one way, so the time is linear. */
const TOKEN = /<!--|<!\[CDATA\[|<(\/?)([\w:.-]+)(?![\w:.-])([^<>"']*(?:(?:"[^<"]*"|'[^<']*')[^<>"']*)*)>/g;
const REFERENCE = /(?:href\s*=\s*["']|url\(\s*["']?)#([^"')\s]+)/g;
const LAYER = /(?<![\w-])(?:opacity|mask|clip-path|filter|mix-blend-mode|class)\s*[=:]/;
const CLIPPING = /(?:^|:)(?:svg|symbol|marker)$/;
const PATH_DATA = /\s(?:d|points)\s*=\s*(?:"[^"]*"|'[^']*')/;
const VERTEX_MARKER = /(?<![\w-])marker(?:-mid)?\s*[:=]\s*["']?\s*url/;
const TEXT_CONTAINER = /(?:^|:)(?:text|tspan|textPath)$/;
const MAX_ORDINARY_CHOICE_COUNT = 1e6;
const CHARACTERS_PER = { glyph: 300, vertex: 8 };
/** Deeper references than this count as a circle, which draws nothing. */
const MAX_DEPTH = 256;

export interface Load {
  /** With every copy. */
  elements: number;
  /** The deepest nesting of elements that get a canvas. */
  layerDepth: number;
  /** The primitives of the longest filter. */
  longestFilter: number;
  /** The characters of path data, with every copy. A letter of text counts as its outline. */
  pathCharacters: number;
  /** How many times a selector is tested against an element. */
  selectorTests: number;
  /** Each span of a `text` shapes all of its characters again: the sum of spans times characters. */
  shapedCharacters: number;
}

interface Part {
  name: string;
  isLayer: boolean;
  pathCharacters: number;
  characterCount: number;
  hasPosition: boolean;
  hasVertexMarkers: boolean;
  children: Part[];
  references: string[];
  load?: Load;
}

const NOTHING: Load = {
  elements: 0,
  layerDepth: 0,
  longestFilter: 0,
  pathCharacters: 0,
  selectorTests: 0,
  shapedCharacters: 0,
};

/**
 * The tests of one element against `selector`, at a nesting of `maxDepth`. The matcher backtracks over every choice of
 * ancestors for the descendant combinators. Ordinary selectors fail at once, so only an extreme number of choices counts.
 */
function countSelectorTests(selector: string, maxDepth: number): number {
  const combinatorCount = selector.match(/[^\s>+~]\s+(?=[^\s>+~])/g)?.length ?? 0;
  let choiceCount = 1;
  for (let index = 0; index < Math.min(combinatorCount, maxDepth / 2); index++)
    choiceCount *= (maxDepth - index) / (index + 1);
  return choiceCount > MAX_ORDINARY_CHOICE_COUNT ? choiceCount : 1;
}

function readParts(text: string): { root: Part; byId: Map<string, Part>; markers: Part[]; selectorTests: number } {
  const root: Part = {
    name: "",
    isLayer: false,
    pathCharacters: 0,
    characterCount: 0,
    hasPosition: false,
    hasVertexMarkers: false,
    children: [],
    references: [],
  };
  const [open, byId] = [[root], new Map<string, Part>()];
  const stylesHaveLayers = text.includes("<style") && /(?:opacity|mask|clip-path|filter)\s*:/.test(text);
  const markers: Part[] = [];
  let [contentStart, styleSheet, elementCount, maxDepth] = [0, "", 0, 0];
  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    const [token, closing, name, attributes] = match;
    const parent = open[open.length - 1];
    if (name) {
      const content = text.slice(contentStart, match.index);
      if (parent.name === "style") styleSheet += content;
      if (TEXT_CONTAINER.test(parent.name)) parent.characterCount += content.trim().length;
      contentStart = TOKEN.lastIndex;
    }
    if (!name) {
      const end = text.indexOf(token === "<!--" ? "-->" : "]]>", TOKEN.lastIndex);
      TOKEN.lastIndex = end < 0 ? text.length : end;
    } else if (closing) open.length = Math.max(1, open.length - 1);
    else {
      const references = Array.from(attributes.matchAll(REFERENCE), ([, id]) => id);
      const isLayer =
        CLIPPING.test(name) || LAYER.test(stylesHaveLayers ? attributes : attributes.replaceAll("class", ""));
      const [pathCharacters, hasVertexMarkers] = [
        PATH_DATA.exec(attributes)?.[0].length ?? 0,
        VERTEX_MARKER.test(attributes),
      ];
      const part = {
        name: name.replace(/^.*:/, ""),
        isLayer,
        pathCharacters,
        characterCount: 0,
        hasPosition: name.endsWith("tspan") && /\s[xy]\s*=/.test(attributes),
        hasVertexMarkers,
        children: [],
        references,
      };
      parent.children.push(part);
      elementCount++;
      maxDepth = Math.max(maxDepth, open.length);
      if (part.name === "marker") markers.push(part);
      byId.set(/\sid\s*=\s*["']([^"']*)/.exec(attributes)?.[1] ?? "", part);
      if (!attributes.endsWith("/")) open.push(part);
    }
  }
  root.hasVertexMarkers = VERTEX_MARKER.test(styleSheet);
  const selectors = styleSheet
    .replace(/\/\*.*?(?:\*\/|$)/gs, "")
    .split(/\{[^}]*\}?|,/)
    .slice(0, -1);
  const testsPerElement = selectors.reduce((sum, selector) => sum + countSelectorTests(selector, maxDepth), 0);
  return { root, byId, markers, selectorTests: testsPerElement * elementCount };
}

/** `part` and its descendants, breadth first. */
function listDescendants(part: Part): Part[] {
  const parts = [part];
  for (const { children } of parts) for (const child of children) parts.push(child);
  return parts;
}

/** A span with a position starts a chunk, which is shaped apart. */
function countShapedCharacters(text: Part): number {
  let [total, spanCount, characterCount] = [0, 0, 0];
  for (const span of listDescendants(text)) {
    if (span.hasPosition) [total, spanCount, characterCount] = [total + spanCount * characterCount, 0, 0];
    spanCount++;
    characterCount += span.characterCount;
  }
  return total + spanCount * characterCount;
}

export function survey(text: string): Load {
  const { root, byId, markers, selectorTests } = readParts(text);
  const largestMarker = { elements: 0, pathCharacters: 0 };
  const loadOf = (part: Part | undefined, depth: number): Load => {
    if (!part || depth > MAX_DEPTH) return NOTHING;
    if (part.load) return part.load;
    part.load = NOTHING;
    const own = Number(part.isLayer);
    const total = {
      ...NOTHING,
      elements: 1,
      pathCharacters: part.pathCharacters + CHARACTERS_PER.glyph * part.characterCount,
      shapedCharacters: part.name === "text" ? countShapedCharacters(part) : 0,
      layerDepth: own,
      longestFilter: part.name === "filter" ? listDescendants(part).length - 1 : 0,
    };
    for (const inner of [...part.children, ...part.references.map((id) => byId.get(id))]) {
      const load = loadOf(inner, depth + 1);
      total.elements += load.elements;
      total.pathCharacters += load.pathCharacters;
      total.shapedCharacters += load.shapedCharacters;
      total.layerDepth = Math.max(total.layerDepth, own + load.layerDepth);
      total.longestFilter = Math.max(total.longestFilter, load.longestFilter);
    }
    // Each vertex gets a copy of its marker, which is taken to be the largest.
    const vertexCount = part.hasVertexMarkers ? total.pathCharacters / CHARACTERS_PER.vertex : 0;
    total.elements += vertexCount * largestMarker.elements;
    total.pathCharacters += vertexCount * largestMarker.pathCharacters;
    part.load = total;
    return total;
  };
  for (const marker of markers) {
    const { elements, pathCharacters } = loadOf(marker, 0);
    largestMarker.elements = Math.max(largestMarker.elements, elements);
    largestMarker.pathCharacters = Math.max(largestMarker.pathCharacters, pathCharacters);
  }
  return { ...loadOf(root, 0), selectorTests };
}

/** `load` with what parsing an SVG image inside it adds. */
export const addEmbeddedLoad = (load: Load, embedded: Load): Load => ({
  ...load,
  elements: load.elements + embedded.elements,
  pathCharacters: load.pathCharacters + embedded.pathCharacters,
  selectorTests: load.selectorTests + embedded.selectorTests,
  shapedCharacters: load.shapedCharacters + embedded.shapedCharacters,
});
