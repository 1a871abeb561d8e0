// What every route shares: settings, errors as problem documents, CORS, safe headers and one log line.
// It wraps each handler, rather than being middleware, so that a host app's own routes are left alone.

import type { Context, Handler } from "hono";
import { routePath } from "hono/route";
import { heapStatus } from "../backends/wasm/heap.ts";
import { FORMATS } from "../codecs/index.ts";
import { type BlockwaveError, HTTP_STATUS, typed } from "../errors.ts";
import type { Encoded } from "../types.ts";
import { type ConfigSource, type Settings, settingsOf } from "./config.ts";

export interface Exchange {
  request: Request;
  url: URL;
  /** The path that the app is mounted under, without a final slash. */
  base: string;
  settings: Settings;
  /** Fields for the log line. */
  notes: Record<string, unknown>;
  /** Keeps `work` going after the answer, or after the client has gone. */
  keepAlive(work: Promise<unknown>): void;
}

const RETRY_AFTER_SECONDS = 2;
const EXPOSED_HEADERS =
  "ETag, Link, Retry-After, Blockwave-Backend, Blockwave-Cache, Blockwave-Width, Blockwave-Height, Blockwave-Warnings, Blockwave-Diagnostics, Blockwave-Source-Bytes";
/** An SVG that is opened by itself is a page. This lets it run nothing and fetch nothing. */
const CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; sandbox";
/** The status that nginx logs for a client that disconnected. */
const CLIENT_CLOSED_REQUEST = 499;
const MAX_LOGGED_PATH = 512;

/** This data centre's cache. Other hosts have none. */
export const localCache = (): Cache | undefined => (globalThis.caches as CacheStorage & { default?: Cache })?.default;

export function problem({ code, message, data }: BlockwaveError, status: number = HTTP_STATUS[code]): Response {
  const headers = new Headers({
    "Content-Type": "application/problem+json",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
  });
  if (code === "busy") headers.set("Retry-After", `${RETRY_AFTER_SECONDS}`);
  const title = code[0].toUpperCase() + code.slice(1).replace("-", " ");
  return new Response(JSON.stringify({ type: `urn:blockwave:${code}`, title, status, detail: message, code, data }), {
    status,
    headers,
  });
}

export function pictureResponse({
  bytes,
  format,
  mime,
  backend,
  width,
  height,
  warnings,
  diagnostics,
}: Encoded): Response {
  const headers = new Headers({
    "Content-Type": mime,
    "Content-Length": `${bytes.length}`,
    "Blockwave-Backend": backend,
    "Blockwave-Width": `${width}`,
    "Blockwave-Height": `${height}`,
  });
  const { traits, extensions, bareMime, bareExtensions } = FORMATS[format];
  const [extension] = (mime === bareMime && bareExtensions) || extensions;
  // A browser, and the page of /docs, would otherwise try to show it.
  if (!traits.isForBrowsers && !traits.isVector)
    headers.set("Content-Disposition", `attachment; filename="picture.${extension}"`);
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const toAsciiJson = (value: unknown): string => JSON.stringify(value).replace(/[^ -~]/g, escaped);
  if (warnings.length > 0) {
    headers.set("Blockwave-Warnings", toAsciiJson(warnings));
    headers.set("Blockwave-Diagnostics", toAsciiJson(diagnostics.map(({ code, data }) => ({ code, data }))));
  }
  return new Response(bytes as Uint8Array<ArrayBuffer>, { headers });
}

function allowOrigin(headers: Headers, request: Request, cors: string[]): void {
  const origin = cors.includes("*") ? "*" : cors.find((allowed) => allowed === request.headers.get("Origin"));
  if (cors.length > 0 && origin !== "*") headers.append("Vary", "Origin");
  if (!origin) return;
  headers.set("Access-Control-Allow-Origin", origin);
  headers.set("Access-Control-Expose-Headers", EXPOSED_HEADERS);
  if (request.method !== "OPTIONS") return;
  headers.set("Access-Control-Allow-Headers", "Accept, Authorization, Content-Type, If-None-Match");
  headers.set("Access-Control-Allow-Methods", headers.get("Allow") ?? "");
  headers.set("Access-Control-Max-Age", "86400");
}

function keepAliveIn(context: Context): Exchange["keepAlive"] {
  return (work) => {
    const settled = work.catch(() => undefined); // Whoever awaits `work` reports its failure.
    try {
      context.executionCtx.waitUntil(settled);
    } catch {
      // Hosts other than workerd have no execution context, and need none.
    }
  };
}

/** `path` is the route's own, without a wildcard. `usualCors` holds where the settings list no origins. */
export function route<Env>(
  source: ConfigSource<Env>,
  path: string,
  answer: (exchange: Exchange) => Response | Promise<Response>,
  usualCors: string[] = [],
): Handler {
  return async (context) => {
    const start = Date.now();
    const request = context.req.raw;
    const url = new URL(request.url);
    const notes: Exchange["notes"] = {};
    let settings: Settings | undefined;
    let response: Response;
    try {
      settings = settingsOf(source, context.env);
      const mountDepth = routePath(context).replace(/\/\*$/, "").split("/").length - path.split("/").length;
      const base = url.pathname.split("/", mountDepth + 1).join("/");
      const keepAlive = keepAliveIn(context);
      const work = (async () => answer({ request, url, base, settings, notes, keepAlive }))();
      keepAlive(work);
      response = await work;
    } catch (thrown) {
      const error = typed(thrown);
      if (!request.signal.aborted) Object.assign(notes, { code: error.code, detail: error.message });
      response = request.signal.aborted ? new Response(null, { status: CLIENT_CLOSED_REQUEST }) : problem(error);
    }
    response.headers.set("X-Content-Type-Options", "nosniff");
    response.headers.set("Content-Security-Policy", response.headers.get("Content-Security-Policy") ?? CONTENT_POLICY);
    allowOrigin(response.headers, request, settings?.cors.length ? settings.cors : usualCors);
    // The query is left out, as it may hold a signature, and so is one in the path.
    const line = {
      method: request.method,
      path: url.pathname.replace(/\/~\d+\.[\w-]{43}\//, "/").slice(0, MAX_LOGGED_PATH),
      status: response.status,
      ms: Date.now() - start,
    };
    settings?.log({
      ...line,
      bytes: Number(response.headers.get("Content-Length")),
      wasmBytes: heapStatus().size,
      ...notes,
    });
    return response;
  };
}
