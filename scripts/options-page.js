// Prints docs/options.md from the option tables: node scripts/options-page.js > docs/options.md

import { FORMATS, formatsWhere, OUTPUT_FORMATS } from "../dist/codecs/index.js";
import { COMMON } from "../dist/options/groups/common.js";
import { DECODE, READ } from "../dist/options/groups/decode.js";
import { THUMBNAIL } from "../dist/options/groups/thumbnail.js";
import { WRITE_OPTIONS } from "../dist/options/schema.js";

const SECTIONS = {
  "Every call": COMMON,
  "Every call that reads a file": READ,
  "`decode`": DECODE,
  "`thumbnail`": THUMBNAIL,
  "`encode` and `thumbnail`": WRITE_OPTIONS,
};
for (const { options } of OUTPUT_FORMATS.map((format) => FORMATS[format])) {
  const names = formatsWhere((codec) => codec.options === options).map((format) => `\`${format}\``);
  if (Object.keys(options).length > 0)
    SECTIONS[`Format${names.length > 1 ? "s" : ""} ${names.join(" and ")}`] = options;
}

console.log(`# Options

An option has one name everywhere: \`blockSize\` in code, \`--block-size\` on the command line and \`block-size\` in a URL.
In text a list is joined by hyphens, as in \`directions=0-0-3-4\`. Give at most one of \`quality\`, \`targetBytes\`, \`bpp\` and
\`lossless\`. An unknown option, or one of another format, is \`invalid-option\`.

\`scripts/options-page.js\` writes this page from the tables that check the options.`);
for (const [title, table] of Object.entries(SECTIONS)) {
  console.log(`\n## ${title}\n\n| Option | Meaning | Takes | Default |\n| --- | --- | --- | --- |`);
  for (const [name, { alias, help, expected, default: fallback = "" }] of Object.entries(table)) {
    console.log(`| \`${name}\`${alias ? `, \`${alias}\`` : ""} | ${help} | ${expected} | ${fallback} |`);
  }
}
