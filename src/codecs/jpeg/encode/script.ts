// Chooses the scans of a progressive file.

import type { Coefficients } from "./coefficients.ts";
import type { McuGrid } from "./grid.ts";
import { codedBits, codesOf, optimalDefinitions, SYMBOLS } from "./huffman.ts";
import { type ScanPlan, SEQUENTIAL } from "./markers.ts";

export const DC_SCAN: ScanPlan = { ...SEQUENTIAL, last: 0 };
/** The markers and fixed fields of a DHT and an SOS segment. */
const SCAN_OVERHEAD_BYTES = 15;
/** Where a component's first scans may end, and how many low bits may be left to refinement scans. */
const SPLITS = { luma: [2, 5, 9, 20], chroma: [2, 5], wide: [1, 2, 3, 5, 7, 9, 12, 14, 20, 27] };
const MAX_SHIFT = 3;
/** Unless it is wide, the search counts symbols on a sample of rows with about this many blocks. */
const SAMPLE_BLOCKS = 40000;

const band = (component: number, first: number, last: number, shift: number): ScanPlan => ({
  component,
  first,
  last,
  shift,
  refines: false,
});
const refinement = (component: number, shift: number): ScanPlan => ({
  component,
  first: 1,
  last: 63,
  shift,
  refines: true,
});

/** Coarse to fine, so that the picture sharpens evenly as it loads. */
function inViewingOrder(scans: ScanPlan[]): ScanPlan[] {
  const rank = ({ refines, shift, first }: ScanPlan): number => (refines ? 100 - shift : first);
  return scans.toSorted((a, b) => rank(a) - rank(b));
}

/** A script that suits most photos. */
export function usualScript(channels: number): ScanPlan[] {
  const chroma = channels === 1 ? [] : [band(1, 1, 63, 0), band(2, 1, 63, 0)];
  return inViewingOrder([DC_SCAN, band(0, 1, 5, 1), band(0, 6, 63, 1), refinement(0, 0), ...chroma]);
}

/** libjpeg's usual script, but with all of DC at once. */
export function spectralScript(channels: number): ScanPlan[] {
  const fine = (component: number): ScanPlan[] => [
    ...[band(component, 1, 5, 2), band(component, 6, 63, 2)],
    ...[refinement(component, 1), refinement(component, 0)],
  ];
  const coarse = (component: number): ScanPlan[] => [band(component, 1, 63, 1), refinement(component, 0)];
  const scans = Array.from({ length: channels }, (_, component) =>
    (channels === 3 && component > 0 ? coarse : fine)(component),
  );
  return inViewingOrder([DC_SCAN, ...scans.flat()]);
}

interface Choice {
  scans: ScanPlan[];
  bytes: number;
}

const joined = (a: Choice, b: Choice): Choice => ({ scans: [...a.scans, ...b.scans], bytes: a.bytes + b.bytes });
const smaller = (a: Choice, b: Choice): Choice => (b.bytes < a.bytes ? b : a);

/** A scan's size, less the correction bits of a refinement, which the counts do not show. */
function scanBytes(counts: Uint32Array, share: number): number {
  const definitions = optimalDefinitions(counts);
  let bits = codedBits(counts, codesOf(definitions));
  for (const table of [1, 3])
    for (let width = 1; width < 15; width++) bits += width * counts[table * SYMBOLS + (width << 4)];
  return definitions.reduce(
    (sum, definition) => sum + (definition ? definition.length + 1 : 0),
    bits / 8 / share + SCAN_OVERHEAD_BYTES,
  );
}

/** The coefficients that a scan makes non-zero. */
function nonZeros(counts: Uint32Array): number {
  let sum = 0;
  for (let index = 0; index < counts.length; index++) if (index & 15) sum += counts[index];
  return sum;
}

/** The smallest script found. With `maySequential`, that may be one sequential scan, as it often is for small pictures. */
export async function searchScript(
  coefficients: Pick<Coefficients, "count"> & { grid: Pick<McuGrid, "across" | "down" | "blocksPerMcu" | "channels"> },
  maySequential: boolean,
  isWide: boolean,
): Promise<ScanPlan[]> {
  const { across, down, blocksPerMcu, channels } = coefficients.grid;
  const rowStep = isWide ? 1 : Math.ceil((across * down * blocksPerMcu) / SAMPLE_BLOCKS);
  const measure = async (...scans: ScanPlan[]): Promise<(Choice & { nonZeros: number })[]> =>
    (await coefficients.count(scans, rowStep)).map((counts, index) => ({
      scans: [scans[index]],
      bytes: scanBytes(counts, 1 / rowStep),
      nonZeros: nonZeros(counts) * rowStep,
    }));

  async function searchComponent(component: number, whole: Choice): Promise<Choice> {
    // Leave low bits to refinement for as long as that pays, then look for the best place to split the rest.
    let head = whole;
    let tail: Choice = { scans: [], bytes: 0 };
    let shift = 0;
    for (; shift < MAX_SHIFT; shift++) {
      const [coarser, refined] = await measure(band(component, 1, 63, shift + 1), refinement(component, shift));
      refined.bytes += coarser.nonZeros / 8;
      if (coarser.bytes + refined.bytes >= head.bytes) break;
      [head, tail] = [coarser, joined(refined, tail)];
    }
    const splits = SPLITS[isWide ? "wide" : component === 0 ? "luma" : "chroma"];
    const halves = await measure(
      ...splits.flatMap((split) => [band(component, 1, split, shift), band(component, split + 1, 63, shift)]),
    );
    for (let at = 0; at < halves.length; at += 2) head = smaller(head, joined(halves[at], halves[at + 1]));
    return joined(head, tail);
  }

  const wholes = Array.from({ length: channels }, (_, component) => band(component, 1, 63, 0));
  const [dc, ...others] = await measure(DC_SCAN, ...wholes, ...(maySequential ? [SEQUENTIAL] : []));
  let best: Choice = dc;
  for (let component = 0; component < channels; component++)
    best = joined(best, await searchComponent(component, others[component]));
  return inViewingOrder((maySequential ? smaller(best, others[channels]) : best).scans);
}
