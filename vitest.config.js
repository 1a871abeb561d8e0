// Tests run against dist/, as users do. Files named *.workerd.test.js run inside workerd, the rest in Node.
import { cloudflareTest } from "@cloudflare/vitest-plugin";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

const IN_WORKERD = "test/**/*.workerd.test.js";
const OF_THE_APP = "test/web/*.test.js";
/** These start first, so that no core waits for one of them at the end. */
const SLOW = /shaders\/compilers|web\/app|cli\/cli|memory\/need|pipeline\/properties/;
class SlowFirst extends BaseSequencer {
  sort = async (files) => (await super.sort(files)).sort((a, b) => SLOW.test(b.moduleId) - SLOW.test(a.moduleId));
}
const timeouts = { testTimeout: 120_000, hookTimeout: 120_000 };
const inNode = {
  ...timeouts,
  execArgv: ["--expose-gc"],
  setupFiles: ["test/support/setup.js"],
  server: { deps: { external: [/\/dist\//] } },
};

export default defineConfig({
  test: {
    // Each test mostly computes on one core, so there is one worker for each.
    maxWorkers: "100%",
    sequence: { sequencer: SlowFirst },
    projects: [
      { test: { ...inNode, name: "node", include: ["test/**/*.test.js"], exclude: [IN_WORKERD, OF_THE_APP] } },
      { test: { ...inNode, name: "app", include: [OF_THE_APP] } },
      {
        plugins: [cloudflareTest({ wrangler: { configPath: "./wrangler.toml" } })],
        test: { ...timeouts, name: "workerd", include: [IN_WORKERD], silent: "passed-only" },
      },
    ],
  },
});
