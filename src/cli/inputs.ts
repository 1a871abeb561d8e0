// Expands the operands of a batch: files, folders and globs.
import { readdir } from "node:fs";
import { basename, extname, join, relative, resolve, sep } from "node:path";
import { FORMATS } from "../codecs/index.ts";
import { BlockwaveError, messageOf } from "../errors.ts";
import { statOf } from "./files.ts";
import { printNote } from "./terminal.ts";

export interface InputFile {
  path: string;
  /** Its place under an output folder, without an extension. A folder's tree is kept. */
  stem: string;
}

const EXTENSIONS = [
  ..."pbm jfif jif jpe apng dib jpc jpf jpx ptif btf tf8".split(" "),
  ...Object.values(FORMATS).flatMap(({ extensions, bareExtensions = [] }) => [...extensions, ...bareExtensions]),
];
/** Pictures that a search names as left out, unless a codec takes them. */
const OTHER_PICTURES = [
  "avifs jxl svgz mpo jps jpm jls jxr wdp hdp ico cur icns",
  "psd psb xcf exr hdr pfm tga pcx qoi dds ktx ktx2 dcm fits eps ai pdf emf wmf svs ndpi sid ecw",
  "dng raw cr2 cr3 crw nef nrw arw sr2 raf orf rw2 pef srw x3f 3fr iiq",
].flatMap((line) => line.split(" "));
const GLOB_CHARACTERS = /[*?[{]/;
/** Plain in a shell's globs, and common in names such as "photo (1).jpg", but special to tinyglobby. */
const PLAIN_CHARACTERS = /(?<!\\)[()|]|^!/g;

const stemOf = (path: string): string => path.slice(0, path.length - extname(path).length);

const hasExtension = (path: string, extensions: string[]): boolean =>
  extensions.includes(extname(path).slice(1).toLowerCase());

export const isPictureName = (path: string): boolean => !/[\\/]$/.test(path) && hasExtension(path, EXTENSIONS);

/** Whether the operand may stand for any number of files. */
export function isCollection(operand: string): boolean {
  return statOf(operand)?.isDirectory() ?? GLOB_CHARACTERS.test(operand);
}

/** The search passes over a folder that it cannot read and a link that leads nowhere, and would say nothing. */
function readdirOrWarn(...[path, options, done]: Parameters<typeof readdir>): void {
  readdir(path, options, (error, entries) => {
    if (error && error.code !== "ENOENT" && error.code !== "ENOTDIR")
      printNote(`blockwave: warning: A folder is left out: ${messageOf(error)}.`);
    for (const entry of error ? [] : entries) {
      const link = join(`${path}`, `${entry.name}`);
      if (entry.isSymbolicLink() && isPictureName(link) && !statOf(link))
        printNote(`blockwave: warning: ${relative(".", link)} is left out: it is a link to nothing.`);
    }
    done(error, entries);
  });
}

const isWithin = (path: string, folder: string): boolean => resolve(path).startsWith(join(resolve(folder), sep));

/** The folder to search, and the glob within it, which is empty for a plain folder. */
export function splitGlob(operand: string, platform = process.platform): { folder: string; pattern: string } {
  // On Windows a backslash separates, and elsewhere it escapes.
  const parts = operand.split(platform === "win32" ? /[\\/]/ : "/");
  const startsPattern = (part: string, index: number): boolean =>
    GLOB_CHARACTERS.test(part) && !statOf(parts.slice(0, index + 1).join("/"));
  const split = parts.some(startsPattern) ? parts.findIndex(startsPattern) : parts.length;
  const folder = split === 0 ? "." : `${parts.slice(0, split).join("/")}/`;
  return { folder, pattern: parts.slice(split).join("/").replace(PLAIN_CHARACTERS, "\\$&") };
}

async function expand(operand: string, outputFolder: string | undefined): Promise<InputFile[]> {
  if (!isCollection(operand)) return [{ path: operand, stem: operand === "-" ? "stdin" : stemOf(basename(operand)) }];
  const { glob } = await import("tinyglobby");
  const { folder, pattern } = splitGlob(operand);
  // Results of an earlier run, in a folder within this one, are not inputs.
  const isOutput = (path: string): boolean =>
    outputFolder !== undefined && isWithin(outputFolder, folder) && isWithin(path, outputFolder);
  const names = await glob(pattern || "**/*", {
    cwd: folder,
    caseSensitiveMatch: process.platform !== "win32",
    expandDirectories: false,
    fs: { readdir: readdirOrWarn as typeof readdir },
  });
  const found = names
    .sort()
    .map((name) => ({ path: join(folder, name), stem: stemOf(name) }))
    .filter(({ path }) => !isOutput(path));
  const files = found.filter(({ path }) => pattern || isPictureName(path));
  for (const { path } of pattern ? [] : found) {
    if (hasExtension(path, OTHER_PICTURES) && !isPictureName(path))
      printNote(`blockwave: warning: ${path} is left out: Blockwave does not read ${extname(path)} files.`);
  }
  if (files.length === 0) throw new BlockwaveError("not-found", `There are no pictures in ${operand}. Check the path.`);
  return files;
}

export async function listInputs(operands: string[], outputFolder?: string): Promise<InputFile[]> {
  const files = (await Promise.all(operands.map((operand) => expand(operand, outputFolder)))).flat();
  const seen = new Set<string>();
  return files.filter(({ path }) => !seen.has(resolve(path)) && seen.add(resolve(path)));
}
