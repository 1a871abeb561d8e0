// The parsers to fuzz. Each has sound seeds, and makes a case from a chooser: its input, and the work to run on it.

import sharp from "sharp";
import { PLANTED_FILES } from "../metadata/planted.js";
import { hasShared, hasTools } from "../support/needs.js";
import "../../dist/formats/heic.js";
import "../../dist/formats/svg.js";
import { profileOfCodePoints } from "../../dist/color/code-points.js";
import { sampleProfile } from "../../dist/color/lcms.js";
import { runJob } from "../../dist/core/job.js";
import { optionsFor, parseImageRequest } from "../../dist/edge/iiif/request.js";
import { parseImageOptions } from "../../dist/edge/url-options.js";
import { decode, decodeFrames, decodePlanes, encode, optimize, probe, thumbnail } from "../../dist/index.js";
import { THUMBNAIL_OPTIONS } from "../../dist/options/schema.js";
import { kebab, textFields } from "../../dist/options/text.js";
import { trainCodebookFile } from "../../dist/transforms/index.js";
import { listShared, readShared, run } from "../support/files.js";
import { chunked, ranged, synthetic, toPnm } from "../support/pictures.js";
import { movingSquare, toY4m } from "../support/video.js";
import { mutateBytes, mutateFile, STRUCTURES } from "./mutate.js";

export const BOUNDS = { threads: 1, limits: { pixels: 2 ** 15, memoryBytes: 2 ** 26, cpuMs: 50 } };
const MAX_SEED_BYTES = 9000;
const PICTURES = [synthetic(23, 17), synthetic(9, 34, 1), synthetic(18, 10, 4)];
const CLIPS = [movingSquare(19, 18, 11), movingSquare(9, 9, 3, "444"), movingSquare(17, 7, 8, "mono")].map(toY4m);

const bySharp = ({ width, height, channels, data }) => sharp(data, { raw: { width, height, channels } });
const corpus = (folder, pattern) =>
  listShared(folder, pattern)
    .map(readShared)
    .filter(({ length }) => length < MAX_SEED_BYTES);
const ours = (...kinds) =>
  Promise.all(
    kinds.flatMap((options) =>
      PICTURES.map(async (picture) => (await encode(picture, { backend: "simd", ...options })).bytes),
    ),
  );

/** One of the ways in which a file gets read. */
function reading(
  file,
  pick,
  source = pick.chance(0.05) ? chunked(file, 50 + pick.below(300)) : pick.chance(0.05) ? ranged(file) : file,
) {
  const options = { ...BOUNDS, backend: pick.chance(0.1) ? "reference" : "simd", partial: pick.chance(0.5) };
  const kind = pick.below(20);
  if (kind === 0) return probe(source, { structure: true });
  if (kind === 19) return optimize(source, { ...BOUNDS, backend: "simd", effort: pick.among([0, 1, 4]) });
  if (kind < 3) return decodePlanes(source, options);
  if (kind < 6)
    return thumbnail(source, { ...options, width: 1 + pick.below(20), format: pick.among(["pnm", "jpeg"]) });
  const region = kind < 9 ? [pick.below(5), pick.below(5), 1 + pick.below(4), 1 + pick.below(4)] : undefined;
  return decode(source, {
    ...options,
    region,
    raw: pick.chance(0.7),
    scale: pick.among([1, 1, 1, 1 / 2, 1 / 4, 1 / 8, 2]),
  });
}

/** By ranges, with an index that is kept for a second call, or as a stream. */
async function zooming(file, pick) {
  if (pick.chance(0.3)) return reading(file, pick, chunked(file, 50 + pick.below(300)));
  const source = Object.assign(ranged(file), { version: crypto.randomUUID() });
  await reading(file, pick, source).catch((error) => (error.code === "internal" ? Promise.reject(error) : undefined));
  return decode(source, { ...BOUNDS, backend: "simd", partial: pick.chance(0.5), region: [0, 0, 5, 9] });
}

/** As `reading`, or frame by frame, or into another animation. */
async function playing(file, pick) {
  const options = { ...BOUNDS, backend: "simd", partial: pick.chance(0.5) };
  const kind = pick.below(5);
  if (kind === 0)
    return thumbnail(file, { ...options, width: 7, anim: true, effort: 0, format: pick.among(["gif", "png"]) });
  if (kind === 1) return decode(file, { ...options, page: pick.below(3) });
  if (kind === 2) for await (const _ of decodeFrames(pick.chance(0.2) ? chunked(file, 99) : file, options));
  else await reading(file, pick);
}

/** As `playing`, or from planes to planes. */
function filming(file, pick) {
  if (pick.chance(0.7)) return playing(file, pick);
  const options = { format: pick.among(["y4m", "dct3d"]), subsampling: pick.among(["420", "444", "auto"]) };
  return encode(chunked(file, 200), { ...BOUNDS, ...options, backend: "simd", partial: pick.chance(0.5) });
}

/** Each kind of TIFF, as libvips writes it. */
const tiffs = () =>
  Promise.all(
    [
      ...["none", "lzw", "deflate", "packbits", "jpeg"].flatMap((compression) => [
        { compression },
        { compression, tile: true, tileWidth: 16, tileHeight: 16, pyramid: true, bigtiff: compression === "lzw" },
      ]),
    ].flatMap((options) =>
      PICTURES.map((picture) =>
        bySharp(picture)
          .withMetadata({ orientation: 6 })
          .withIccProfile("srgb", { attach: false })
          .tiff(options)
          .toBuffer(),
      ),
    ),
  );

/** Other kinds, by libtiff from the first picture. */
function moreTiffs() {
  const convert = (...args) => new Uint8Array(run("convert", ["-", ...args, "tiff:-"], { input: toPnm(PICTURES[0]) }));
  return [
    ...["fax", "group4"].map((coding) => convert("-monochrome", "-compress", coding)),
    convert("-compress", "zstd"),
    convert("-colors", "9", "-type", "Palette"),
    convert("-colorspace", "CMYK", "-interlace", "plane"),
    convert("-colorspace", "Rec601YCbCr", "-compress", "none"),
    convert("-depth", "12", "(", "+clone", ")"),
    convert("-define", "quantum:format=floating-point", "-depth", "32", "-compress", "zip"),
  ];
}

const SVG = `<?xml version="1.0"?><!-- a --><svg xmlns="http://www.w3.org/2000/svg" width="1cm" viewBox="0 0 9 7">
<filter id="f"><feGaussianBlur stdDeviation=".3"/></filter><g id="g" opacity=".5" filter="url(#f)"><path d="M1 1L8 6H2z"/></g>
<use href="#g" x="2"/><text y="5">A</text><image width="2" height="2" href="data:image/gif;base64,R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs="/></svg>`;

function files(structure, seeds, use = reading) {
  const split = seeds.map((seed) => structure.split(Buffer.from(seed)));
  return (pick) => {
    const input = mutateFile(pick.among(split), structure, pick);
    return { input, run: () => use(input, pick) };
  };
}

function urlOptions(photo) {
  const names = [
    ...textFields(THUMBNAIL_OPTIONS)
      .map(([name]) => kebab(name))
      .filter((name) => !/backend|threads/.test(name)),
    "w",
    "h",
    "f",
    "g",
    "preset",
    "trim.left",
    "__proto__",
  ];
  const words = textFields(THUMBNAIL_OPTIONS).flatMap(([, { control }]) => control.choices ?? []);
  const others = [
    "",
    "0",
    "1",
    "2",
    "7",
    "16",
    "90",
    "0.5",
    "1/0",
    "1e9",
    "-1",
    "0x0",
    "1x0.5",
    "1;2;3;4",
    "0-2",
    "auto",
    "json",
    "red",
    "rgb(1,2",
    "border",
    "(x=0.5,y=0.3)",
    "(mode=contain)",
    "(v=80,sc=40)",
    "(left=2,top=0.1)",
    "(color=red,width=2)",
    "((v=",
    "hsl(1e99 1% 1%)",
    "constructor",
  ];
  return (pick) => {
    const items = Array.from({ length: 1 + pick.below(3) }, () => {
      const name = pick.among(names);
      const own = textFields(THUMBNAIL_OPTIONS).find(([known]) => kebab(known) === name)?.[1].control.choices;
      return `${name}=${pick.among(own && pick.chance(0.8) ? own : pick.chance(0.9) ? others : words)}`;
    });
    const input = pick.chance(0.2) ? mutateBytes(Buffer.from(items.join(",")), pick) : Buffer.from(items.join(","));
    return {
      input,
      run: async () =>
        thumbnail(photo, { ...parseImageOptions(`${input}`, { red: "w=3" }).thumbnail, ...BOUNDS, backend: "simd" }),
    };
  };
}

function iiifRequests(file) {
  const parts = [
    ["full", "square", "2,3,40,5", "pct:1.5,0,50,100"],
    ["max", "^max", "7,", ",4", "^20,3", "!6,6", "pct:50"],
    ["0", "!90", "270.0"],
    ["default.jpg", "gray.png", "color.gif"],
  ];
  return (pick) => {
    const texts = parts.map((choices) => Buffer.from(pick.among(choices)));
    const at = pick.below(texts.length);
    texts[at] = mutateBytes(texts[at], pick);
    const run = async () => {
      const request = parseImageRequest(texts.map(String))({ width: 13, height: 9 }, 900);
      return thumbnail(file, { ...optionsFor(request), ...BOUNDS, backend: "simd" });
    };
    return { input: Buffer.from(texts.join("/")), run };
  };
}

export async function makeTargets() {
  const { boxes, markers, png, bwv, codebook, plain } = STRUCTURES;
  const tiny = synthetic(4, 3);
  const metadataOf = async (pipeline) => sharp(await pipeline.jpeg().toBuffer()).metadata();
  const { exif } = await metadataOf(
    bySharp(tiny)
      .withExif({ IFD0: { Copyright: "Public domain" } })
      .withMetadata({ orientation: 6 }),
  );
  const profiles = await Promise.all(
    ["p3", "srgb"].map(async (name) => (await metadataOf(bySharp(tiny).withIccProfile(name))).icc),
  );
  const inks = (await metadataOf(bySharp(tiny).withIccProfile("cmyk").toColourspace("cmyk"))).icc;
  const book = await trainCodebookFile(PICTURES, { blockSize: 2, codewords: 8 });
  const shared = (await encode(PICTURES[0], { format: "vq", codebook: book })).bytes;
  const wavelets = (format) =>
    ours(
      { format },
      { format, lossless: true, container: false },
      { format, tile: 16, layers: 2, levels: 2, container: false },
    );
  const withTiny = (name) => (bytes, pick) =>
    thumbnail(
      { ...tiny, metadata: { [name]: bytes } },
      { ...BOUNDS, backend: "simd", metadata: pick.among(["copyright", "keep"]), density: 72 },
    );
  // Little CMS reads the tables. They are long, so only the profile's start and their heads are changed.
  const inkProfile = (pick) => {
    const input = Buffer.from(inks);
    const at = pick.chance(0.3) ? 0 : input.readUInt32BE(input.indexOf("A2B1") + 4);
    input.set(mutateBytes(input.subarray(at, at + (at ? 64 : 300)), pick), at);
    return { input, run: () => runJob(BOUNDS, (job) => sampleProfile(input, "CMYK", 3, job)) };
  };
  const xmp = Buffer.from(
    '<rdf:Description tiff:Orientation="6" exif:PixelXDimension="4"><xmp:Thumbnails><a/></xmp:Thumbnails>' +
      '<dc:rights><rdf:Alt><rdf:li xml:lang="en">&#169; A &amp; B</rdf:li></rdf:Alt></dc:rights></rdf:Description>',
  );
  const iptc = Buffer.from(
    "\x1c\x02\x00\x00\x02\x00\x04\x1c\x02\x74\x00\x03A B\x1c\x02\xca\x80\x02\x00\x01x",
    "latin1",
  );
  const described = {
    ...tiny,
    metadata: { exif: exif.subarray(6), xmp, iptc, xml: [xmp], density: { x: 300, y: 200 } },
  };
  const withMetadata = async (format) => (await encode(described, { format, metadata: "keep" })).bytes;
  const frames = [1, 2, 3].map((seed) => synthetic(12, 9, 4, { seed }));
  const animated = async (format) => [
    (await encode({ frames }, { format })).bytes,
    ...corpus("corpus/animation", new RegExp(`${format}$`)),
  ];
  return {
    tiff: files(
      plain,
      [...(await tiffs()), ...(hasTools("convert") ? moreTiffs() : []), ...corpus("corpus/tiff", /\.tiff?$/)],
      playing,
    ),
    avif: files(
      boxes,
      [await withMetadata("avif"), ...(await ours({ format: "avif" })), ...corpus("corpus/avif", /\.avif$/)],
      playing,
    ),
    ...(hasShared() && { heic: files(boxes, corpus("corpus/heic", /\.hei[cf]$/), playing) }),
    svg: files(plain, [SVG]),
    apng: files(png, await animated("png"), playing),
    gifFrames: files(plain, await animated("gif"), playing),
    webpFrames: files(plain, await animated("webp"), playing),
    jpeg: files(markers, [
      ...(await ours({ format: "jpeg" }, { format: "jpeg", progressive: true })),
      await withMetadata("jpeg"),
      ...corpus("corpus/jpeg/suite", /\.jpg$/),
    ]),
    jpeg2000: files(markers, [...(await wavelets("jpeg2000")), ...corpus("corpus/jpeg2000/conformance", /\.j2k$/)]),
    jpeg2000Ranges: files(
      plain,
      [
        ...(await ours(
          ...[{}, { index: false }, { layers: 2, progression: "LRCP" }, { format: "htj2k", tileParts: false }].map(
            (options) => ({
              format: "jpeg2000",
              layout: "zoom",
              tile: 16,
              precinct: 8,
              levels: 2,
              container: false,
              ...options,
            }),
          ),
        )),
        ...corpus("corpus/jpeg2000/conformance", /\.j2k$/),
      ],
      zooming,
    ),
    tiffRanges: files(plain, await tiffs(), zooming),
    jp2: files(plain, [await withMetadata("jpeg2000"), ...corpus("ordinary", /(cmyk|420|palette)\.jp2$/)]),
    htj2k: files(markers, [
      ...(await wavelets("htj2k")),
      ...corpus("corpus/jpeg2000/ht", /\.j2k$/),
      ...corpus("golden/htj2k", /\.j2c$/),
    ]),
    vq: files(
      bwv,
      await ours({ format: "vq" }, { format: "vq", blockSize: 2, codewords: 16 }, { format: "vq", quality: 98 }),
    ),
    dct3d: files(
      bwv,
      await Promise.all(CLIPS.map(async (clip) => (await encode(clip, { format: "dct3d", threads: 1 })).bytes)),
      filming,
    ),
    y4m: files(plain, CLIPS, filming),
    fractal: files(bwv, await ours({ format: "fractal" }, { format: "fractal", rangeSize: 4, search: "full" })),
    contourlet: files(
      bwv,
      await ours({ format: "contourlet" }, { format: "contourlet", directions: [1, 3], pyramid: "5-3" }),
    ),
    codebook: files(codebook, [book], (bytes, pick) =>
      pick.chance(0.5)
        ? decode(shared, { ...BOUNDS, codebook: bytes })
        : encode(tiny, { ...BOUNDS, backend: "simd", format: "vq", codebook: bytes }),
    ),
    png: files(png, [
      await withMetadata("png"),
      ...corpus("ordinary", /(cicp|exif-after).*png$/),
      ...(await ours({ format: "png" })),
      ...corpus("corpus/png", /\.png$/),
    ]),
    bmp: files(plain, [...(await ours({ format: "bmp" })), ...corpus("corpus/bmp", /\.bmp$/)]),
    pnm: files(plain, [
      ...(await ours({ format: "pnm" })),
      "P1 3 2 101 010",
      "P2\n# a\n2 2\n300\n1 2 3 300\n",
      "P4 9 2\nabcd",
      "P6 1 2 1023\n\0a\0b\0c\0d\0e\0f",
    ]),
    gif: files(
      plain,
      await Promise.all(
        PICTURES.flatMap((picture) =>
          [false, true].map((progressive) => bySharp(picture).gif({ progressive, colours: 8 }).toBuffer()),
        ),
      ),
    ),
    webp: files(plain, await ours({ format: "webp" }, { format: "webp", lossless: true })),
    exif: files(plain, [exif.subarray("Exif\0\0".length)], withTiny("exif")),
    xmp: files(plain, [xmp], withTiny("xmp")),
    iptc: files(plain, [iptc], withTiny("iptc")),
    icc: (
      (matrix) => (pick) =>
        pick.chance(0.1) ? inkProfile(pick) : matrix(pick)
    )(files(plain, [...profiles, profileOfCodePoints({ primaries: 9, transfer: 16 }, false)], withTiny("icc"))),
    strip: files(
      plain,
      [
        ...(hasTools("exiftool") ? await Promise.all(Object.values(PLANTED_FILES).map((build) => build())) : []),
        ...corpus("ordinary", /(gain-map|motion-photo)/),
        ...corpus("corpus/avif", /anim/),
      ],
      (file, pick) =>
        optimize(file, {
          ...BOUNDS,
          effort: 0,
          metadata: pick.among(["none", "none", "copyright", "keep"]),
          quality: pick.chance(0.2) ? 30 : undefined,
        }),
    ),
    iiif: iiifRequests((await encode(synthetic(13, 9), { format: "htj2k" })).bytes),
    url: urlOptions((await encode(synthetic(13, 9))).bytes),
  };
}
