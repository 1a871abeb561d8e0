// The formats whose libraries are too large, or too encumbered, to be in every bundle. Importing an entry switches one on.
import type * as avif from "#outside/avif";
import type * as heic from "#outside/heic";
import type * as svg from "#outside/svg";
import { usual } from "#outside/usual";
import { BlockwaveError } from "../errors.ts";

interface Libraries {
  avif: typeof avif;
  heic: typeof heic;
  svg: typeof svg;
}

const PACKAGES = { avif: undefined, heic: "libheif-js@1.23.7", svg: "@resvg/resvg-wasm@2.6.2" };
/** An entry that a bundler has merged into a program's own file must not be imported by a thread. */
const OWN_FILE = /^file:.*\/(heic|svg)[\w-]*\.js$/;

const libraries: Partial<Libraries> = { ...usual };
const entries = new Map<string, string>();

/** `entry` is the URL of the module that calls this. */
export function switchOn<Name extends keyof Libraries>(name: Name, library: Libraries[Name], entry: string): void {
  libraries[name] = library;
  if (OWN_FILE.test(entry)) entries.set(name, entry);
}

export const isSwitchedOn = (name: string): boolean => !(name in PACKAGES) || name in libraries;

function refuse(name: keyof Libraries): never {
  const advice = PACKAGES[name] ? `Run \`npm install ${PACKAGES[name]}\`, and in code` : "In a Worker,";
  const message = `${name.toUpperCase()} is not switched on. ${advice} import "blockwave/${name}".`;
  throw new BlockwaveError("unsupported-format", message);
}

export const libraryOf = <Name extends keyof Libraries>(name: Name): Libraries[Name] =>
  (libraries[name] ?? refuse(name)) as Libraries[Name];

/** What another thread imports to have the same formats. */
export const entriesForThreads = (): string[] => [...entries.values()];

/** Whether another thread can run the library whose heap has this name. That of an optional format is named after it. */
export const isOnOtherThreads = (heap: string): boolean => !(heap in PACKAGES) || heap in usual || entries.has(heap);
