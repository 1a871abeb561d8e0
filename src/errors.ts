import type { Diagnostic } from "./diagnostics.ts";

/** Each error code with the HTTP status that it is served as. */
export const HTTP_STATUS = {
  "invalid-option": 400,
  forbidden: 403,
  "not-found": 404,
  "too-large": 413,
  "unsupported-format": 415,
  "corrupt-input": 422,
  warning: 422,
  io: 500,
  internal: 500,
  "backend-unavailable": 501,
  "upstream-failed": 502,
  busy: 503,
  timeout: 504,
} as const;

export type ErrorCode = keyof typeof HTTP_STATUS;

/** The values behind an error, where `code` alone does not identify its cause. More reasons may be added. */
export type ErrorData =
  | { reason: "limit-exceeded"; limit: string; actual: number; maximum: number }
  | { reason: "target-too-small"; label: string; targetBytes: number; smallestBytes: number }
  | { reason: "options-conflict"; options: [string, string] }
  | { reason: "pixels-missing"; label: string }
  | { reason: "format-not-allowed"; format: string }
  | { reason: "source-unreadable" }
  | { reason: "signature-expired" }
  | { reason: "warning"; diagnostics: Diagnostic[] };

/** Programs read `code` and `data`. The message says what was found, what was allowed and what to do next. */
export class BlockwaveError extends Error {
  override readonly name = "BlockwaveError";
  readonly data: ErrorData | undefined;

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions & { data?: ErrorData },
  ) {
    super(message, options);
    this.data = options?.data;
  }
}

export function invalidOption(message: string, data?: ErrorData): BlockwaveError {
  return new BlockwaveError("invalid-option", message, { data });
}

export function createConflictError(...options: [string, string]): BlockwaveError {
  return invalidOption(`${options.join(" and ")} exclude each other. Give only one.`, {
    reason: "options-conflict",
    options,
  });
}

/** Implements `failOnWarning`. */
export function rejectWarnings(diagnostics: Diagnostic[]): void {
  if (diagnostics.length === 0) return;
  const warnings = diagnostics.map(({ code, message }) => `[${code}] ${message}`).join(" ");
  throw new BlockwaveError("warning", `failOnWarning is set: ${warnings}`, {
    data: { reason: "warning", diagnostics },
  });
}

/** `corrupt("PNG", "its palette is missing")` */
export function corrupt(label: string, cause: string): BlockwaveError {
  return new BlockwaveError("corrupt-input", `This ${label} is damaged: ${cause}. Get a new copy of the file.`);
}

/** `unsupported("JPEG", "hierarchical coding")` */
export function unsupported(label: string, feature: string): BlockwaveError {
  return new BlockwaveError(
    "unsupported-format",
    `This ${label} uses ${feature}, which Blockwave does not read. Convert it with another tool first.`,
  );
}

/** For a file that stops before its pixels begin. */
export function endsEarly(label: string): BlockwaveError {
  return corrupt(label, "the file ends early");
}

export function targetTooSmall(label: string, targetBytes: number, smallestBytes: number): BlockwaveError {
  return invalidOption(
    `The smallest ${label} of this picture has ${smallestBytes} bytes, more than the ${targetBytes} asked for. ` +
      "Raise targetBytes or bpp, or shrink the picture.",
    { reason: "target-too-small", label, targetBytes, smallestBytes },
  );
}

/** For `catch`, after reading a part that a file can do without. */
export function ignoreDamage(error: unknown): undefined {
  if (error instanceof BlockwaveError && error.data?.reason === "format-not-allowed") throw error;
  if (error instanceof BlockwaveError && (error.code === "corrupt-input" || error.code === "unsupported-format"))
    return undefined;
  throw error;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Keeps a typed error, and wraps any other as `internal`. */
export function typed(error: unknown): BlockwaveError {
  if (error instanceof BlockwaveError) return error;
  return new BlockwaveError("internal", `Blockwave failed: ${messageOf(error)}. Please report it.`, { cause: error });
}
