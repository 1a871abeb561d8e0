// Reads TIFF and BigTIFF by ranges. A stream is gathered first, since a directory may lie anywhere.
import type { DecodedRows, Open, OpenInner, Reader, ReadRequest } from "../../core/codec.ts";
import { extendedTo, extendingBytes, isScaledCopy, sizeAt, within } from "../../core/edges.ts";
import { ignoreDamage } from "../../errors.ts";
import { sumNeeds } from "../../memory/need.ts";
import type { Rect } from "../../types.ts";
import { type Page, readContents, readDirectory } from "./contents.ts";
import { openTiff, type TiffFile } from "./directory.ts";
import * as expanders from "./expand.ts";
import { jpeg } from "./expand-jpeg.ts";
import { zstd } from "./expand-zstd.ts";
import { type Layout, readLayout } from "./layout.ts";
import { readMetadata } from "./metadata.ts";
import { RegionDecoder, readIndex, type SegmentIndex } from "./rows.ts";

async function layoutAt(file: TiffFile, offset: number): Promise<Layout> {
  const directory = await readDirectory(file, offset);
  await file.job.account.claim(directory.heldBytes);
  return readLayout(directory);
}

/** By scale: the page itself, and each copy that is the same picture, smaller by a power of two. */
async function levelsOf(file: TiffFile, page: Page): Promise<Map<number, Layout>> {
  const main = await layoutAt(file, page.main);
  const levels = new Map([[1, main]]);
  for (const offset of page.copies) {
    const copy = await layoutAt(file, offset).catch(ignoreDamage);
    if (copy?.shape.channels !== main.shape.channels || copy.shape.depth !== main.shape.depth) continue;
    const scale = 2 ** Math.round(Math.log2(copy.shape.width / main.shape.width));
    if (scale < 1 && isScaledCopy(copy.shape, main.shape, scale)) levels.set(scale, copy);
  }
  return levels;
}

async function openPage(file: TiffFile, pages: Page[], number: number, openInner: OpenInner): Promise<Reader> {
  const { job, input } = file;
  const levels = await input.indexing(() => levelsOf(file, pages[number]));
  const main = levels.get(1) as Layout;
  const metadata = await input.indexing(() => readMetadata(main.directory));
  const indexes = new Map<number, SegmentIndex>();

  function decoderFor({ scale, region, raw }: ReadRequest): { decoder: RegionDecoder; wanted: Rect } {
    const layout = levels.get(scale) as Layout;
    const wanted = region ?? { x: 0, y: 0, ...sizeAt(main.shape, scale) };
    const expander = { ...expanders, zstd, jpeg: jpeg(openInner) }[layout.compression];
    return {
      decoder: new RegionDecoder(layout, expander, within(layout.shape, wanted), { icc: metadata.icc, raw }),
      wanted,
    };
  }

  async function rows(request: ReadRequest): Promise<DecodedRows> {
    const { decoder, wanted } = decoderFor(request);
    const leftOut = main.samples - main.colorSamples - (main.alpha ? 1 : 0);
    if (leftOut > 0)
      job.warn(
        "channels-dropped",
        `This TIFF has ${leftOut} more channels than pixels can hold, which were left out.`,
        { channelCount: leftOut },
      );
    if (main.bits > main.depth)
      job.warn("depth-reduced", `This TIFF's samples have ${main.bits} bits, of which ${main.depth} were kept.`, {
        sourceDepth: main.bits,
        outputDepth: main.depth,
      });
    const decoded = await decoder.rows(indexes.get(request.scale) as SegmentIndex, request.partial, job);
    return { ...extendedTo(decoded, { width: wanted.width, height: wanted.height }, job), origin: wanted };
  }

  const details = {
    ...(main.isSigned && { signed: true as const }),
    ...(main.isTiled && { tile: main.segment }),
    ...(levels.size > 1 && { levels: -Math.log2(Math.min(...levels.keys())) }),
  };
  const isConverted = /cmyk|lab/i.test(main.photometric);
  return {
    // A profile of inks or CIELab is used up on the way to RGB.
    header: {
      ...main.shape,
      format: "tiff",
      frames: pages.length,
      metadata: isConverted ? { ...metadata, icc: undefined } : metadata,
      details,
    },
    altersSamples: isConverted,
    isRanged: input.ranges !== undefined,
    nativeScale: (wanted) => Math.min(1, ...[...levels.keys()].filter((scale) => scale >= wanted)),
    async prepare({ scale }) {
      indexes.set(scale, await input.indexing(() => readIndex(levels.get(scale) as Layout)));
    },
    need(request) {
      const { decoder, wanted } = decoderFor(request);
      if (request.scale === 1 && !request.region) input.requireWhole();
      else if (input.ranges) decoder.requireLimits(indexes.get(request.scale), job);
      const edges = request.scale < 1 ? extendingBytes({ ...main.shape, ...wanted }) : 0;
      return sumNeeds([decoder.need(indexes.get(request.scale)), { heap: edges }]);
    },
    rows,
    page: (index) => openPage(file, pages, index, openInner),
  };
}

export const open: Open = async (input, job, { openInner }) => {
  if (!input.canSeek) await input.gather();
  const file = await input.indexing(() => openTiff(input, job));
  return openPage(file, await input.indexing(() => readContents(file)), 0, openInner);
};
