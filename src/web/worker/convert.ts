// Writes one file, on the GPU where that is faster or was asked for, and says what it lost.
import { findGpu } from "@lib/backends/webgpu/device.js";
import { extensionOf, FORMATS } from "@lib/codecs/index.js";
import { BlockwaveError, type DiagnosticCode, encode, optimize, probe, thumbnail } from "@lib/index.js";
import type { Source as Bytes, Encoded, Info, Progress } from "@lib/types.js";
import { type Call, callOf, isNamed, keep, type Options, type Source } from "../recipe.ts";
import { type Input, inputOf } from "./pictures.ts";
import { throttled } from "./progress.ts";

export type Loss = "transparency" | "animation" | "pages" | "depth";

export interface Result extends Omit<Encoded, "bytes" | "mime" | "warnings"> {
  /** The app's own messages, shown before the library's diagnostics. */
  notes: string[];
  blob: Blob;
  extension: string;
  frames: number;
  losses: Loss[];
  ms: number;
  /** What made it. Absent where only the browser reads the source, so that no command could. */
  call?: Call;
  /** A copy of the source, if that is smaller. The file itself may be gone by the time that it is saved. */
  original?: Blob;
}

type Made = Encoded & { call: Call; notes?: string[] };

/** Where a PNG's header has its colour type, and the type of one with a palette. */
const PNG_PALETTE = { at: 25, type: 3 };
const MOVING_SVG = /<(\w+:)?(animate\w*|set)[\s>]|@keyframes/;
const SEARCHES = ["targetBytes", "bpp", "targetScore"];

const hasCode = (error: unknown, code: string): boolean => error instanceof BlockwaveError && error.code === code;
const without = ({ command, options }: Call, names: string[]): Call => ({
  command,
  options: keep(options, (name) => !names.includes(name)),
});
const addNote = (made: Made, note: string): Made => ({ ...made, notes: [note, ...(made.notes ?? [])] });

class Converter {
  constructor(
    private readonly input: Input,
    private readonly terms: { signal: AbortSignal; onProgress(progress: Progress): void; threads?: number },
  ) {}

  async make(call: Call): Promise<Made> {
    const { format, anim, lossless } = call.options;
    const isSearch = SEARCHES.some((name) => name in call.options);
    if (
      anim &&
      isSearch &&
      isNamed(format) &&
      FORMATS[format].traits.animates &&
      !("isVideo" in FORMATS[format].traits)
    )
      return addNote(
        await this.run(without(call, SEARCHES)),
        "An animation has no target, so it got the usual quality.",
      );
    if (format !== "auto" || lossless || !this.input.info.hasAlpha) return this.run(call);
    // The library's own choice for a transparent photo is a PNG, which is several times as large as a WebP.
    const first = await this.run(call).catch((error) =>
      hasCode(error, "invalid-option") ? undefined : Promise.reject(error),
    );
    if (first && (first.format !== "png" || first.bytes[PNG_PALETTE.at] === PNG_PALETTE.type)) return first;
    const asWebp = this.run({ ...call, options: { ...call.options, format: "webp" } });
    const second = await asWebp.catch((error) =>
      first && error instanceof BlockwaveError ? first : Promise.reject(error),
    );
    return first && first.bytes.length <= second.bytes.length ? first : second;
  }

  private async run(call: Call): Promise<Made> {
    const { picture } = this.input;
    const options = { ...this.terms, ...call.options };
    try {
      if (call.command === "optimize") return { ...(await optimize(picture as Bytes, options)), call };
      return { ...(await (call.command === "thumbnail" ? thumbnail : encode)(picture, options)), call };
    } catch (error) {
      if (!hasCode(error, "backend-unavailable") || call.options.backend !== "webgpu") throw error;
      const cause = (await findGpu()) ? "The GPU failed" : "WebGPU is not available";
      const made = await this.run({ ...call, options: { ...call.options, backend: "simd" } });
      return addNote({ ...made, call: without(call, ["backend"]) }, `${cause}, so the job went on in WebAssembly.`);
    }
  }
}

function lossesOf(before: Info, after: Info, { diagnostics, call: { options } }: Made): Loss[] {
  // `before` tells of the first page alone, so the warnings count too.
  const hasDiagnostic = (expectedCode: DiagnosticCode): boolean =>
    diagnostics.some(({ code }) => code === expectedCode);
  const isCutToOne = before.frames > 1 && after.frames === 1;
  const wasMoving =
    before.loop !== undefined ||
    diagnostics.some(({ code, data }) => code === "frames-dropped" && data.unit === "frames");
  const losses: Record<Loss, boolean> = {
    // An alpha channel may be opaque throughout, and then nothing is lost with it.
    transparency:
      hasDiagnostic("alpha-dropped") || (before.hasAlpha && !after.hasAlpha && options.background !== undefined),
    animation: isCutToOne && wasMoving,
    pages: isCutToOne && !wasMoving,
    depth: hasDiagnostic("depth-reduced") || (before.depth > 8 && after.depth < before.depth && !options.window),
  };
  return (Object.keys(losses) as Loss[]).filter((name) => losses[name]);
}

const copyOf = async (file: Blob): Promise<Blob> => new Blob([await file.arrayBuffer()], { type: file.type });

/** `threads` holds unless the options name their own. */
export async function convert(
  source: Source,
  options: Options,
  { threads, report, signal }: { threads?: number; report(progress: Progress): void; signal: AbortSignal },
): Promise<Result> {
  const input = await inputOf(source);
  const start = performance.now();
  const call = callOf(options, input.info);
  if (call.command === "optimize" && !input.isTheFile) {
    const { width, height, frames } = input.info;
    const format = source.drawn ? "svg" : input.info.format;
    const notes = ["This kind of file cannot be made smaller as it is. Choose another format."];
    const extension = source.file.name.split(".").at(-1) as string;
    const facts = { format, width, height, frames, extension, notes, diagnostics: [], losses: [], ms: 0 };
    return { ...facts, backend: "simd", blob: await copyOf(source.file) };
  }
  const made = await new Converter(input, { signal, threads, onProgress: throttled(report) }).make(call);
  const ms = performance.now() - start;
  const { bytes, mime, notes = [], ...facts } = made;
  const after = await probe(bytes);
  const isMovingDrawing = source.drawn && MOVING_SVG.test(await source.file.text());
  const ownExtension = call.command === "optimize" && /\.(\w+)$/.exec(source.file.name)?.[1];
  return {
    ...facts,
    notes,
    ms,
    blob: new Blob([bytes], { type: mime }),
    extension: ownExtension || extensionOf(made),
    frames: after.frames,
    losses: [...lossesOf(input.info, after, made), ...(isMovingDrawing ? (["animation"] as const) : [])],
    call: input.picture instanceof Blob ? without(made.call, ["codebook"]) : undefined,
    original: bytes.length > source.file.size ? await copyOf(source.file) : undefined,
  };
}
