// The current settings as a command line and as a URL.
import { kebab } from "@lib/options/text.js";
import { type Call, FIELDS } from "../recipe.ts";
import { outputPath } from "./names.ts";
import type { Opened } from "./work.ts";

type Entries = [name: string, text: string][];

/** These describe this device, not the server's. */
const LOCAL = ["backend", "threads"];

/** With more, the command takes the whole folder. */
const MOST_INPUTS = 12;

/** One word of a POSIX shell. */
const quoted = (text: string): string => (/^[\w./+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
const path = (name: string): string => quoted(name.startsWith("-") ? `./${name}` : name);

function flagOf([name, text]: Entries[number]): string {
  if (FIELDS[name].control.kind !== "flag") return `--${kebab(name)} ${quoted(text)}`;
  return `--${text === "false" ? "no-" : ""}${kebab(name)}`;
}

/** The call's options as text: as they were typed, or as the app has settled them for this file. */
function entriesOf({ options }: Call, typed: Entries): Entries {
  const texts = new Map(typed);
  return Object.entries(options)
    .filter(([name]) => name !== "codebook")
    .map(([name, value]) => [name, typeof value === "object" ? (texts.get(name) as string) : String(value)]);
}

/** To run in the folder that the files came from. `extension` is that of the one result, once it is known. */
export function commandFor(
  sources: Opened[],
  call: Call,
  typed: Entries,
  { extension, codebook }: { extension?: string; codebook?: string },
): string {
  const roots = [
    ...new Set(
      sources.map((source) =>
        sources.length > 1 ? source.key.replace(source.path, () => source.path.split("/")[0]) : source.key,
      ),
    ),
  ];
  const inputs = roots.length > MOST_INPUTS ? ["."] : roots;
  const output = sources.length === 1 && extension ? outputPath(sources[0].file.name, extension) : "";
  const flags = [...entriesOf(call, typed).map(flagOf), ...(codebook ? [`--codebook ${path(codebook)}`] : [])];
  return ["npx blockwave", call.command, ...inputs.map(path), "-o", path(`out/${output}`), ...flags].join(" ");
}

export function urlFor(key: string, call: Call, typed: Entries): string {
  const options = entriesOf(call, typed)
    .filter(([name]) => !LOCAL.includes(name))
    .map(([name, text]) => `${kebab(name)}=${encodeURIComponent(text)}`);
  return `${location.origin}/image/${options.join(",")}/${key.split("/").map(encodeURIComponent).join("/")}`;
}
