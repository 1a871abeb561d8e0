// How a codestream is laid out, for `probe`.
import type { Input } from "../../../io/input.ts";
import type { Structure } from "../../../types.ts";
import { MAX_HEADER_PARTS } from "../limits.ts";
import { partitionOf } from "../stream/layout.ts";
import { LARGEST_PRECINCTS, MARKER, ORDER, tileCounts } from "../stream/parameters.ts";
import type { MainHeader } from "./segments.ts";
import { markerAt, SOT_BYTES } from "./tile-part.ts";

/** `input` is at the first tile-part, which stands for them all. */
export async function structureOf({ canvas, style, header }: MainHeader, input: Input): Promise<Structure> {
  const sot = await input.read(SOT_BYTES);
  let hasPlt = false;
  for (let count = 0; count < MAX_HEADER_PARTS && !hasPlt; count++) {
    const head = await input.read(4);
    if (head.length < 4 || markerAt(head) === MARKER.SOD) break;
    hasPlt = markerAt(head) === MARKER.PLT;
    if (!hasPlt) await input.skip(Math.max(0, markerAt(head, 2) - 2));
  }
  const { coding } = style.components[0];
  const { across, down } = tileCounts(canvas);
  const precincts = coding.precincts.map((_, resolution) => {
    const { precinctWidth, precinctHeight } = partitionOf(coding, resolution);
    return { width: precinctWidth, height: precinctHeight };
  });
  return {
    wavelet: coding.reversible ? "5-3" : "9-7",
    progression: style.progressions.map(({ order }) => Object.keys(ORDER)[order]).join(", "),
    layers: style.layers,
    codeBlock: { width: coding.blockWidth, height: coding.blockHeight },
    ...(coding.precincts.some((sides) => sides !== LARGEST_PRECINCTS) && { precincts: precincts.reverse() }),
    tiles: across * down,
    ...(sot[SOT_BYTES - 1] > 0 && { tileParts: sot[SOT_BYTES - 1] }),
    index: [...(header.hasPartList ? (["TLM"] as const) : []), ...(hasPlt ? (["PLT"] as const) : [])],
  };
}
