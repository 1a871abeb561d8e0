// The body of a POST: raw bytes, which stream into the decoder, or a multipart form.

import { runJob } from "../core/job.ts";
import { BlockwaveError, invalidOption } from "../errors.ts";
import { Input } from "../io/input.ts";
import { withOneLease } from "../memory/advance.ts";
import type { MemoryBudget } from "../memory/budget.ts";
import { show } from "../options/check.ts";
import { isSameSecret } from "../signing.ts";
import type { Source } from "../types.ts";
import type { Exchange } from "./exchange.ts";

export interface Upload {
  source: Source;
  codebook?: Uint8Array;
  /** What the job draws on. */
  budget: MemoryBudget;
}

/** Parsing a form copies it into a body, and from there into its parts. */
const FORM_COPIES = 2;

export async function requireToken({ request, settings: { token, allowAnonymous } }: Exchange): Promise<void> {
  if (!token && allowAnonymous) return;
  if (!token) {
    const advice = "Set API_TOKEN and send it as `Authorization: Bearer TOKEN`, or set ALLOW_ANONYMOUS to true.";
    throw new BlockwaveError("forbidden", `The POST routes are disabled, because the service has no token. ${advice}`);
  }
  const [, given = ""] = /^Bearer +(.+)$/i.exec(request.headers.get("Authorization") ?? "") ?? [];
  if (await isSameSecret(given, token)) return;
  throw new BlockwaveError("forbidden", "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`.");
}

async function parseForm(bytes: Uint8Array, type: string): Promise<Omit<Upload, "budget">> {
  const form = await new Response(bytes as Uint8Array<ArrayBuffer>, { headers: { "Content-Type": type } })
    .formData()
    .catch(() => {
      throw invalidOption("The multipart body is malformed. Send the picture as a file part, or as the raw body.");
    });
  const pictures: Blob[] = [];
  let codebook: Blob | undefined;
  form.forEach((value, name) => {
    // A form sends an optional field that was left empty as no text, or as a file of no name and no bytes.
    if (typeof value === "string" ? value === "" : value.size === 0 && (name === "codebook" || !value.name)) return;
    if (typeof value === "string")
      throw invalidOption(`The part ${show(name)} is not a file. Give options in the query, and files a filename.`);
    if (name === "codebook") codebook = value;
    else pictures.push(value);
  });
  if (pictures.length !== 1) throw invalidOption(`The form has ${pictures.length} pictures. Send exactly one.`);
  return { source: pictures[0], codebook: codebook && new Uint8Array(await codebook.arrayBuffer()) };
}

/**
 * Lends `work` the upload. What it leaves unread is drained until `signal` aborts, so that the client gets its answer
 * and not a reset.
 */
export async function withUpload<T>(
  { request, settings }: Exchange,
  signal: AbortSignal | undefined,
  work: (upload: Upload) => Promise<T>,
): Promise<T> {
  const { limits, budget } = settings;
  const length = Number(request.headers.get("Content-Length"));
  if (length > limits.inputBytes)
    throw new BlockwaveError(
      "too-large",
      `This body has ${length} bytes; the limit is ${limits.inputBytes}. Send a smaller file.`,
    );
  if (!request.body) return work({ source: new Uint8Array(), budget });

  const reader = request.body.getReader();
  let received = 0;
  const read = async (): Promise<Uint8Array | undefined> => {
    const { value } = await reader.read();
    received += value?.length ?? 0;
    return value;
  };
  const pull = async (stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const chunk = await read();
    if (chunk) stream.enqueue(chunk);
    else stream.close();
  };
  const size = length > 0 && !request.headers.has("Content-Encoding") ? length : undefined;
  const body = Object.assign(new ReadableStream<Uint8Array>({ pull }, { highWaterMark: 0 }), { size });
  const type = request.headers.get("Content-Type") ?? "";
  try {
    if (!/^multipart\/form-data/i.test(type)) return await work({ source: body, budget });
    // A form is held whole, so it takes its share of the budget until the work is done.
    return await withOneLease(budget, async (holding) => {
      const form = await runJob({ limits, signal, budget: holding(0) }, async (job) => {
        const bytes = await new Input(body, job).rest();
        await job.account.claim(FORM_COPIES * bytes.length);
        return parseForm(bytes, type);
      });
      return work({ ...form, budget: holding(received) });
    });
  } finally {
    const { promise: aborted, resolve } = Promise.withResolvers<undefined>();
    signal?.addEventListener("abort", () => resolve(undefined));
    while (
      received <= limits.inputBytes &&
      !signal?.aborted &&
      (await Promise.race([aborted, read().catch(() => undefined)]))
    );
  }
}
