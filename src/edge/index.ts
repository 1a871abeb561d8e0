// The entry `blockwave/hono`.

import { type Handler, Hono } from "hono";
import { heapStatus } from "../backends/wasm/heap.ts";
import { BlockwaveError, invalidOption } from "../errors.ts";
import { foreignBytes } from "../memory/foreign.ts";
import { VERSION } from "../version.ts";
import { OPERATIONS, operate } from "./api.ts";
import type { Bindings } from "./bindings.ts";
import { type ConfigSource, settingsOf } from "./config.ts";
import { type Exchange, problem, route } from "./exchange.ts";
import { serveIiif } from "./iiif/index.ts";
import { serveImage } from "./image.ts";
import { openApiDocument } from "./openapi.ts";
import { enqueue } from "./queue.ts";
import { parseImageOptions } from "./url-options.ts";

export type { OptionList } from "./bindings.ts";
export type { Config, ConfigSource } from "./config.ts";
export { consumer } from "./queue.ts";
export type { Bindings };

function health({ settings }: Exchange): Response {
  const body = {
    status: "ok",
    version: VERSION,
    wasmBytes: heapStatus().size,
    foreignBytes: foreignBytes(),
    ...settings.budget.status,
    heldBytes: settings.budget.heldBytes,
  };
  return Response.json(body, { headers: { "Cache-Control": "no-store" } });
}

/** Answers a preflight, or a method that the route lacks. */
function otherMethod({ request }: Exchange, allowed: string): Response {
  const response =
    request.method === "OPTIONS"
      ? new Response(null, { status: 204 })
      : problem(invalidOption(`This route takes ${allowed}.`), 405);
  response.headers.set("Allow", allowed);
  return response;
}

/** For `app.all("/*", notFound())` after the last route, where the app is the whole service. */
export function notFound<Env>(config: ConfigSource<Env> = {}): Handler {
  return route(config, "", () => {
    throw new BlockwaveError("not-found", "There is no such route. /docs lists them.");
  });
}

/** Throws at a setting that requests would fail on, so that a server can say so when it starts. */
export function checkSettings<Env>(config: ConfigSource<Env>, env: Env): void {
  const { presets, defaults } = settingsOf(config, env);
  for (const text of ["", ...Object.keys(presets).map((name) => `preset=${name}`)])
    parseImageOptions(text, presets, defaults);
}

/**
 * The API and the thumbnailer as a Hono app.
 * @example app.route("/media", blockwave({ allowedOrigins: ["https://photos.example.com"] }));
 */
export function blockwave<Env extends object = Bindings>(config: ConfigSource<Env> = {}): Hono<{ Bindings: Env }> {
  const app = new Hono<{ Bindings: Env }>();
  const add = (
    method: "GET" | "POST",
    pattern: string,
    answer: (exchange: Exchange) => Response | Promise<Response>,
    usualCors?: string[],
  ): void => {
    const allowed = method === "GET" ? ["GET", "HEAD"] : [method];
    const dispatch = (exchange: Exchange): Response | Promise<Response> =>
      allowed.includes(exchange.request.method) ? answer(exchange) : otherMethod(exchange, allowed.join(", "));
    app.all(pattern, route(config, pattern.replace("/*", ""), dispatch, usualCors));
  };
  for (const [name, operation] of Object.entries(OPERATIONS))
    add("POST", `/v1/${name}`, (exchange) => operate(operation, exchange));
  add("POST", "/v1/variants", enqueue);
  add("GET", "/image/*", serveImage);
  add("GET", "/iiif/3/*", serveIiif, ["*"]);
  add("GET", "/openapi.json", ({ base }) => Response.json(openApiDocument(base)));
  add("GET", "/healthz", health);
  return app;
}
