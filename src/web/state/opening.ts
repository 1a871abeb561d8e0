// The ways that files come in. Each adds to those that are open.
import { signal } from "@preact/signals";
import { add, notice, type Opened, pending } from "./work.ts";

export const SAMPLE = "samples/photo.jpg";

/** `path` has the folders that it was dropped in, and `key` is its path for a command or an /image/ URL. */
type Found = { file: File; path?: string; key?: string };

export const isDragging = signal(false);

let lastId = 0;
/** Files are added in the order that they were asked for, however long each takes to load. */
let lastArrival: Promise<unknown> = Promise.resolve();

async function sourceOf({ file, path = file.name, key = path }: Found): Promise<Opened> {
  const isDrawing = file.type === "image/svg+xml" || /\.svg$/i.test(file.name);
  // One that cannot be drawn goes on as it is, to be reported like any bad file.
  const drawing = isDrawing ? import("./svg.ts").then(({ draw }) => draw(file)) : undefined;
  return { id: ++lastId, file, path, key, drawn: await drawing?.catch(() => undefined) };
}

/** `failure` is shown if there are none. */
function openLoaded(loading: Found[] | Promise<Found[]>, failure = ""): void {
  const [end, before] = [pending(), lastArrival];
  lastArrival = Promise.resolve(loading)
    .catch(() => [])
    .then(async (found) => {
      const opened = await Promise.all(found.map(sourceOf));
      await before;
      notice.value = opened.length > 0 ? "" : failure;
      add(opened);
    })
    .finally(end);
}

export function open(files: File[]): void {
  if (files.length > 0) openLoaded(files.map((file) => ({ file, path: file.webkitRelativePath || file.name })));
}

/** It holds nothing up, and is left out if the visitor has opened a picture meanwhile. */
export async function openSample(): Promise<void> {
  const before = lastId;
  const blob = await fetch(`/${SAMPLE}`)
    .then((response) => (response.ok ? response.blob() : undefined))
    .catch(() => undefined);
  const failure = "The sample could not be loaded. Check the connection, or open a picture of your own.";
  if (lastId === before) openLoaded(blob ? [{ file: new File([blob], "photo.jpg"), key: SAMPLE }] : [], failure);
}

/** A folder's files at any depth, in order of name, except hidden ones. */
async function filesIn(entry: FileSystemEntry): Promise<Found[]> {
  const path = entry.fullPath.replace(/^\//, "");
  if (entry.isFile)
    return [{ path, file: await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends)) }];
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const children: FileSystemEntry[] = [];
  for (let count = -1; count < children.length;) {
    count = children.length;
    children.push(...(await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends))));
  }
  const found: Found[][] = [];
  for (const child of children.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true })))
    if (!child.name.startsWith(".")) found.push(await filesIn(child));
  return found.flat();
}

function openDropped({ items }: DataTransfer): void {
  const found = [...items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesIn(entry) : file ? [{ file }] : [];
  });
  const loading = Promise.all(found).then((files) => files.flat());
  openLoaded(loading, "That folder is empty, or could not be read. Choose its pictures instead.");
}

export function listenForFiles(): void {
  const carriesFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes("Files") ?? false;
  addEventListener("dragover", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    isDragging.value = true;
  });
  addEventListener("dragleave", (event) => {
    if (!event.relatedTarget) isDragging.value = false;
  });
  addEventListener("drop", (event) => {
    isDragging.value = false;
    if (!carriesFiles(event)) return;
    event.preventDefault();
    openDropped(event.dataTransfer as DataTransfer);
  });
  addEventListener("paste", (event) => open([...(event.clipboardData?.files ?? [])]));
}
