// Warnings as data. Programs read `code` and `data`; `message` is for people, and may change between releases.

/** `label` in any of these is the display name of a format, such as "JPEG 2000". */
type FormatLabel = { label: string };
type MetadataKind = "icc" | "exif" | "xmp" | "iptc" | "xml" | "density" | "extendedXmp";

/** The type of `data` for each code. docs/diagnostics.md describes them. More codes may be added. */
export interface DiagnosticData {
  // The input is corrupt or incomplete.
  "pixels-missing": FormatLabel;
  "pixels-corrupt": FormatLabel;
  "input-truncated": FormatLabel;
  "input-malformed": FormatLabel;
  // A part of the input was not applied.
  "color-profile-ignored": { source: "icc" | "cicp" | "gAMA" | "cHRM" };
  "metadata-not-read": FormatLabel;
  "orientation-not-applied": FormatLabel;
  "pixel-aspect-ignored": { horizontal: number; vertical: number };
  "interlacing-ignored": FormatLabel;
  "svg-content-skipped": {
    feature: "image" | "external-resource" | "animation" | "foreign-object" | "css" | "encoding" | "glyphs";
  };
  // The output lacks a part of the input.
  "frames-dropped": { unit: "frames" | "pages"; input: "source" | "overlay" | "a" | "b" };
  "frame-timing-changed": FormatLabel;
  "alpha-dropped": FormatLabel;
  "alpha-quantized": { levelCount: number };
  "channels-dropped": { channelCount: number };
  "depth-reduced": { sourceDepth: number; outputDepth: number };
  "samples-converted": { conversion: "components-to-pixels" | "to-rgb" | "signed-to-unsigned" | "floats-clipped" };
  "metadata-dropped": { kind: MetadataKind };
  "embedded-data-dropped": { byteCount: number };
  // The request was not met as given.
  "option-ignored": { option: string };
  "option-adjusted": { option: string; value: string | number };
  "score-not-reached": { score: number; targetScore: number };
  "score-unavailable": { cause: "image-too-small" | "narrow-range" };
  "format-substituted": { requested: string; format: string };
  "memory-fallback": { setting: "effort" | "subsampling" | "quality" };
  "gpu-fallback": Record<never, never>;
}

export type DiagnosticCode = keyof DiagnosticData;

export type Diagnostic = {
  [Code in DiagnosticCode]: { code: Code; message: string; data: DiagnosticData[Code] };
}[DiagnosticCode];

export function createDiagnostic<Code extends DiagnosticCode>(
  code: Code,
  message: string,
  data: DiagnosticData[Code],
): Diagnostic {
  return { code, message, data } as Diagnostic;
}

/** The `diagnostics` and `warnings` fields of a result. */
export function toReportFields(diagnostics: Diagnostic[]): { diagnostics: Diagnostic[]; warnings: string[] } {
  return { diagnostics, warnings: diagnostics.map(({ message }) => message) };
}
