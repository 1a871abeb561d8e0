// Flags from an option table, and a checked call from the flags.
import { type Command, Option } from "commander";
import { DEFAULT_LIMITS } from "../core/job.ts";
import { invalidOption } from "../errors.ts";
import { checkOptions, show } from "../options/check.ts";
import { type Fields, numberFromText } from "../options/fields.ts";
import { describe, kebab } from "../options/text.ts";
import type { Call } from "./call.ts";
import type { Definition } from "./commands.ts";
import { isLocal, readWhole } from "./files.ts";

const URL_SCHEME = /^[a-z][a-z\d+.-]+:\//i;
const FLAG_VALUE = /^--([a-z-]+)=(true|false)$/;

/** Lets `--container=false` stand for `--no-container`, as in URLs. */
export function withPlainFlags(args: string[]): string[] {
  return args.map((arg) =>
    arg.replace(FLAG_VALUE, (_, name, value) => (value === "true" ? `--${name}` : `--no-${name}`)),
  );
}

export function addFlags(command: Command, { output }: Definition, table: Fields): void {
  if (output) {
    command.requiredOption("-o, --output <path>", `Where to write: ${output}.`);
    command.option(
      "--overwrite",
      "Allow an output to replace an input, or a batch to replace files beside its inputs.",
    );
  }
  for (const [name, field] of Object.entries(table)) {
    const { kind } = field.control;
    const flag = `--${kebab(name)}`;
    const short = field.alias ? `-${field.alias}, ` : "";
    if (field.alias === "h") command.helpOption("--help");
    if (kind === "flag") {
      command.addOption(new Option(flag, describe(field)).hideHelp(field.default === true));
      command.addOption(new Option(`--no-${kebab(name)}`, `Do not: ${field.help}`).hideHelp(field.default !== true));
    } else if (kind !== "code")
      command.option(`${short}${flag} <${kind === "file" ? "file" : "value"}>`, describe(field));
  }
  for (const [name, limit] of "limits" in table ? Object.entries(DEFAULT_LIMITS) : []) {
    command.option(`--limits.${kebab(name)} <number>`, `Refuse a job above this. (default ${limit})`);
  }
  command.option("--json", "Print one JSON value.").option("--quiet", "Print no progress and no summary.");
}

export async function readCall(command: Command, table: Fields): Promise<Call> {
  const { output, overwrite = false, json = false, quiet = false, ...given } = command.opts();
  if (output === "") throw invalidOption("The output's path is empty. Give a path, or - for standard output.");
  // As a path, s3://bucket/key would create a directory named "s3:".
  const url = [output, given.cache].find((path) => URL_SCHEME.test(path ?? ""));
  if (url) throw invalidOption(`${show(url)} is a URL, and only local paths can be written. Give a local path.`);
  if (command.args.filter((operand) => operand === "-").length > 1)
    throw invalidOption("Standard input holds one picture, but - is given more than once. Put the others in files.");
  const options: Record<string, unknown> = {};
  const namedFiles: string[] = [];
  for (const [name, value] of Object.entries(given)) {
    if (name.startsWith("limits."))
      options.limits = { ...(options.limits as object), [name.slice("limits.".length)]: numberFromText(value) };
    else if (table[name].control.kind === "file") {
      options[name] = readWhole(value);
      namedFiles.push(value);
    } else options[name] = typeof value === "string" ? table[name].fromText(value) : value;
  }
  // The limit is for bytes that others send.
  if ("limits" in table && command.args.every(isLocal))
    options.limits = { inputBytes: Number.POSITIVE_INFINITY, ...(options.limits as object) };
  return {
    name: command.name(),
    operands: command.args,
    options: checkOptions(table, options),
    namedFiles,
    output: output === "/dev/stdout" ? "-" : (output ?? ""),
    overwrite,
    json,
    quiet,
  };
}
