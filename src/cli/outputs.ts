// What an output's name says of its format, and the guard that keeps outputs off inputs.

import { dirname, extname, resolve } from "node:path";
import { CODECS, FORMATS, OUTPUT_FORMATS, PNM_TYPES } from "../codecs/index.ts";
import { invalidOption } from "../errors.ts";
import { namedFormat } from "../options/check.ts";
import type { Encoded, Format, OutputFormat } from "../types.ts";
import type { Call } from "./call.ts";
import { contentOf, type Result, sourceOf } from "./content.ts";
import { getRealPath, identityOf, isFolder, openSource } from "./files.ts";
import { addKeepOptions, InputSnapshot, mustKeepMetadata, restoreInputMetadata } from "./in-place.ts";
import { printResult, printWarnings } from "./terminal.ts";
import { framesIn } from "./video.ts";
import { requireWritable, writeOutput } from "./write-file.ts";

export const extensionIn = (path: string): string => extname(path).slice(1).toLowerCase();
export const extensionsOf = (format: Format): string[] => [
  ...FORMATS[format].extensions,
  ...(FORMATS[format].bareExtensions ?? []),
];

/** For a format that the source decided. A name that says another would mislead, unless the source's did so already. */
function requireFittingName(path: string, input: string, { format }: Encoded): void {
  const extension = extensionIn(path);
  const isOfOther =
    CODECS.some(({ name }) => extensionsOf(name).includes(extension)) && !extensionsOf(format).includes(extension);
  if (isOfOther && extension !== extensionIn(input))
    throw invalidOption(
      `The result is a ${FORMATS[format].label}, so it cannot be ${path}. Give a folder, or another extension.`,
    );
}

/** `options` with what the extension of `path` adds. --format wins over it. */
export function optionsForName(path: string, options: Call["options"]): Call["options"] {
  const extension = extensionIn(path);
  const named = OUTPUT_FORMATS.filter((format) => extensionsOf(format).includes(extension));
  if (!options.format && named.length > 1)
    throw invalidOption(`.${extension} may hold ${named.join(", ")}. Choose one with --format.`);
  if (!options.format && extension && named.length === 0)
    throw invalidOption(`Blockwave does not write .${extension} files. Use another extension or --format.`);
  const format = (options.format ?? named[0]) as OutputFormat | undefined;
  const isBare =
    format && FORMATS[format].bareExtensions && named.some((one) => FORMATS[one].bareExtensions?.includes(extension));
  const isTyped = format === "pnm" && Object.values(PNM_TYPES).includes(extension);
  return { ...(isBare && { container: false }), ...(isTyped && { pnmType: extension }), ...options, format };
}

export class OutputGuard {
  private readonly inputs = new Map<string | undefined, string>();
  /** Each output's input, by its full path and, once it is written, by its identity. */
  private readonly written = new Map<string | undefined, string>();
  private readonly inputDirectories = new Set<string | undefined>();

  constructor(
    inputs: string[],
    private readonly mayOverwrite: boolean,
  ) {
    for (const path of inputs) this.inputs.set(identityOf(path), path);
    this.inputs.delete(undefined);
    const paths = inputs.filter((path) => path !== "-");
    // An input that is a symbolic link is in two directories.
    for (const directory of new Set([...paths, ...paths.map((path) => getRealPath(path) ?? path)].map(dirname)))
      this.inputDirectories.add(getRealPath(directory));
  }

  /** Throws unless the result of `owners` may go to `path`. Even --overwrite lets it replace only its own inputs. */
  claim(path: string, ...owners: string[]): void {
    if (isFolder(path)) throw invalidOption(`${path} names a folder, and a file is needed. Give the file's name.`);
    const identity = identityOf(path);
    const rival = this.written.get(resolve(path)) ?? (identity && this.written.get(identity));
    if (rival)
      throw invalidOption(`${path} is the result of ${rival} already. Give the two different names or folders.`);
    if (this.inputs.has(identity) && !(this.mayOverwrite && owners.some((owner) => identityOf(owner) === identity))) {
      throw invalidOption(
        `${path} is an input. Write somewhere else${this.mayOverwrite ? "" : ", or pass --overwrite"}.`,
      );
    }
    requireWritable(path);
    this.written.set(resolve(path), owners[0]);
  }

  /** Throws if `result` is a still that would replace an animated input, whose frames would be lost for good. */
  async requireFrames(path: string, result: Result): Promise<void> {
    if (!this.inputs.has(identityOf(path))) return;
    const frames = await framesIn(openSource(path));
    if (frames === 1 || (await framesIn(sourceOf(contentOf(result)))) > 1) return;
    throw invalidOption(`${path} has ${frames} frames, and would be replaced by a still. Write somewhere else.`);
  }

  /** Claims and writes one of many results. Links, or a disk that ignores case, may give its file other names. */
  async write(path: string, result: Result, input: InputSnapshot): Promise<void> {
    const replacedInput = input.matchOutput(path);
    if (this.mayOverwrite) replacedInput?.requireUnchanged();
    this.claim(path, input.path);
    // The name was derived, so nobody chose to replace what has it, and beside an input that is likely another original.
    if (!this.mayOverwrite && identityOf(path) && this.inputDirectories.has(getRealPath(dirname(path))))
      throw invalidOption(
        `${path} exists, in a directory that holds an input. Write somewhere else, or pass --overwrite.`,
      );
    await this.requireFrames(path, result);
    await writeOutput(path, contentOf(result), replacedInput);
    this.written.set(identityOf(path), input.path);
  }
}

export function savingOf(sourceBytes: number, bytes: number): string {
  return `${sourceBytes} to ${bytes} bytes, saving ${sourceBytes - bytes} (${(100 - (100 * bytes) / sourceBytes).toFixed(1)}%)`;
}

export function summaryOf(input: string, output: string, result: Result): { record: object; line: string } {
  const [{ bytes: _, spool: __, ...facts }, bytes] = [result, contentOf(result)];
  printWarnings(input, facts.warnings);
  const outcome = facts.sourceBytes
    ? savingOf(facts.sourceBytes, bytes.length)
    : `${bytes.length} bytes, ${facts.backend}`;
  const line = `${output}: ${facts.width} x ${facts.height} ${facts.format}, ${outcome}`;
  return { record: { input, output, ...facts, bytes: bytes.length }, line };
}

/** For a command with one result. `make` gets the call's options with the output's format. */
export async function writeSingle(
  call: Call,
  inputs: string[],
  make: (options: Call["options"]) => Promise<Result>,
): Promise<void> {
  const isNamed = call.name !== "optimize" && namedFormat(call.options) === call.options.format;
  const options = isNamed ? optionsForName(call.output, call.options) : call.options;
  const guard = call.output === "-" ? undefined : new OutputGuard([...inputs, ...call.namedFiles], call.overwrite);
  guard?.claim(call.output, ...inputs);
  const snapshots = inputs.map((path) => new InputSnapshot(path));
  const replacedInput = snapshots.map((input) => input.matchOutput(call.output)).find(Boolean);
  const keepsMetadata = mustKeepMetadata(call, snapshots, call.output);
  let result = await make(keepsMetadata ? addKeepOptions(call, options) : options);
  replacedInput?.requireUnchanged();
  if (!isNamed) requireFittingName(call.output, inputs[0], result);
  await guard?.requireFrames(call.output, result);
  if (keepsMetadata) result = await restoreInputMetadata(call, call.output, result);
  await writeOutput(call.output, contentOf(result), replacedInput);
  const { record, line } = summaryOf(inputs[0], call.output, result);
  printResult(call, record, call.quiet || call.output === "-" ? [] : [line]);
}
