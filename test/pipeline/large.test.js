// Camera-sized pictures in little memory.
import { describe, expect, test } from "vitest";
import { thumbnail } from "../../dist/index.js";
import { readShared } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { chunked } from "../support/pictures.js";
import { jpegtran } from "../support/tools.js";

const MIB = 2 ** 20;

describe.runIf(hasShared())("a 12 MP photo", async () => {
  const photo = () => readShared("corpus/camera/12mp.jpg");

  test.runIf(hasTools("jpegtran"))(
    "gives one thumbnail from a stream, in 2 MiB if baseline and in 4 if progressive",
    async () => {
      const baseline = await thumbnail(chunked(photo(), 65536), { width: 320, limits: { memoryBytes: 2 * MIB } });
      const progressive = await thumbnail(chunked(jpegtran(photo(), "-progressive"), 65536), {
        width: 320,
        limits: { memoryBytes: 4 * MIB },
      });
      expect(progressive).toEqual(baseline);
      expect(baseline.warnings).toEqual([]);
    },
  );

  test("is turned at full size within a Worker's budget", async () => {
    expect(await thumbnail(photo(), { rotate: 90, limits: { memoryBytes: 80 * MIB } })).toMatchObject({
      width: 3036,
      height: 4048,
    });
  });
});
