// Fails if the Worker's bundle, with every optional format, exceeds half of Cloudflare's 64 MiB limit.
import { execSync } from "node:child_process";
import { toolEnvironment } from "./tools.js";

const MAX_BUNDLE_BYTES = 32 * 2 ** 20;

const report = `${execSync("wrangler deploy --dry-run", { env: toolEnvironment })}`;
const bundleBytes = Math.round(Number(/Total Upload: ([\d.]+) KiB/.exec(report)?.[1]) * 1024);
console.log(`The Worker's bundle has ${bundleBytes} bytes; the limit is ${MAX_BUNDLE_BYTES}.`);
if (!(bundleBytes <= MAX_BUNDLE_BYTES)) process.exitCode = 1;
