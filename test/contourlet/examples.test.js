// The examples of docs/transforms.md print what their comments say, and cover every name.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as transforms from "../../dist/transforms/index.js";
import { ROOT, run } from "../support/files.js";

test("docs/transforms.md is true", () => {
  const page = readFileSync(`${ROOT}/docs/transforms.md`, "utf8");
  const input = [...page.matchAll(/```js\n(.*?)```/gs)].map(([, code]) => code).join("\n");
  for (const name of Object.keys(transforms)) expect(input).toMatch(new RegExp(`[ (]${name}\\(`));
  const env = { ...process.env, FORCE_COLOR: "0" };
  const printed = run(process.execPath, ["--input-type=module"], { input, cwd: ROOT, env }).toString();
  expect(printed.trim().split("\n")).toEqual(
    [...input.matchAll(/^console\.log.* \/\/ (.*)$/gm)].map(([, text]) => text),
  );
}, 30000);
