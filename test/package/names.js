// Every name that a user's program can depend on, one a line.
import { COMMANDS } from "../../dist/cli/commands.js";
import { FORMATS } from "../../dist/codecs/index.js";
import { blockwave } from "../../dist/edge/index.js";
import { HTTP_STATUS } from "../../dist/errors.js";

function describeOption(name, { alias, control, default: fallback }) {
  const values =
    control.choices?.join("|") ?? (control.kind === "number" ? `${control.min}..${control.max}` : control.kind);
  return `${name}${alias ? `/${alias}` : ""} ${values}${typeof fallback === "number" || typeof fallback === "boolean" ? ` = ${fallback}` : ""}`;
}

export async function publicNames() {
  const names = [];
  for (const entry of ["blockwave", "blockwave/hono", "blockwave/transforms", "blockwave/node"]) {
    names.push(
      ...Object.keys(await import(entry))
        .sort()
        .map((name) => `export ${entry} ${name}`),
    );
  }
  // The commands take the options of the library's calls, and so do the routes.
  for (const [command, { operands, options }] of Object.entries(COMMANDS)) {
    // Optional operands may be added, since no older call has them.
    names.push(`command ${command} ${operands.replace(/ ?\[\w+\.\.\.\]$/, "")}`.trim());
    names.push(
      ...Object.entries(await options([]))
        .map((option) => `option ${command} ${describeOption(...option)}`)
        .sort(),
    );
  }
  names.push(...blockwave().routes.map(({ path }) => `route ${path}`));
  names.push(...Object.entries(HTTP_STATUS).map(([code, status]) => `error ${code} ${status}`));
  names.push(
    ...Object.entries(FORMATS).map(
      ([format, { mime, extensions, bareExtensions = [] }]) =>
        `format ${format} ${mime} ${[...extensions, ...bareExtensions]}`,
    ),
  );
  return names;
}
