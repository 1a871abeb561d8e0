// Describes the library's diagnostics and errors with the app's labels and units. It reads only `code` and `data`.
// Those that name no option and no quantity are shown with the library's own message.
import type { Diagnostic } from "@lib/diagnostics.js";
import { type ErrorData, messageOf } from "@lib/errors.js";
import { labelOf, sizeText } from "./words.ts";

const SOURCE_UNREADABLE = "This file was moved, deleted or saved over since it was opened. Open it again.";

const quoteLabel = (option: string): string => `“${labelOf(option)}”`;

export function describeDiagnostic({ code, data, message }: Diagnostic): string {
  switch (code) {
    case "alpha-dropped":
      return `${data.label} has no transparency, so the image was put on white. Set ${quoteLabel("background")} to choose the colour, or use a format with transparency.`;
    case "frames-dropped":
      return `Only the first of this file's ${data.unit} was taken. Set ${quoteLabel("page")} to choose another.`;
    case "depth-reduced":
      return `The result keeps ${data.outputDepth} of ${data.sourceDepth} bits a sample. PNG and JPEG 2000 keep up to 16.`;
    case "channels-dropped":
      return `This file has ${data.channelCount} extra channels, which were left out.`;
    case "samples-converted":
      return data.conversion === "components-to-pixels"
        ? "This file's components were converted to pixels, so the copy is not exact."
        : message;
    case "embedded-data-dropped":
      return `${sizeText(data.byteCount)} of embedded data, such as a video or a depth map, were left out. Set ${quoteLabel("metadata")} to “Keep all” to keep them.`;
    case "option-ignored":
      return `${quoteLabel(data.option)} does not apply to this result.`;
    case "score-not-reached":
      return `The best result scores ${Math.floor(10 * data.score) / 10}, short of ${data.targetScore}. Lower ${quoteLabel("targetScore")}, or use a lossless format.`;
    case "score-unavailable":
      return data.cause === "narrow-range"
        ? `These samples use little of their range, so a score cannot measure them. Set ${quoteLabel("quality")} or ${quoteLabel("window")}.`
        : message;
    default:
      return message;
  }
}

function describeLimit({ limit, actual, maximum }: Extract<ErrorData, { reason: "limit-exceeded" }>): string {
  const advice = "Use a smaller image.";
  if (limit === "pixels")
    return `This job has ${Math.ceil(actual / 1e6)} megapixels; the limit is ${Math.floor(maximum / 1e6)}. ${advice}`;
  if (limit === "inputBytes") return `This file is larger than the limit of ${sizeText(maximum)}. ${advice}`;
  if (limit === "memoryBytes")
    return `This job needs ${sizeText(actual)} of memory; the limit is ${sizeText(maximum)}. ${advice}`;
  return `This image has ${actual} ${limit}; the limit is ${maximum}. ${advice}`;
}

export function describeError(error: unknown): string {
  const { name, data } = (error ?? {}) as { name?: string; data?: ErrorData };
  // The browser's own read failures are DOMExceptions.
  if (name === "NotFoundError" || name === "NotReadableError") return SOURCE_UNREADABLE;
  switch (data?.reason) {
    case "source-unreadable":
      return SOURCE_UNREADABLE;
    case "limit-exceeded":
      return describeLimit(data);
    case "target-too-small":
      return `The smallest ${data.label} of this image has ${sizeText(data.smallestBytes)}, more than the ${sizeText(data.targetBytes)} asked for. Raise ${quoteLabel("targetBytes")}, or shrink the image.`;
    case "options-conflict":
      return `${data.options.map(quoteLabel).join(" and ")} exclude each other. Set only one.`;
    case "pixels-missing":
      return `Part of this ${data.label} is missing or damaged. Get a new copy of the file, or turn on ${quoteLabel("partial")}.`;
    default:
      return messageOf(error);
  }
}
