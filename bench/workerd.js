// The deployed bundle, straight on workerd: `wrangler dev` would put its own proxy in front.
import { resolve } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { bundleWorker } from "../scripts/worker-bundle.js";

export function deployedWorker({ bindings } = {}) {
  return new Miniflare(
    convertV4MiniflareOptions({
      ...bundleWorker(resolve("build/worker")),
      compatibilityDate: "2026-12-08",
      unsafeDirectSockets: [{ host: "127.0.0.1" }],
      cf: false,
      handleStructuredLogs: () => undefined,
      bindings: { ALLOW_ANONYMOUS: "true", ...bindings },
    }),
  );
}
