// Names for results that every system allows, and that lead nowhere outside the folder that a zip is unpacked in.

/** Most disks allow 255 bytes. This leaves room for a number and an extension. */
const MOST_BYTES = 230;
// biome-ignore lint/suspicious/noControlCharactersInRegex: Windows refuses them.
const REFUSED = /[<>:"/\\|?*\x00-\x1f]/g;
const DEVICES = /^(con|prn|aux|nul|(com|lpt)[\d¹²³])\s*(\.|$)/i;

const [encoder, decoder, room] = [new TextEncoder(), new TextDecoder(), new Uint8Array(MOST_BYTES)];

function allowed(name: string): string {
  const { written } = encoder.encodeInto(name.normalize("NFC").replace(REFUSED, "_"), room);
  const short = decoder.decode(room.subarray(0, written)).replace(/[. ]+$/, "");
  return DEVICES.test(short) ? `_${short}` : short;
}

/** `path` with another extension, or with none given, its own. */
export function outputPath(path: string, extension?: string, copy = 1): string {
  const folders = path.split("/");
  const [, stem, own = ""] = /^(.*?)(?:\.([^.]*))?$/s.exec(folders.pop() as string) as string[];
  const name = [(allowed(stem) || "picture") + (copy > 1 ? `-${copy}` : ""), allowed(extension ?? own)];
  return [...folders.map((folder) => allowed(folder) || "_"), name.filter(Boolean).join(".")].join("/");
}

/** Distinct even on a disk that ignores case. */
export function outputPaths(files: { path: string; extension?: string }[]): string[] {
  const taken = new Set<string>();
  const copies = new Map<string, number>();
  return files.map(({ path, extension }) => {
    let name = outputPath(path, extension);
    const first = name.toLowerCase();
    let copy = copies.get(first) ?? 1;
    while (taken.has(name.toLowerCase())) name = outputPath(path, extension, ++copy);
    copies.set(first, copy);
    taken.add(name.toLowerCase());
    return name;
  });
}
