// Files with SECRET in each place where their format can hold an author or a location.
import { crc32, deflateSync } from "node:zlib";
import sharp from "sharp";
import { encode } from "../../dist/index.js";
import { synthetic } from "../support/pictures.js";
import { exiftool } from "../support/tools.js";

export const SECRET = "Secret";

const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part, "latin1")));
const u16 = (value) => [value >> 8, value & 255];
const u32 = (value) => [...u16(value >>> 16), ...u16(value & 0xffff)];
const insert = (file, offset, ...parts) => join(file.subarray(0, offset), ...parts, file.subarray(offset));
export const packBox = (type, ...parts) => join(u32(8 + join(...parts).length), type, ...parts);
export const packSegment = (marker, text) => join([0xff, marker], u16(text.length + 2), text);
export const packPngChunk = (type, ...parts) =>
  join(u32(join(...parts).length), type, ...parts, u32(crc32(join(type, ...parts))));
const packRiffChunk = (type, text) => join(type, u32(text.length).reverse(), text, text.length % 2 ? [0] : []);

const { data, ...raw } = synthetic(96, 64);
const createImage = () => sharp(data, { raw: { width: raw.width, height: raw.height, channels: 3 } });
const encodeImage = async (options) => Buffer.from((await encode(synthetic(96, 64), options)).bytes);
const addTags = (file, ...tags) =>
  exiftool(
    file,
    `-EXIF:Artist=${SECRET}-artist`,
    "-EXIF:GPSLatitude=51.5",
    `-XMP:City=${SECRET}-city`,
    ...tags,
    "-o",
    "-",
  );

async function createJpeg() {
  const file = addTags(
    await createImage().jpeg({ quality: 98 }).toBuffer(),
    `-IPTC:By-line=${SECRET}-byline`,
    `-Photoshop:URL=${SECRET}-url`,
  );
  const segments = [packSegment(0xfe, `${SECRET}-comment`), packSegment(0xe7, `${SECRET}-app7`)];
  return join(insert(file, file.indexOf("\xff\xdb", 0, "latin1"), ...segments), `${SECRET}-trailer`);
}

async function createPng() {
  const file = addTags(await createImage().png({ compressionLevel: 0 }).toBuffer());
  const chunks = [
    packPngChunk("tEXt", `Author\0${SECRET}-text`),
    packPngChunk("zTXt", "Comment\0\0", deflateSync(`${SECRET}-compressed`)),
    packPngChunk("prVt", `${SECRET}-private`),
  ];
  return join(insert(file, 33, ...chunks), `${SECRET}-trailer`);
}

async function createWebp(options) {
  const file = join(addTags(await createImage().webp(options).toBuffer()), packRiffChunk("NOTE", `${SECRET}-chunk`));
  file.writeUInt32LE(file.length - 8, 4);
  return join(file, `${SECRET}-trailer`);
}

async function createGif() {
  const file = await createImage().gif().toBuffer();
  const packExtension = (label, text) => join([0x21, label, text.length], text, [0]);
  const extensions = [packExtension(0xfe, `${SECRET}-comment`), packExtension(0x77, `${SECRET}-unknown`)];
  return join(insert(file, file.length - 1, ...extensions), `${SECRET}-trailer`);
}

/** With a comment in the main header, and one in the header of the only tile-part. */
async function createCodestream() {
  const file = await encodeImage({ format: "jpeg2000", lossless: true, container: false });
  const [mainComment, tileComment] = ["main", "tile"].map((name) => packSegment(0x64, `\0\x01${SECRET}-${name}`));
  const tileOffset = file.indexOf("\xff\x90\0\x0a", 0, "latin1");
  file.writeUInt32BE(file.readUInt32BE(tileOffset + 6) + tileComment.length, tileOffset + 6);
  return insert(insert(file, tileOffset + 12, tileComment), tileOffset, mainComment);
}

async function createJp2() {
  const file = await encodeImage({ format: "jpeg2000", lossless: true });
  return join(
    file.subarray(0, file.indexOf("jp2c") - 4),
    packBox("uuid", `0123456789abcdef${SECRET}-geojp2`),
    packBox("asoc", packBox("lbl ", `${SECRET}-label`)),
    packBox("jp2c", await createCodestream()),
    packBox("xml ", `<a>${SECRET}-xml</a>`),
  );
}

async function createTiff(compression) {
  const file = await createImage().tiff({ compression }).toBuffer();
  const tags = ["ImageDescription", "PageName", "XPAuthor"].map((tag) => `-${tag}=${SECRET}-${tag}`);
  return join(addTags(file, ...tags), `${SECRET}-unreferenced`);
}

async function createAvif() {
  const file = addTags(await createImage().avif({ quality: 95, effort: 0 }).toBuffer());
  const clip = join(packBox("ftyp", "mp42"), packBox("moov", packBox("udta", packBox("\xa9xyz", `${SECRET}-clip`))));
  return join(file, packBox("free", `${SECRET}-free`), packBox("mpvd", clip));
}

async function createBmp() {
  const file = insert(await encodeImage({ format: "bmp" }), 54, `${SECRET}-gap`);
  file.writeUInt32LE(54 + `${SECRET}-gap`.length, 10);
  return join(file, `${SECRET}-trailer`);
}

async function createY4m() {
  const file = await encodeImage({ format: "y4m" });
  return insert(insert(file, file.indexOf("FRAME") + 5, ` X${SECRET}-frame`), 9, ` X${SECRET}-stream`);
}

async function createSvg() {
  const [jpeg, png] = [await PLANTED_FILES.jpeg(), await PLANTED_FILES.png()].map((file) => file.toString("base64"));
  const nested = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"><desc>${SECRET}</desc><circle r="1"/></svg>`;
  return Buffer.from(`<?xml version="1.0"?><!-- ${SECRET} --><!DOCTYPE svg [<!ENTITY ns "http://www.w3.org/2000/svg">
    <!ENTITY who "${SECRET}">]><?editor ${SECRET}?>
    <svg xmlns="&ns;" xmlns:x="http://www.w3.org/1999/xlink" xmlns:e="urn:${SECRET}" width="96" height="64"
      e:path="/home/${SECRET}" content="${SECRET}" data-author="&who;">
      <title>${SECRET}</title><metadata><e:place>${SECRET}</e:place></metadata><e:view>${SECRET}</e:view>${SECRET}
      <style>/* ${SECRET} */ [data-kind] { fill: teal } g > :first-child { fill: red } .a { cursor: url(data:image/png;base64,${png}) }</style>
      <image width="48" height="32" x:href="data:image/jpeg;base64,${jpeg}"/>
      <image x="48" width="48" height="32" href="data:image/svg+xml,${encodeURIComponent(nested)}"/>
      <g><desc>${SECRET}</desc><rect y="32" width="48" height="32"/></g><text x="50" y="60" data-kind="">a &lt; b</text>
    </svg>`);
}

const BUILDERS = {
  jpeg: createJpeg,
  png: createPng,
  webp: () => createWebp({ quality: 98 }),
  "lossless webp": () => createWebp({ lossless: true, effort: 0 }),
  gif: createGif,
  jp2: createJp2,
  j2k: createCodestream,
  tiff: () => createTiff("lzw"),
  "jpeg tiff": () => createTiff("jpeg"),
  avif: createAvif,
  bmp: createBmp,
  pnm: async () => join(insert(await encodeImage({ format: "pnm" }), 3, `# ${SECRET}\n`), `${SECRET}-trailer`),
  y4m: createY4m,
  vq: async () => (await encode(await PLANTED_FILES.jpeg(), { format: "vq", metadata: "keep" })).bytes,
  svg: createSvg,
};

const builtFiles = new Map();
/** By name, a function that gives the file. Each is built once, as exiftool is slow to start. */
export const PLANTED_FILES = Object.fromEntries(
  Object.entries(BUILDERS).map(([name, build]) => [name, () => builtFiles.getOrInsertComputed(name, build)]),
);

/** The secrets in `bytes`, and in the base64 `data:` URLs that it holds. */
export function findSecrets(bytes) {
  const text = Buffer.from(bytes).toString("latin1");
  const embedded = [...text.matchAll(/base64,([\w+/=]+)/g)].flatMap(([, digits]) =>
    findSecrets(Buffer.from(digits, "base64")),
  );
  const compressed = text.includes("zTXt") ? [`${SECRET}-compressed`] : [];
  const secrets = text.replaceAll("\0", "").match(new RegExp(`${SECRET}(-[a-z]{3})?`, "gi")) ?? [];
  return [...new Set([...secrets, ...compressed, ...embedded])].sort();
}
