// Writes each option's meaning, range and default into the type declarations, where editors show them.
import { readFileSync } from "node:fs";
import { write } from "./files.js";

const DECLARATIONS = "dist/options/schema.d.ts";
const TABLE = /^export declare const (\w+): \{\n[\s\S]*?^\};/gm;
const PROPERTY = /^ {4}(\w+): /gm;

function commentOf({ help, expected, formats, default: fallback }) {
  const lines = [`${help} Takes ${expected}.`];
  if (formats) lines.push(`Applies to ${formats.join(", ")}.`);
  if (fallback !== undefined) lines.push(`@default ${fallback}`);
  return ["/**", ...lines.map((line) => ` * ${line.replaceAll("*/", "*\\/")}`), " */", ""].join("\n    ");
}

export async function documentOptions() {
  const tables = await import("../../dist/options/schema.js");
  const documented = readFileSync(DECLARATIONS, "utf8").replace(TABLE, (table, name) =>
    table.replace(PROPERTY, (_, option) => `    ${commentOf(tables[name][option])}${option}: `),
  );
  write(DECLARATIONS, documented);
}
