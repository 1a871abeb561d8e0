// Ends every plan that writes a file.

import type { Cost } from "../backends/webgpu/choice.ts";
import { FORMATS } from "../codecs/index.ts";
import { createUnappliedChunkWarning, farFromSrgb } from "../color/declared.ts";
import type { ClipWriter, WriteOptions, Writer } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { type Node, needOf, type Planned, pickEngines, runTree } from "../core/node.ts";
import { hasAlpha } from "../core/rows.ts";
import type { Size } from "../core/turn.ts";
import { createDiagnostic, type Diagnostic } from "../diagnostics.ts";
import { BlockwaveError, invalidOption, targetTooSmall } from "../errors.ts";
import { FileSink } from "../io/sink.ts";
import type { Scope } from "../memory/arena.ts";
import { type Need, sumNeeds } from "../memory/need.ts";
import { toStore } from "../metadata/policy.ts";
import { forFile, LOSS_DESCRIPTIONS } from "../metadata/store.ts";
import type { Color } from "../options/color.ts";
import { DEFAULT_EFFORT, DEFAULT_QUALITY } from "../options/groups/encode.ts";
import type { EncodeOptions } from "../options/schema.ts";
import type { Encoded, Metadata, OutputFormat, Shape } from "../types.ts";
import { createDepthWarning, type Plan } from "./plan.ts";
import { Reel } from "./reel.ts";
import { convert, watchAlpha } from "./stages/convert.ts";

type Settings = WriteOptions<Omit<EncodeOptions, keyof WriteOptions>>;

const USUAL_METADATA = ["icc", "exif", "xmp"] as const;

/** A file as a job makes it. The job's report is added when it ends. */
export type Written = Pick<Encoded, "bytes" | "format" | "mime" | "width" | "height">;

export function writeOptions(options: EncodeOptions, format: OutputFormat, size: Size, metadata: Metadata): Settings {
  const { bpp, quality = DEFAULT_QUALITY, effort = DEFAULT_EFFORT } = options;
  const targetBytes = bpp === undefined ? options.targetBytes : Math.floor((bpp * size.width * size.height) / 8);
  const rateGiven = [targetBytes, options.quality, options.targetScore].some((rate) => rate !== undefined);
  return { ...options, format, quality, effort, targetBytes, rateGiven, metadata };
}

/** Holds the settings' metadata to the file, and returns the warnings of what that loses. */
export function fitMetadata(settings: Settings, writer: Writer, shape: Omit<Shape, "depth">): Diagnostic[] {
  const { metadata, losses } = forFile(
    settings.metadata,
    shape,
    writer.holds?.(settings) ?? USUAL_METADATA,
    settings.density,
  );
  const label = settings.container === false ? "bare codestream" : FORMATS[settings.format].label;
  const unapplied = farFromSrgb(settings.metadata).filter((chunk) => !farFromSrgb(metadata).includes(chunk));
  settings.metadata = metadata;
  const dropped = losses.map((kind) =>
    createDiagnostic("metadata-dropped", `This ${label} cannot carry ${LOSS_DESCRIPTIONS[kind]}.`, { kind }),
  );
  return [...dropped, ...unapplied.map(createUnappliedChunkWarning)];
}

/** `last` is what the writer returned. */
export async function finishFile(last: Uint8Array, sink: FileSink, settings: Settings, size: Size): Promise<Written> {
  const { format, targetBytes, container } = settings;
  const { label, mime, bareMime = mime } = FORMATS[format];
  // A clip's `bpp` counts the pixels of all its frames, and its writer has held it to that.
  if (targetBytes !== undefined && !settings.clip && sink.size + last.length > targetBytes)
    throw targetTooSmall(label, targetBytes, sink.size + last.length);
  const { width, height } = size;
  return { bytes: await sink.finish(last), format, mime: container === false ? bareMime : mime, width, height };
}

/** The root of a tree: it converts a plan's rows to what one format takes, and writes them. */
export class FileNode implements Node<Written> {
  readonly inputs: [Node];
  onGpu = false;
  private readonly shape: Shape;
  private readonly settings: Settings;
  /** Where every frame is written. */
  private readonly reel: Reel | undefined;
  /** Given only if this format is the one that is written. */
  private readonly warnings: Diagnostic[] = [];

  constructor(
    private readonly writer: Writer,
    plan: Pick<Plan, "chain" | "metadata" | "reader">,
    format: OutputFormat,
    options: EncodeOptions & { background?: Color },
    private readonly job: Job,
  ) {
    const chain = plan.chain.fork();
    this.settings = writeOptions(options, format, chain.shape, toStore(plan.metadata, options));
    this.reel = plan.reader instanceof Reel ? plan.reader : undefined;
    if (this.reel && this.settings.targetBytes !== undefined && !FORMATS[format].traits.sizesClips)
      throw invalidOption("An animation cannot be held to a size. Give quality instead, or set anim to false.");
    const layout = this.coder.layout(chain.shape, this.settings);
    if (hasAlpha(chain.shape) && !hasAlpha(layout) && !options.background) {
      const advice = "Set background to choose the colour, or use a format with alpha.";
      const warning = `This ${FORMATS[format].label} has no transparency, so the picture was put on white. ${advice}`;
      chain.add((shape) =>
        watchAlpha(shape, () => job.warn("alpha-dropped", warning, { label: FORMATS[format].label })),
      );
    }
    chain.add((shape) => convert(shape, layout, options.background));
    this.inputs = [chain.node];
    this.shape = chain.shape;
    if (this.reel) {
      const { header, count, video } = this.reel;
      const isUntouched =
        chain.node.inputs.length === 0 && chain.shape.width * chain.shape.height === header.width * header.height;
      this.settings.clip = { count, video: isUntouched ? video : undefined };
    }
    const { details, depth } = plan.reader.header;
    this.settings.isSigned = details?.signed && !options.window && this.shape.depth === depth;
    this.noteLosses(plan.chain.shape);
  }

  private get coder(): Pick<Writer, "layout" | "need"> {
    return this.reel ? (this.writer.clips as ClipWriter) : this.writer;
  }

  get repeats(): number | undefined {
    return this.reel?.count;
  }

  gpuCost(): Cost | undefined {
    return this.reel ? undefined : this.writer.gpuCost?.(this.shape, this.settings);
  }

  need(): Need {
    const need = this.coder.need(this.shape, { ...this.settings, onGpu: this.onGpu }, this.job);
    const cpuMs = (need.cpuMs ?? 0) * (this.repeats ?? 1);
    return sumNeeds([{ ...need, cpuMs }, { held: FileSink.heldFor(need.sinkBytes ?? 0, this.settings.sink) }]);
  }

  /** Takes the writer's options that need less memory, if it has any. */
  economize(): void {
    const frugal = !this.reel && this.writer.frugal?.(this.settings, this.shape);
    if (!frugal) return;
    Object.assign(this.settings, frugal.options);
    if (frugal.diagnostic) this.warnings.push(frugal.diagnostic);
  }

  async open(job: Job, scope: Scope): Promise<Written> {
    const { writer, shape, reel } = this;
    const settings = { ...this.settings, onGpu: this.onGpu };
    job.addDiagnostics(...this.warnings);
    const sink = new FileSink(job, this.coder.need(shape, settings, job).sinkBytes ?? 0, settings.sink);
    const [input] = this.inputs;
    const last = reel
      ? await (writer.clips as ClipWriter).write(reel.clip(input, shape), settings, job, sink)
      : await writer.write(await input.open(job, scope), settings, job, sink);
    await job.checkpoint("encode", 1);
    return finishFile(last, sink, settings, shape);
  }

  /** Warns of what the format cannot keep of `given` and its metadata. */
  private noteLosses(given: Shape): void {
    const { shape, warnings } = this;
    const { format, lossless, progressive } = this.settings;
    const { label, options } = FORMATS[format];
    if (lossless && shape.depth < given.depth)
      warnings.push(
        createDiagnostic(
          "depth-reduced",
          `This ${label} keeps ${shape.depth} of ${given.depth} bits. Use png or jpeg2000 for all.`,
          { sourceDepth: given.depth, outputDepth: shape.depth },
        ),
      );
    else if (given.depth > 8 && shape.depth <= 8) warnings.push(createDepthWarning(given.depth));
    if (this.settings.isSigned && !this.writer.writePlanes && shape.depth > 8)
      warnings.push(
        createDiagnostic(
          "samples-converted",
          `This ${label} has no signed samples, so they were moved up by ${2 ** (shape.depth - 1)}.`,
          { conversion: "signed-to-unsigned" },
        ),
      );
    if (progressive && !("progressive" in options))
      warnings.push(
        createDiagnostic(
          "option-ignored",
          `This picture became a ${label}, which is not written as progressive. Set format to jpeg for that.`,
          { option: "progressive" },
        ),
      );
    warnings.push(...fitMetadata(this.settings, this.writer, shape));
  }
}

/** Whether a plan stays within the job's limits and its format's own. */
export async function isPossible(root: Planned, job: Job): Promise<boolean> {
  try {
    await pickEngines(root, job);
    return job.allows(needOf(root));
  } catch (error) {
    if (error instanceof BlockwaveError && ["too-large", "unsupported-format"].includes(error.code)) return false;
    throw error;
  }
}

/**
 * The file in the first of `formats` that is possible beside `others`, with its writer's preferences where those are.
 * If none is, it is the last, marked so.
 */
export async function planFile(
  plan: Pick<Plan, "chain" | "metadata" | "reader">,
  formats: OutputFormat[],
  options: EncodeOptions & { background?: Color },
  job: Job,
  others: Planned[] = [],
): Promise<{ file: FileNode; isPossible: boolean }> {
  const [format, ...rest] = formats.filter((one) => !(plan.reader instanceof Reel) || FORMATS[one].traits.animates);
  let { writer } = await FORMATS[format].writer();
  if (options.targetScore !== undefined) writer = (await import("./scored.ts")).scored(writer, format);
  const fits = (file: FileNode): Promise<boolean> => isPossible({ inputs: [...others, file], need: () => ({}) }, job);
  const preferences = writer.preferences?.(plan.chain.shape, options);
  const preferred = preferences && new FileNode(writer, plan, format, { ...preferences, ...options }, job);
  if (preferred && (await fits(preferred))) return { file: preferred, isPossible: true };
  const file = new FileNode(writer, plan, format, options, job);
  if (await fits(file)) return { file, isPossible: true };
  return rest.length > 0 ? planFile(plan, rest, options, job, others) : { file, isPossible: false };
}

/** Runs the plan and writes the first of `formats` that is possible, or else the last. */
export async function writePlan(
  plan: Plan,
  formats: OutputFormat[],
  options: EncodeOptions,
  job: Job,
  background?: Color,
): Promise<Written> {
  const { file, isPossible } = await planFile(plan, formats, { ...options, background }, job);
  if (!isPossible && !job.hasRoomFor(needOf(file))) file.economize();
  return runTree(file, job);
}
