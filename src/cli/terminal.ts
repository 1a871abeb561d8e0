// Results go to standard output; progress, warnings and errors to standard error.
import type { ErrorCode } from "../errors.ts";
import type { Progress } from "../types.ts";
import type { Call } from "./call.ts";

export const EXIT = { failed: 1, wrongCall: 2 };
/** A pipe gets whole lines, so it gets fewer. */
const PROGRESS_INTERVAL_MS = process.stderr.isTTY ? 100 : 1000;
const BAR_WIDTH = 24;
const CLEAR_LINE = "\r\x1b[K";

export interface Failure {
  code: ErrorCode;
  message: string;
}

let hasBar = false;

/** File names and files may hold control characters, which must not reach a terminal. */
const printable = (text: string): string =>
  text.replace(/\p{Cc}/gu, (character) =>
    JSON.stringify(character)
      .slice(1, -1)
      .replace(/\p{Cc}/u, "?"),
  );

function clearBar(): void {
  if (hasBar) process.stderr.write(CLEAR_LINE);
  hasBar = false;
}
process.on("exit", clearBar);

export function printNote(text: string): void {
  clearBar();
  process.stderr.write(`${printable(text)}\n`);
}

export function printWarnings(subject: string, warnings: string[]): void {
  for (const warning of warnings) printNote(`blockwave: warning: ${subject}: ${warning}`);
}

/** Deno throws where Node emits an error, which main.ts answers. */
function printLine(stream: NodeJS.WriteStream, text: string): void {
  try {
    stream.write(`${text}\n`);
  } catch (error) {
    stream.emit("error", error);
  }
}

export const statusOf = ({ code }: Failure): number => (code === "invalid-option" ? EXIT.wrongCall : EXIT.failed);

export function printFailure({ code, message }: Failure, asJson: boolean, subject?: string): void {
  printNote(`blockwave: ${code}: ${subject ? `${subject}: ` : ""}${message}`);
  if (asJson) printLine(process.stdout, JSON.stringify({ error: { code, message } }));
}

/** Prints `value` under --json, and otherwise `lines`. Where the picture is on standard output, they go to standard error. */
export function printResult({ json, output }: Call, value: unknown, lines: string[]): void {
  clearBar();
  const text = json ? [JSON.stringify(value)] : lines.map(printable);
  if (text.length > 0) printLine(output === "-" ? process.stderr : process.stdout, text.join("\n"));
}

/** Rows of cells as aligned lines. */
export function aligned(rows: unknown[][]): string[] {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => String(row[column]).length)));
  return rows.map((row) =>
    row
      .map((cell, column) => String(cell).padEnd(widths[column]))
      .join("  ")
      .trimEnd(),
  );
}

/** Shows nothing of a job that ends quickly, unless `isEager`. */
export function progressFor({ quiet }: Call, isEager = false): (progress: Progress) => void {
  let shownAt = isEager ? -Infinity : Date.now();
  return ({ stage, fraction }) => {
    if (quiet || Date.now() - shownAt < PROGRESS_INTERVAL_MS) return;
    shownAt = Date.now();
    const text = `${stage} ${Math.floor(100 * fraction)}%`;
    if (!process.stderr.isTTY) return printNote(text);
    process.stderr.write(`${CLEAR_LINE}[${"#".repeat(Math.round(BAR_WIDTH * fraction)).padEnd(BAR_WIDTH)}] ${text}`);
    hasBar = true;
  };
}
