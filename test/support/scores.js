// The golden pairs of SSIMULACRA 2, which Netpbm and libjpeg-turbo make from the corpus.
import { readShared, run, sharedPath } from "./files.js";

/** The rows of a table of golden/ssimulacra2, as objects of strings. */
export function goldenRows(name) {
  const text = new TextDecoder().decode(readShared(`golden/ssimulacra2/${name}.tsv`));
  const [columns, ...lines] = text
    .trim()
    .split("\n")
    .map((line) => line.split("\t"));
  return lines.map((cells) => Object.fromEntries(columns.map((column, at) => [column, cells[at]])));
}

/** The two files of a row of `scores`. */
export function pairOf(row) {
  const cwd = sharedPath("corpus");
  const original = run("sh", ["-c", row.original], { cwd });
  // Some commands ignore their input, which must still be taken.
  return [original, run("sh", ["-c", `(${row.distorted}); cat >/dev/null`], { input: original, cwd })];
}
