// `format: "auto"`: holds the finished pixels, looks at them, and writes the format that suits them.
import { footprint } from "../backends/wasm/heap.ts";
import { DEFAULT_FORMATS, FORMATS } from "../codecs/index.ts";
import type { Job } from "../core/job.ts";
import { type Node, needOf, runTree } from "../core/node.ts";
import { hasAlpha, imageRows, rasterBytes, stripBytes } from "../core/rows.ts";
import { largestNeed, type Need, sumNeeds } from "../memory/need.ts";
import type { Color } from "../options/color.ts";
import type { EncodeOptions } from "../options/schema.ts";
import type { Channels, Image, OutputFormat, Shape } from "../types.ts";
import { imageNode } from "./decode.ts";
import { defaultFormat } from "./formats.ts";
import type { Plan } from "./plan.ts";
import { Reel } from "./reel.ts";
import { convert } from "./stages/convert.ts";
import { Chain } from "./stages/stage.ts";
import { type FileNode, isPossible, planFile, type Written, writePlan } from "./write.ts";

/** In a photo, fewer pixels than this equal their left neighbour. */
const LEAST_FLAT_SHARE = 0.3;
/** A graphic's palette PNG is about as large as its JPEG or smaller, and a photo's several times larger. */
const MOST_PALETTE_RATIO = 1.7;
const SAMPLED_ROWS = 200;
/** Both black and white shapes show on it. */
const MID_GREY: Color = [0.5, 0.5, 0.5, 1];

type Options = EncodeOptions & { accept?: OutputFormat[] };

function isOpaque({ data, channels, depth }: Image): boolean {
  for (let at = channels - 1; at < data.length; at += channels) if (data[at] !== 2 ** depth - 1) return false;
  return true;
}

function flatShare({ data, width, height, channels }: Image): number {
  let [flat, all] = [0, 0];
  for (let y = 0; y < height; y += Math.ceil(height / SAMPLED_ROWS)) {
    for (let at = y * width * channels + channels; at < (y + 1) * width * channels; at += channels, all++) {
      let channel = 0;
      while (channel < channels && data[at + channel] === data[at + channel - channels]) channel++;
      if (channel === channels) flat++;
    }
  }
  return flat / Math.max(1, all);
}

/** The formats to try by the shape alone. Those that could not keep what the options ask for are left out. */
function formatsFor(shape: Shape, { reader }: Plan, options: Options): OutputFormat[] {
  const accepted = (options.accept ?? []).filter((format) => !options.lossless || FORMATS[format].traits.lossless);
  const { name, traits } = FORMATS[reader.header.format];
  const staysAsItIs = reader instanceof Reel && traits.isForBrowsers && traits.ignoresQuality && !options.lossless;
  const last = staysAsItIs ? (name as OutputFormat) : defaultFormat(shape, options, reader);
  return options.colors ? [last] : [...accepted, last];
}

/** One tree for all the files that may be written, which are written in turn. Nothing if the pixels cannot be held. */
async function planChoice(
  plan: Plan,
  options: Options,
  job: Job,
  background?: Color,
): Promise<Node<Written> | undefined> {
  const { shape } = plan.chain;
  const picture = imageNode(plan);
  let image: Image;
  const heldRows: Node = {
    inputs: [],
    need: () => ({ heap: footprint(stripBytes(shape)) }),
    open: async (_, scope) => imageRows(image, scope),
  };
  /** The first of `formats` that fits beside the decoder and the pixels. */
  async function fileOf(
    formats: OutputFormat[],
    channels: Channels,
    own: Options,
    under = background,
  ): Promise<FileNode | undefined> {
    const chain = new Chain(heldRows, shape);
    chain.add((from) => convert(from, { channels }, under));
    const metadata = under === MID_GREY ? {} : plan.metadata;
    const held = { chain, metadata, reader: plan.reader };
    const { file, isPossible } = await planFile(held, formats, { ...own, background: under }, job, [picture]);
    return isPossible ? file : undefined;
  }
  const colors = shape.channels > 2 ? 3 : 1;
  const opaque = await fileOf(formatsFor({ ...shape, channels: colors }, plan, options), colors, options);
  const clear = hasAlpha(shape) ? await fileOf(formatsFor(shape, plan, options), shape.channels, options) : opaque;
  if (!opaque || !clear) return undefined;

  // Trials have no target of their own, and go to no sink.
  const { targetBytes, bpp, targetScore, quality: _, progressive: __, sink, ...common } = options;
  const mayTry = !options.lossless && !options.colors && shape.depth === 8;
  const palette = targetScore === undefined ? { colors: 256 } : { targetScore };
  const graphic = mayTry ? await fileOf([DEFAULT_FORMATS.exact], shape.channels, { ...common, ...palette }) : undefined;
  const yardstick = graphic && (await fileOf([DEFAULT_FORMATS.opaque], colors, { effort: 1, threads: 1 }, MID_GREY));
  const mostBytes = targetBytes ?? ((bpp ?? Infinity) * shape.width * shape.height) / 8;

  const write = (file: FileNode): Promise<Written> => job.arena.briefly(() => file.open(job, job.arena.scope()));
  async function asGraphic(): Promise<Written | undefined> {
    if (!graphic || !yardstick || flatShare(image) < LEAST_FLAT_SHARE) return undefined;
    const { bytes } = await write(yardstick);
    const written = await write(graphic);
    if (written.bytes.length > Math.min(mostBytes, MOST_PALETTE_RATIO * bytes.length)) return undefined;
    if (sink) await job.callOut(() => sink(written.bytes));
    return sink ? { ...written, bytes: new Uint8Array() } : written;
  }
  const needsOf = (files: (FileNode | undefined)[]): Need[] => files.flatMap((file) => (file ? [needOf(file)] : []));
  const { cpuMs: trialsMs } = sumNeeds(needsOf([graphic, yardstick]));
  return {
    inputs: [picture],
    need: () => sumNeeds([largestNeed(needsOf([opaque, clear, graphic, yardstick])), { cpuMs: trialsMs }]),
    async open(_, scope) {
      image = await picture.open(job, scope);
      return (await asGraphic()) ?? write(hasAlpha(shape) && !isOpaque(image) ? clear : opaque);
    },
  };
}

/** Runs the plan, and writes the format that the options name, accept or leave to the pixels. */
export async function writeChosen(plan: Plan, options: Options, job: Job, background?: Color): Promise<Written> {
  const { chain, reader } = plan;
  if (options.format) return writePlan(plan, [options.format], options, job, background);
  // A picture that was coded with loss has lost its flat colours already.
  const isWorthALook = !(reader instanceof Reel) && (hasAlpha(chain.shape) || reader.header.isLossless !== false);
  if (options.isAuto && isWorthALook && job.hasRoomFor({ held: rasterBytes(chain.shape) })) {
    const choice = await planChoice(plan, options, job, background);
    if (choice && (await isPossible(choice, job))) return runTree(choice, job);
  }
  const formats = options.isAuto
    ? formatsFor(chain.shape, plan, options)
    : [...(options.accept ?? []), defaultFormat(chain.shape, options, reader)];
  return writePlan(plan, formats, options, job, background);
}
