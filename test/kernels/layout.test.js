import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { filesUnder } from "../../scripts/build/files.js";
import { describeShader } from "../../scripts/build/reflect.js";

test("every shader has a namesake in assembly/", () => {
  const stemOf = (path) => path.replace("shaders/", "assembly/").replace(/\..*/, "");
  const hasNamesake = (path) => [".ts", ".reference.ts"].some((ending) => existsSync(stemOf(path) + ending));
  const shaders = filesUnder("shaders", /\.wgsl$/).filter((path) => !path.startsWith("shaders/common/"));
  expect(shaders.filter((path) => !hasNamesake(path))).toEqual([]);
});

test("the map of formulas names only files that exist", () => {
  const page = readFileSync("docs/kernels.md", "utf8");
  const paths = [...page.matchAll(/\]\(\.\.\/([^)#]+)\)/g)].map(([, path]) => path);
  expect(paths.length).toBeGreaterThan(30);
  expect(paths.filter((path) => !existsSync(path))).toEqual([]);
});

test("the build refuses a workgroup array that an override sizes", () => {
  const code = "override SIZE: u32 = 4;\nvar<workgroup> tile: array<i32, 2 * SIZE>;";
  expect(() => describeShader("a.wgsl", code)).toThrow(/per pipeline/);
});
