// Writes files. An output appears whole or not at all.
import {
  accessSync,
  type BigIntStats,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  futimesSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { BlockwaveError } from "../errors.ts";
import { fileError } from "../io/file.node.ts";
import { type Content, piecesOf } from "./content.ts";
import { attempted, statOf } from "./files.ts";

const STANDARD_OUTPUT = 1;
const WRITE_PERMISSIONS = 0o222;
const MAX_LINKS = 40;
const SIGNAL_STATUS = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

/** Nanoseconds since 1970 exceed a double's precision, and rounding them could move a whole second into the previous one. */
const toSeconds = (nanoseconds: bigint): number => Number(nanoseconds / 1000n) / 1e6;

/** An input that the output replaces. */
export interface ReplacedInput {
  /** From before it was read. */
  stats: BigIntStats;
  /** Throws if it has been saved again since. */
  requireUnchanged(): void;
}

const SIGNAL_HANDLERS = Object.entries(SIGNAL_STATUS).map(
  ([signal, status]) => [signal, () => process.exit(status)] as const,
);
/** The writes of a batch overlap, and share the handlers. */
let shielded = 0;

/** Runs `work` to its end. A signal that comes meanwhile ends the process only afterwards. */
async function uninterrupted(work: () => void): Promise<void> {
  if (shielded++ === 0) for (const [signal, handler] of SIGNAL_HANDLERS) process.on(signal, handler);
  try {
    work();
  } finally {
    // Two turns, so that the event loop polls for signals in between.
    await new Promise((resolve) => setImmediate(() => setImmediate(resolve)));
    if (--shielded === 0) for (const [signal, handler] of SIGNAL_HANDLERS) process.off(signal, handler);
  }
}

/** A replaced input must keep its owner and its times. Any other file keeps its owner if this user may set that. */
function copyAttributes(file: number, old: Stats, input: ReplacedInput | undefined): void {
  const { uid, gid } = fstatSync(file);
  const hasSameOwner =
    (uid === old.uid && gid === old.gid) || attempted(() => fchownSync(file, old.uid, old.gid) ?? true);
  if (input && !hasSameOwner) throw new Error(`this user cannot give the new file its owner, ${old.uid}:${old.gid}`);
  // The umask has removed bits from the mode. Some file systems have no modes.
  attempted(() => fchmodSync(file, old.mode));
  if (input) futimesSync(file, toSeconds(input.stats.atimeNs), toSeconds(input.stats.mtimeNs));
}

/** Where the symbolic links from `path` lead, whether or not a file is there yet. */
function linkTarget(path: string): string {
  for (let links = 0, target = path; links <= MAX_LINKS; links++) {
    if (!attempted(() => lstatSync(target))?.isSymbolicLink()) return target;
    target = resolve(realpathSync(dirname(target)), readlinkSync(target));
  }
  throw new Error("its links lead round in a circle");
}

function writeContent(file: number, content: Content): void {
  for (const piece of piecesOf(content)) writeFileSync(file, piece);
}

function replaceFile(path: string, bytes: Content, old: Stats | undefined, input?: ReplacedInput): void {
  const target = linkTarget(path);
  mkdirSync(dirname(target), { recursive: true });
  const temporary = join(dirname(target), `.blockwave-${process.pid}-${Date.now()}.tmp`);
  const file = openSync(temporary, "wx", old?.mode);
  try {
    try {
      writeContent(file, bytes);
      if (old) copyAttributes(file, old, input);
      // The old file is about to go, so the new one must be on the disk first.
      if (old) fsyncSync(file);
    } finally {
      closeSync(file);
    }
    input?.requireUnchanged();
    renameSync(temporary, target);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** Renaming would replace a file that may not be written, so that is checked. Root may write any, but the mode still says no. */
export function requireWritable(path: string): void {
  const stats = statOf(path);
  if (!stats?.isFile()) return;
  const mayWrite = attempted(() => accessSync(path, constants.W_OK) ?? true);
  if (!mayWrite || (stats.mode & WRITE_PERMISSIONS) === 0)
    throw new BlockwaveError("io", `${path} is read-only. Write somewhere else, or make it writable.`);
}

async function writeStandardOutput(bytes: Uint8Array): Promise<void> {
  // The stream over a file takes a short write, which is what a full disk gives, for a whole one.
  if (attempted(() => fstatSync(STANDARD_OUTPUT))?.isFile()) writeFileSync(STANDARD_OUTPUT, bytes);
  // A pipe's errors go to the listener in main.ts.
  else await new Promise((done) => process.stdout.write(bytes, done));
}

function writeDevice(path: string, bytes: Content): void {
  const file = openSync(path, "w");
  try {
    writeContent(file, bytes);
  } finally {
    closeSync(file);
  }
}

export async function writeOutput(path: string, bytes: Content, input?: ReplacedInput): Promise<void> {
  const old = statOf(path);
  try {
    // An input that would not change keeps its hard links and its extended attributes.
    if (input && bytes instanceof Uint8Array && old?.size === bytes.length && readFileSync(path).equals(bytes)) return;
    if (path === "-") for (const piece of piecesOf(bytes)) await writeStandardOutput(piece);
    // A device or a pipe cannot be replaced.
    else if (old && !old.isFile()) writeDevice(path, bytes);
    else await uninterrupted(() => replaceFile(path, bytes, old, input));
  } catch (cause) {
    if (cause instanceof BlockwaveError) throw cause;
    throw fileError("written", path === "-" ? "Standard output" : path, cause);
  }
}
