// The Hono app over a folder, with a cache on the disk.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { createAdaptorServer } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { cachePath } from "../../backends/cache-path.node.ts";
import { type Bindings, blockwave, type Config, checkSettings, notFound } from "../../edge/index.ts";
import { digest } from "../../edge/variant.ts";
import { BlockwaveError, messageOf } from "../../errors.ts";
import { diskCache, folder } from "../../node/index.ts";
import { keepLoneJobsHere } from "../../threads/dispatch.ts";
import type { Call } from "../call.ts";
import { printResult } from "../terminal.ts";

/** The Worker's settings that it takes from the environment. ORIGIN is not one, so that a path is always the folder's. */
const SETTINGS = [
  "PRESETS",
  "DEFAULTS",
  "LIMITS",
  "ALLOWED_ORIGINS",
  "CORS_ORIGINS",
  "CACHE_CONTROL",
  "SIGNING_KEY",
  "API_TOKEN",
  "ALLOW_ANONYMOUS",
  "TIMEOUT_MS",
  "ALLOWED_FORMATS",
];
/** The pages that the Worker has as assets. The bundle of the command line lies beside them. */
const PAGES = fileURLToPath(new URL("../site", import.meta.url));

/** Behind a proxy that ends TLS, the addresses that IIIF hands out must be https ones, or a page may not load them. */
function asAddressed(request: Request): Request {
  const { url, method, headers, signal } = request;
  const isSecure = /^https\b/i.test(headers.get("X-Forwarded-Proto") ?? "") && ["GET", "HEAD"].includes(method);
  return isSecure ? new Request(url.replace(/^http:/, "https:"), { method, headers, signal }) : request;
}

export async function run(call: Call): Promise<void> {
  const {
    port = 8787,
    host = "127.0.0.1",
    cache,
    cacheBytes,
    ...guards
  } = call.options as Config & { port?: number; host?: string; cache?: string; cacheBytes?: number };
  const [path] = call.operands;
  const bucket = folder(path);
  const usualCache = cachePath("variants", await digest(resolve(path)));
  const variants = cacheBytes === 0 ? undefined : diskCache(cache ?? usualCache, { maxBytes: cacheBytes });
  const config = { ...guards, bucket, variants, log: call.quiet ? () => undefined : undefined };
  const bindings: Bindings = Object.fromEntries(
    SETTINGS.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])),
  );
  checkSettings(config, bindings);
  keepLoneJobsHere(false);

  const app = blockwave(config);
  app.get("/", (context) => context.redirect("/docs"));
  app.get(
    "/*",
    serveStatic({ root: PAGES, rewriteRequestPath: (page) => (page.includes(".") ? page : `${page}.html`) }),
  );
  app.all("/*", notFound(config));
  const server = createAdaptorServer({
    fetch: (request) => app.fetch(asAddressed(request), bindings),
    overrideGlobalObjects: false,
  });
  await once(server.listen(port, host), "listening").catch((cause) => {
    throw new BlockwaveError(
      "io",
      `Port ${port} of ${host} cannot be used: ${messageOf(cause)}. Choose another with --port.`,
      { cause },
    );
  });
  const url = `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  printResult(call, { url }, [
    `Serving ${path} at ${url}`,
    `A thumbnail:  ${url}/image/width=320/NAME`,
    `Deep zoom:    ${url}/view?id=NAME`,
    `The API:      ${url}/docs`,
  ]);
}
