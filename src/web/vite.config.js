// Builds the app into build/site, beside the Worker's other assets. "@lib" is the built library.

import { fileURLToPath } from "node:url";
import { normalizePath } from "vite";
import { VitePWA } from "vite-plugin-pwa";

const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const manifest = {
  name: "Blockwave",
  short_name: "Blockwave",
  description: "Compress pictures on your own device.",
  theme_color: "#4f46e5",
  background_color: "#f6f6f9",
  icons: [
    { src: "/icon.svg", sizes: "any", type: "image/svg+xml" },
    { src: "/icon.png", sizes: "512x512", type: "image/png" },
    { src: "/icon.png", sizes: "512x512", type: "image/png", purpose: "maskable" },
  ],
};

// The service worker answers for these files alone, so the Worker's routes never pass through it.
const workbox = {
  globPatterns: ["index.html", "icon.*", "assets/*", "samples/photo.jpg"],
  // The AVIF encoder is the largest file.
  maximumFileSizeToCacheInBytes: 4 * 2 ** 20,
  navigateFallback: null,
  ignoreURLParametersMatching: [/./],
  // A tab that has work open goes on with the files of its own version, which state/updates.ts sets aside.
  runtimeCaching: [
    { urlPattern: /\/assets\/[\w.-]+$/, handler: "CacheFirst", options: { cacheName: "blockwave-earlier" } },
  ],
  clientsClaim: true,
  inlineWorkboxRuntime: true,
};

// A binary is named by its hash alone, so that one which bundles know by different names is stored once.
const assetFileNames = ({ names }) => `assets/${names[0].endsWith(".wasm") ? "" : "[name]-"}[hash][extname]`;
const rolldownOptions = { output: { assetFileNames } };

/** What the code uses of tsconfig.json's `lib` list, and Safari 18 lacks. */
const POLYFILLS = [
  "symbol/dispose",
  "symbol/async-dispose",
  "map/get-or-insert",
  "map/get-or-insert-computed",
  "weak-map/get-or-insert-computed",
  "typed-array/from-base64",
  "typed-array/to-base64",
  "typed-array/from-hex",
  "typed-array/to-hex",
].map((feature) => `import "core-js/es/${feature}.js";`);
const ENTRY_MODULES = ["src/web/main.tsx", "src/web/worker/main.ts", "dist/threads/thread.web.js"].map((path) =>
  normalizePath(fromRoot(path)),
);

const injectPolyfills = () => ({
  name: "inject-polyfills",
  transform: (code, id) => (ENTRY_MODULES.includes(id) ? POLYFILLS.join("") + code : null),
});

export default {
  logLevel: "warn",
  resolve: { alias: { "@lib": fromRoot("dist") } },
  worker: { format: "es", rolldownOptions, plugins: () => [injectPolyfills()] },
  // The content security policy refuses to fetch data: URLs, so nothing is inlined.
  build: {
    target: ["safari18", "firefox128", "chrome128"],
    outDir: fromRoot("build/site"),
    emptyOutDir: false,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    rolldownOptions,
  },
  plugins: [injectPolyfills(), VitePWA({ injectRegister: false, includeManifestIcons: false, manifest, workbox })],
};
