// Sorts a file's directories into pages, each with the smaller copies of it that a pyramid has.
import { hasText } from "../../core/bytes.ts";
import { BlockwaveError, corrupt, endsEarly } from "../../errors.ts";
import { Directory, LABEL, TAG, type TiffFile } from "./directory.ts";

const SUBFILE = { reduced: 1, mask: 4 };
/** A colour filter array, and sensor data that has been interpolated. */
const RAW_PHOTOMETRICS = [32803, 34892];
/** Those of Sony, Epson, Samsung, Nikon, Kodak and Pentax. */
const RAW_COMPRESSIONS = [32767, 32769, 32770, 34713, 65000, 65535];
const MAX_COPIES = 32;
/** Pages, their copies and their masks. */
const MAX_DIRECTORIES = 65536;
const PAGE_OBJECT_BYTES = 128;

/** The offsets of directories. */
export interface Page {
  main: number;
  copies: number[];
}

export async function readDirectory(file: TiffFile, offset: number): Promise<Directory> {
  const directory = await Directory.read(file, offset);
  if (!directory) throw endsEarly(LABEL);
  return directory;
}

async function holdsSensorData(directory: Directory | undefined): Promise<boolean> {
  if (!directory) return false;
  const [photometric, compression] = [await directory.number(TAG.photometric), await directory.number(TAG.compression)];
  return (
    directory.has(TAG.dngVersion) || RAW_PHOTOMETRICS.includes(photometric) || RAW_COMPRESSIONS.includes(compression)
  );
}

/** A raw file is a TIFF whose first picture is only a small preview. */
function rawFile(): BlockwaveError {
  const message = "This file is a camera's raw file, which Blockwave does not read. Export it as a JPEG or TIFF first.";
  return new BlockwaveError("unsupported-format", message);
}

export async function readContents(file: TiffFile): Promise<Page[]> {
  const { input, job } = file;
  if (hasText(await input.readAt(8, 3), "CR\x02")) throw rawFile();
  const pages: Page[] = [];
  const seen = new Set<number>();
  let mainWidth = 0;
  for (let offset = file.firstDirectory; offset > 0 && !seen.has(offset);) {
    if (seen.size === MAX_DIRECTORIES)
      throw new BlockwaveError("too-large", `This TIFF has more than ${MAX_DIRECTORIES} pictures. Split it.`);
    seen.add(offset);
    const directory = await (pages.length === 0 ? readDirectory(file, offset) : Directory.read(file, offset));
    if (!directory) {
      job.warn("input-truncated", "This TIFF ends before its last page.", { label: "TIFF" });
      break;
    }
    const children = await directory.numbers(TAG.subDirectories, MAX_COPIES);
    if (await holdsSensorData(directory)) throw rawFile();
    for (const child of pages.length === 0 ? children : [])
      if (await holdsSensorData(await Directory.read(file, child))) throw rawFile();

    const [type, width] = [await directory.number(TAG.subfileType), await directory.number(TAG.width)];
    // Slide scanners do not mark their levels.
    const isCopy = type & SUBFILE.reduced || (directory.has(TAG.tileWidth) && type === 0 && 2 * width <= mainWidth + 1);
    const page = pages.at(-1);
    if (!page || !(isCopy || type & SUBFILE.mask)) {
      await job.account.claim(PAGE_OBJECT_BYTES + 8 * children.length);
      pages.push({ main: offset, copies: children });
      mainWidth = directory.has(TAG.tileWidth) ? width : 0;
    } else if (!(type & SUBFILE.mask) && page.copies.length < MAX_COPIES) page.copies.push(offset);
    offset = directory.next;
  }
  if (pages.length === 0) throw corrupt(LABEL, "it has no picture");
  return pages;
}
