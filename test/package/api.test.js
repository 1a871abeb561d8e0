// The public names. A fixture is what a release had: each of its names must still be there.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { tuningIn } from "../../dist/backends/webgpu/profile.js";
import { VERSION } from "../../dist/version.js";
import { ROOT, run } from "../support/files.js";
import { publicNames } from "./names.js";

/** Each has its upgrade step in CHANGELOG.md. */
const CHANGED_DEFAULTS = ["option decode lossless flag = false"];

const read = (path) => readFileSync(`${ROOT}/${path}`, "utf8");

/** A line for each value of a choice and each extension of a format, since later releases may add more. */
function singly(line) {
  const [, before, values, after] = /^(.* )(\S*[|,]\S*)(.*)$/.exec(line) ?? [];
  return values ? values.split(/[|,]/).map((value) => before + value + after) : [line];
}

test.each(["public-names.txt", "public-names-0.2.txt", "public-names-0.3.txt"])(
  "every name of %s is still there",
  async (fixture) => {
    const present = new Set((await publicNames()).flatMap(singly));
    const released = read(`test/fixtures/${fixture}`).trim().split("\n").flatMap(singly);
    expect(released.filter((name) => !present.has(name) && !CHANGED_DEFAULTS.includes(name))).toEqual([]);
  },
);

test("a tuning profile of version 1 is read", async () => {
  const { default: hash } = await import("../../dist/shaders/hash.js");
  const profile = read("test/fixtures/tuning-1.json").replace("SHADER_HASH", hash);
  expect(tuningIn(profile, { name: "example", runtime: "dawn" })).toMatchObject({
    upload: "mapped",
    groupSizes: { "jpeg.encode": 64 },
  });
});

test("the version is package.json's", () => expect(VERSION).toBe(JSON.parse(read("package.json")).version));

test("docs/options.md is current", () =>
  expect(`${run(process.execPath, ["scripts/options-page.js"], { cwd: ROOT })}`).toBe(read("docs/options.md")));
