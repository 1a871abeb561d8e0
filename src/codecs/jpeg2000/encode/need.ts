// What writing takes. The parts of every tile are counted as they lie, since a small tile has far fewer than a bound for
// any position would give it, and its blocks have few samples.
import { footprint } from "../../../backends/wasm/heap.ts";
import type { WriteOptions } from "../../../core/codec.ts";
import { leastShare } from "../../../core/used-range.ts";
import { type Need, timeFor } from "../../../memory/need.ts";
import { metadataBytes } from "../../../metadata/policy.ts";
import type { Shape } from "../../../types.ts";
import { areaOf, type Box, cellsOf, DETAILS, heightOf, resolutionBoxes, shrink, subband } from "../box.ts";
import type { Jpeg2000Options } from "../options.ts";
import { admit, censusOf, largestTileComponent, partitionOf } from "../stream/layout.ts";
import { MANTISSA_BITS, tileBox, tileCounts } from "../stream/parameters.ts";
import { BlockRunner, PIPELINES_AT_ONCE, SAMPLE_BYTES } from "../work.ts";
import { analysisBytes } from "./analysis.ts";
import { callBytes, codedBytesAtMost } from "./band-encoder.ts";
import { PIECE_BYTES } from "./file.ts";
import { FINER, finestStep, keepBytesFor } from "./rate.ts";
import { isCut, type Setup, stepForQuality, styleFor } from "./setup.ts";
import { stagingBytes } from "./staging.ts";
import { PASS_BYTES } from "./truncation.ts";

export type OwnOptions = Jpeg2000Options & { byNominalRange?: boolean; spools?: boolean };
export type Options = WriteOptions<OwnOptions>;

const PACE = { part1: { sample: 150, row: 2000 }, highThroughput: { sample: 20, row: 2000 } };
/** Of a search for a size, in whole encodings. */
const USUAL_ATTEMPTS = 2;
/** The JavaScript memory of a subband, of a row of blocks on the heap, of a block, of its entry in one layer, of a packet and of a tile-part. */
const BYTES = { band: 420, row: 60, block: 160, layer: 64, packet: 48, part: 600 };
/** What a block adds to its coded samples: in a packet's header for each layer, and on the heap. */
const BLOCK_EXTRA_BYTES = { header: 4, record: 16, pass: 8 };
/** Boxes and the main header, metadata aside; a tile-part's header with its entry in TLM; a packet's with its entry in PLT. */
const HEADER_BYTES = { file: 1024, part: 25, packet: 5 };

export const deepestOf = ({ canvas }: Setup): number => Math.max(...canvas.components.map(({ depth }) => depth));

/** Whether the quantiser's step is a share of the range that the samples use. */
export const goesByRange = ({ lossless, targetBytes, byNominalRange }: Options, depth: number): boolean =>
  depth > 8 && !lossless && targetBytes === undefined && !byNominalRange;

interface Parts {
  bands: number;
  /** Of blocks. */
  rows: number;
  blocks: number;
  precincts: number;
  /** The places at which blocks may be cut. */
  cuts: number;
}

/** `cutsFor` bounds those of a block with that many samples. */
function countParts({ canvas, coding }: Setup, cutsFor: (samples: number) => number): Parts {
  const parts = { bands: 0, rows: 0, blocks: 0, precincts: 0, cuts: 0 };
  const countBand = (box: Box, times: number): void => {
    const grid = cellsOf(box, coding.blockWidth);
    parts.bands += times;
    parts.rows += times * heightOf(grid);
    parts.blocks += times * areaOf(grid);
    if (areaOf(grid) > 0) parts.cuts += times * areaOf(grid) * cutsFor(areaOf(box) / areaOf(grid));
  };
  const spacings = new Map<string, { dx: number; dy: number; times: number }>();
  for (const { dx, dy } of canvas.components)
    spacings.set(`${dx} ${dy}`, { dx, dy, times: 1 + (spacings.get(`${dx} ${dy}`)?.times ?? 0) });
  const { across, down } = tileCounts(canvas);
  for (let index = 0; index < across * down; index++) {
    for (const { dx, dy, times } of spacings.values()) {
      const [lowpass, ...finer] = resolutionBoxes(shrink(tileBox(canvas, index), dx, dy), coding.levels);
      countBand(lowpass, times);
      [lowpass, ...finer].forEach((box, resolution) => {
        parts.precincts += times * areaOf(cellsOf(box, partitionOf(coding, resolution).precinctWidth));
      });
      for (const box of finer) for (const orientation of DETAILS) countBand(subband(box, orientation), times);
    }
  }
  return parts;
}

function mostTileParts({ canvas, coding, layers, tileParts }: Setup): number {
  const { across, down } = tileCounts(canvas);
  return across * down * (tileParts ? Math.max(coding.levels + 1, layers, canvas.components.length) : 1);
}

interface Survey extends Parts {
  /** The most bit-planes of any block, and the most that coefficients can have on average. */
  planes: number;
  meanPlanes: number;
  /** The JavaScript memory that describes the parts. */
  indexBytes: number;
}

/** Refuses what no reader here takes. */
export function survey(setup: Setup, options: Options): Survey {
  const { canvas, coding, layers } = setup;
  const { across, down } = tileCounts(canvas);
  const depth = deepestOf(setup);
  const atQuality = stepForQuality(options.quality) * (goesByRange(options, depth) ? leastShare(depth) : 1);
  const step =
    (options.targetBytes === undefined ? atQuality : finestStep(depth)) * (canvas.highThroughput ? 1 : FINER / 2);
  const style = styleFor(setup, step);
  admit(censusOf(canvas, style), across * down);
  const planes =
    1 + Math.max(...style.components.map(({ quantization }) => Math.max(...quantization.steps) >> MANTISSA_BITS));
  // The transforms keep energy, so whatever their peaks, coefficients have on average no more bits than the samples.
  const meanPlanes = coding.reversible ? depth : Math.max(0, -Math.log2(step) - 1);
  // A cut is after a pass, and at least a byte after the last.
  const parts = countParts(setup, (samples) =>
    isCut(setup) ? Math.min(3 * (meanPlanes + 1), 1 + codedBytesAtMost(0, samples, meanPlanes)) : 0,
  );
  const oneRun =
    parts.precincts * layers * BYTES.packet +
    (setup.tileParts ? mostTileParts(setup) * BYTES.part : 0) +
    parts.bands * BYTES.band +
    parts.rows * BYTES.row +
    parts.blocks * (BYTES.block + layers * BYTES.layer);
  const runsKept = options.targetBytes !== undefined && canvas.highThroughput ? 2 : 1;
  return { ...parts, planes, meanPlanes, indexBytes: runsKept * oneRun + parts.cuts * PASS_BYTES };
}

/** An upper bound on what encoding sources of these shapes allocates and holds. With `spools` the coded bytes are on a disk. */
export function encoderNeed(setup: Setup, shapes: Shape[], options: Options, spools = false): Need {
  const { canvas, coding, layers } = setup;
  const { highThroughput } = canvas;
  const { targetBytes, metadata } = options;
  const { bands, rows, blocks, precincts, planes, meanPlanes, indexBytes } = survey(setup, options);
  const { across, down } = tileCounts(canvas);
  const tile = largestTileComponent(canvas, { ...canvas.components[0], dx: 1, dy: 1 });
  const samples = shapes.reduce((sum, { width, height, channels }) => sum + width * height * channels, 0);

  const coded = codedBytesAtMost(0, samples, meanPlanes) + blocks * BLOCK_EXTRA_BYTES.header;
  const records =
    coded + blocks * (BLOCK_EXTRA_BYTES.record + (highThroughput ? 0 : 3 * (meanPlanes + 3) * BLOCK_EXTRA_BYTES.pass));
  const kept =
    targetBytes === undefined
      ? records
      : (highThroughput ? 2 : 1) * Math.min(records, keepBytesFor(targetBytes, blocks, highThroughput));
  const headers =
    HEADER_BYTES.file +
    mostTileParts(setup) * HEADER_BYTES.part +
    (bands + precincts * HEADER_BYTES.packet + blocks * BLOCK_EXTRA_BYTES.header) * layers;
  const file = Math.min(coded, targetBytes ?? coded) + headers + metadataBytes(metadata);

  const bandWidth = coding.levels > 0 ? Math.ceil(tile.width / 2) : tile.width;
  const channels = Math.max(...shapes.map((shape) => shape.channels));
  const callCount = Math.max(PIPELINES_AT_ONCE, 3 * Math.min(PIPELINES_AT_ONCE, across * channels));
  const calls = callCount * callBytes(bandWidth, Math.min(coding.blockHeight, tile.height), planes, coding.blockWidth);
  const onCpu =
    spools && across * down > 1
      ? stagingBytes(shapes[0]) + analysisBytes({ ...shapes[0], ...tile }, tile, 1, coding)
      : Math.max(...shapes.map((shape) => analysisBytes(shape, tile, across, coding)));
  // The GPU needs a copy of a narrow window's pixels, and hands coefficients back to the T.800 coder.
  const perSample = 2 + (highThroughput ? 0 : SAMPLE_BYTES);
  const onGpu = options.onGpu ? 2 * footprint((tile.width * tile.height * channels * perSample) / 2) : 0;
  const attempts = targetBytes === undefined ? 1 : USUAL_ATTEMPTS;
  const runsKept = targetBytes !== undefined && highThroughput ? 2 : 1;
  return {
    heap:
      BlockRunner.bytes +
      (spools ? (isCut(setup) ? records - coded : 0) : kept) +
      runsKept * rows * footprint(1) +
      calls +
      Math.max(onCpu, onGpu),
    held: indexBytes + (spools ? 2 * PIECE_BYTES + metadataBytes(metadata) : file),
    cpuMs:
      attempts *
      shapes.reduce((sum, shape) => sum + timeFor(shape, highThroughput ? PACE.highThroughput : PACE.part1), 0),
    timeAdvice: "Use htj2k, give quality instead of a size, or ask for a smaller result.",
  };
}
