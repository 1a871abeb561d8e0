// Holds options to a table of fields.
import * as v from "valibot";
import { requireAttached } from "../core/bytes.ts";
import { type BlockwaveError, createConflictError, invalidOption } from "../errors.ts";
import type { OutputFormat } from "../types.ts";
import type { Fields, Values } from "./fields.ts";

const MAX_SHOWN = 60;
const MAX_TYPOS = 2;
/** Values of `format` that say how to choose one. */
export const FORMAT_RULES = ["source", "auto"] as const;
export const RATE_OPTIONS = ["quality", "targetBytes", "bpp", "targetScore"];

/** The format that options name, if they do. */
export function namedFormat({ format }: { format?: unknown }): OutputFormat | undefined {
  return FORMAT_RULES.some((rule) => rule === format) ? undefined : (format as OutputFormat | undefined);
}

/** A value as a message shows it: short, quoted and on one line. */
export function show(value: unknown): string {
  const isPlain = typeof value === "string" || Array.isArray(value) || value?.constructor === Object;
  let text = typeof value === "object" && value !== null ? "an object" : String(value);
  try {
    if (isPlain) text = JSON.stringify(value);
  } catch {
    // Cyclic, so "an object" stands.
  }
  return text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}...` : text;
}

function editDistance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j++)
      row.push(Math.min(row[j] + 1, above[j + 1] + 1, above[j] + (a[i] === b[j] ? 0 : 1)));
    above = row;
  }
  return above[b.length];
}

export function unknownOption(name: string, known: string[]): BlockwaveError {
  const typed = name.slice(0, MAX_SHOWN).toLowerCase();
  const [nearest] = known
    .map((option) => ({ option, typos: editDistance(typed, option.toLowerCase()) }))
    .sort((a, b) => a.typos - b.typos);
  const advice =
    nearest?.typos <= MAX_TYPOS ? `Did you mean ${nearest.option}?` : `The options are ${known.join(", ")}.`;
  return invalidOption(`There is no option ${show(name)} here. ${advice}`);
}

function checkCombination(table: Fields, options: Record<string, unknown>): void {
  const rates = RATE_OPTIONS.filter((name) => name in options);
  if (rates.length > 1) throw createConflictError(rates[0], rates[1]);
  if (options.lossless && rates.length > 0) throw createConflictError("lossless", rates[0]);
  if ("targetScore" in options && "colors" in options) throw createConflictError("targetScore", "colors");
  const format = namedFormat(options);
  for (const [name, value] of Object.entries(options)) {
    const { formats } = table[name];
    if (format && formats && value !== false && !formats.includes(format)) {
      throw invalidOption(`${name} applies to ${formats.join(", ")}, not to ${format}. Leave it out or change format.`);
    }
  }
}

/** Returns a copy without undefined values, or throws `invalid-option`. */
export function checkOptions<Table extends Fields>(table: Table, options: unknown = {}): Values<Table> {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw invalidOption(`The options must be an object, not ${show(options)}.`);
  }
  const checked: Record<string, unknown> = {};
  for (const [given, value] of Object.entries(options)) {
    if (value === undefined) continue;
    const name = Object.hasOwn(table, given) ? given : Object.keys(table).find((one) => table[one].alias === given);
    if (!name) throw unknownOption(given, Object.keys(table));
    if (name in checked) throw invalidOption(`${name} is given twice. Give it once.`);
    const { schema, expected } = table[name];
    if (!v.is(schema, value)) throw invalidOption(`${name} must be ${expected}, not ${show(value)}.`);
    if (ArrayBuffer.isView(value)) requireAttached(value, name);
    checked[name] = value;
  }
  checkCombination(table, checked);
  return checked as Values<Table>;
}
