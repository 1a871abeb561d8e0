// The table of commands.
import * as v from "valibot";
import { OUTPUT_FORMATS } from "../codecs/index.ts";
import { choice, custom, type Fields, field, flag, integer } from "../options/fields.ts";
import { overlaysFromText } from "../options/groups/thumbnail.ts";
import {
  COMMON_OPTIONS,
  COMPARE_OPTIONS,
  ENCODE_OPTIONS,
  NAMED_FORMAT,
  OPTIMIZE_OPTIONS,
  SRCSET_OPTIONS,
  THUMBNAIL_OPTIONS,
} from "../options/schema.ts";
import type { Call } from "./call.ts";

export interface Definition {
  operands: string;
  summary: string;
  /** What -o names, for commands that write. */
  output?: string;
  options(args: string[]): Fields | Promise<Fields>;
  load(): Promise<{ run(call: Call): Promise<void> }>;
}

const FILE_OR_FOLDER = "a file, whose extension gives the format, or a folder";
const PICTURE = "a picture, whose extension gives the format";

const text = custom<string>(v.string(), "text", String);
/** In place of the library's, since here each picture is a path. */
const draw = field(
  custom<object[]>(v.array(v.looseObject({})), "groups such as (image=logo.png,bottom=5,right=5)", overlaysFromText),
  {
    help: "A watermark, or a list of overlays in brackets.",
  },
);

/** A method's options with those of the picture that it writes. The method's own apply whatever that picture's format. */
function withOutput(method: Fields): Fields {
  const { quality, lossless, metadata } = ENCODE_OPTIONS;
  const own = Object.entries(method)
    .filter(([name]) => name !== "output")
    .map(([name, option]) => [name, { ...option, formats: undefined }]);
  return { ...Object.fromEntries(own), format: { ...NAMED_FORMAT, default: "png" }, quality, lossless, metadata };
}

export const COMMANDS: Record<string, Definition> = {
  encode: {
    operands: "<inputs...>",
    summary: "Convert files, folders or globs to another format",
    output: FILE_OR_FOLDER,
    options: () => ENCODE_OPTIONS,
    load: () => import("./commands/convert.ts"),
  },
  decode: {
    operands: "<inputs...>",
    summary: "Decode to upright sRGB pixels, as PNG unless the extension says otherwise",
    output: FILE_OR_FOLDER,
    options: async () => (await import("../pipeline/transcode.ts")).DECODE_FILE_OPTIONS,
    load: () => import("./commands/convert.ts"),
  },
  thumbnail: {
    operands: "<inputs...>",
    summary: "Resize files, folders or globs",
    output: FILE_OR_FOLDER,
    options: () => ({ ...THUMBNAIL_OPTIONS, widths: SRCSET_OPTIONS.widths, draw }),
    load: () => import("./commands/convert.ts"),
  },
  optimize: {
    operands: "<inputs...>",
    summary: "Make files, folders or globs smaller, keeping their names and formats",
    output: "a file or a folder",
    options: () => OPTIMIZE_OPTIONS,
    load: () => import("./commands/convert.ts"),
  },
  serve: {
    operands: "<folder>",
    summary: "Serve thumbnails of a folder, and the whole HTTP API",
    options: () => ({
      port: field(integer(0, 65535), { help: "The port; 0 takes any free one.", default: 8787 }),
      host: field(text, { help: "The address to listen on; 0.0.0.0 is every one.", default: "127.0.0.1" }),
      cache: field(text, { help: "The folder that keeps thumbnails.", default: "one in the user's cache folder" }),
      cacheBytes: field(integer(0, Number.MAX_SAFE_INTEGER), {
        help: "The most that it may hold; 0 keeps nothing.",
        default: 2 ** 30,
      }),
      allowAnonymous: field(flag, { help: "Open the POST routes where there is no API_TOKEN.", default: false }),
      timeoutMs: { ...COMMON_OPTIONS.timeoutMs, default: 30_000 },
      allowedFormats: COMMON_OPTIONS.allowedFormats,
    }),
    load: () => import("./commands/serve.ts"),
  },
  info: {
    operands: "<input>",
    summary: "Print what a picture's header says, or a codebook's",
    options: () => COMMON_OPTIONS,
    load: () => import("./commands/info.ts"),
  },
  compare: {
    operands: "<a> <b>",
    summary: "Print PSNR, SSIM, the largest error and, with --perceptual, SSIMULACRA 2",
    options: () => COMPARE_OPTIONS,
    load: () => import("./commands/compare.ts"),
  },
  train: {
    operands: "<inputs...>",
    summary: "Train a shared VQ codebook on many pictures",
    output: "the codebook",
    options: async () => ({
      ...(await import("../codecs/vq/train.ts")).TRAIN_OPTIONS,
      allowedFormats: COMMON_OPTIONS.allowedFormats,
    }),
    load: () => import("./commands/train.ts"),
  },
  transform: {
    operands: "<dct|dct3|dwt|contourlet> <input>",
    summary:
      "Draw the coefficients of a picture's luma, or with dct3 the temporal bands of a clip's first eight frames. An output named .npz gets the numbers",
    output: PICTURE,
    options: async (args) => withOutput((await import("./commands/transform.ts")).optionsFor(args)),
    load: () => import("./commands/transform.ts"),
  },
  denoise: {
    operands: "<input>",
    summary: "Remove noise by shrinking contourlet coefficients",
    output: PICTURE,
    options: async () => withOutput((await import("../transforms/denoise.ts")).DENOISE_OPTIONS),
    load: () => import("./commands/restore.ts"),
  },
  fuse: {
    operands: "<a> <b> [others...]",
    summary: "Merge aligned pictures, keeping the sharper parts of each",
    output: PICTURE,
    options: async () => withOutput((await import("../transforms/fuse.ts")).FUSE_OPTIONS),
    load: () => import("./commands/restore.ts"),
  },
  sign: {
    operands: "<url>",
    summary: "Sign a /image/ URL or path",
    options: () => ({
      key: field(text, {
        help: "The Worker's SIGNING_KEY.",
        default: "the variable SIGNING_KEY",
      }),
      expiresIn: field(integer(1, 2 ** 31), { help: "Seconds until it expires.", default: 3600 }),
    }),
    load: () => import("./commands/sign.ts"),
  },
  devices: {
    operands: "",
    summary: "List the engines that can run here",
    options: () => ({}),
    load: () => import("./commands/devices.ts"),
  },
  tune: {
    operands: "",
    summary: "Measure this machine's GPU, and save a profile for backend auto",
    options: () => ({
      maxSide: field(integer(32, 8192), { help: "The side of the largest test picture.", default: 4096 }),
    }),
    load: () => import("./commands/tune.ts"),
  },
  bench: {
    operands: "[input]",
    summary: "Time the engines side by side",
    options: () => ({
      paper: field(choice(["dct", "vq", "dwt", "fractal", "contourlet"]), {
        help: "Redo this paper's tables instead.",
      }),
      format: field(choice(OUTPUT_FORMATS), { help: "The one format to time.", default: "the six codecs" }),
      threads: COMMON_OPTIONS.threads,
    }),
    load: () => import("./commands/bench.ts"),
  },
};
