// The POST routes: each takes a picture as its body and options as its query.

import { runWithDeadline } from "../core/deadline.ts";
import { decodeToFile } from "../decode-to-file.ts";
import { encode, optimize, probe, thumbnail } from "../index.ts";
import { checkOptions } from "../options/check.ts";
import type { Fields } from "../options/fields.ts";
import { COMMON_OPTIONS, ENCODE_OPTIONS, OPTIMIZE_OPTIONS, THUMBNAIL_OPTIONS } from "../options/schema.ts";
import { fromText } from "../options/text.ts";
import { DECODE_FILE_OPTIONS } from "../pipeline/transcode.ts";
import type { Encoded, Info, Source } from "../types.ts";
import { getJobOptions } from "./config.ts";
import { type Exchange, pictureResponse } from "./exchange.ts";
import { requireToken, withUpload } from "./upload.ts";

export interface Operation {
  summary: string;
  options: Fields;
  run(source: Source, options: object): Promise<Encoded | Info>;
}

export const OPERATIONS: Record<string, Operation> = {
  encode: { summary: "Convert a picture to another format", options: ENCODE_OPTIONS, run: encode },
  decode: {
    summary: "Decode a picture, to PNG unless format says otherwise",
    options: DECODE_FILE_OPTIONS,
    run: decodeToFile,
  },
  thumbnail: { summary: "Resize a picture", options: THUMBNAIL_OPTIONS, run: thumbnail },
  optimize: { summary: "Make a file smaller in its own format", options: OPTIMIZE_OPTIONS, run: optimize },
  info: { summary: "Read a picture's header", options: COMMON_OPTIONS, run: probe },
};

export async function operate(operation: Operation, exchange: Exchange): Promise<Response> {
  const { request, url, settings } = exchange;
  await requireToken(exchange);
  // The deadline covers the upload too, so it is read before the other options, whose errors wait for the body to drain.
  const requestedTimeoutMs = Number(url.searchParams.get("timeout-ms"));
  const timeoutMs = requestedTimeoutMs >= 1 ? Math.min(requestedTimeoutMs, settings.timeoutMs) : settings.timeoutMs;
  const result = await runWithDeadline({ signal: request.signal, timeoutMs }, (signal) =>
    withUpload(exchange, signal, ({ source, codebook, budget }) => {
      const requested = checkOptions(operation.options, fromText(operation.options, url.searchParams));
      return operation.run(source, { ...requested, ...getJobOptions(settings, requested), codebook, budget, signal });
    }),
  );
  const response = "bytes" in result ? pictureResponse(result) : Response.json(result);
  if ("sourceBytes" in result) response.headers.set("Blockwave-Source-Bytes", `${result.sourceBytes}`);
  response.headers.set("Cache-Control", "no-store");
  return response;
}
