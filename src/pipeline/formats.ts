// Which format a call writes, where its options do not simply name one.
import { DEFAULT_FORMATS, FORMATS } from "../codecs/index.ts";
import type { Header, Reader } from "../core/codec.ts";
import { hasAlpha } from "../core/rows.ts";
import { BlockwaveError, invalidOption } from "../errors.ts";
import { RATE_OPTIONS } from "../options/check.ts";
import { ENCODE_OPTIONS, type EncodeOptions, type Settled } from "../options/schema.ts";
import type { OutputFormat, Shape } from "../types.ts";
import { Reel } from "./reel.ts";

export function defaultFormat(shape: Shape, options: EncodeOptions, reader: Reader): OutputFormat {
  const { opaque, exact } = DEFAULT_FORMATS;
  for (const [name, { formats }] of Object.entries(ENCODE_OPTIONS)) {
    const isGiven = (options[name as keyof EncodeOptions] ?? false) !== false;
    if (isGiven && formats && !formats.includes(opaque) && !formats.includes(exact))
      throw invalidOption(`${name} applies to ${formats.join(", ")}. Give format as well.`);
  }
  return options.lossless || options.colors || hasAlpha(shape) || reader instanceof Reel ? exact : opaque;
}

/** The options that write a file like the one of `header`. What was lossless stays so, unless a rate is given. */
function likeSource(header: Header, options: object): EncodeOptions {
  const { traits, bareMime } = FORMATS[header.format];
  const staysExact =
    traits.lossless === "optional" && header.isLossless && !RATE_OPTIONS.some((name) => name in options);
  return {
    format: header.format as OutputFormat,
    ...(staysExact && { lossless: true }),
    ...(bareMime && header.mime === bareMime && { container: false }),
  };
}

/** Turns the formats "source" and "auto" into what the pipeline goes by. */
export function settleFormat<Options extends { format?: OutputFormat | "source" | "auto" }>(
  options: Options,
  header: Header,
  isForBrowsers = false,
): Settled<Options> {
  const { format, ...others } = options;
  if (format === "auto") return { ...others, isAuto: true };
  if (format !== "source") return options as Settled<Options>;
  const { label, traits, writer } = FORMATS[header.format];
  if (isForBrowsers && !traits.isForBrowsers) return { anim: true, ...others };
  if (!writer)
    throw new BlockwaveError(
      "unsupported-format",
      `Blockwave reads ${label}, but does not write it. Name another format.`,
    );
  return { anim: true, ...likeSource(header, options), ...others };
}
