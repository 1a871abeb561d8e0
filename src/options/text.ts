// Options as text: `block-size` for `blockSize`, on the command line and in URLs.
import { invalidOption } from "../errors.ts";
import { unknownOption } from "./check.ts";
import type { Field, Fields } from "./fields.ts";

export const kebab = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** The fields that text can give. */
export function textFields(table: Fields): [name: string, field: Field][] {
  return Object.entries(table).filter(([, { control }]) => control.kind !== "code" && control.kind !== "file");
}

/** The values of named texts, still to be checked. */
export function fromText(table: Fields, entries: Iterable<[string, string]>): Record<string, unknown> {
  const fields = textFields(table);
  const options: Record<string, unknown> = {};
  for (const [given, text] of entries) {
    const found = fields.find(([name, { alias }]) => given === kebab(name) || given === alias);
    if (!found)
      throw unknownOption(
        given,
        fields.map(([name]) => kebab(name)),
      );
    const [name, field] = found;
    if (name in options) throw invalidOption(`${kebab(name)} is given twice. Give it once.`);
    options[name] = field.fromText(text);
  }
  return options;
}

/** A field's help, with what it takes and its default. */
export function describe({ help, expected, control, formats, default: fallback }: Field): string {
  const notes = [
    control.kind === "flag" || control.kind === "file" ? "" : expected,
    formats && `for ${formats.join(", ")}`,
    fallback === undefined ? "" : `default ${fallback}`,
  ];
  return [help, ...(notes.some(Boolean) ? [`(${notes.filter(Boolean).join("; ")})`] : [])].join(" ");
}
