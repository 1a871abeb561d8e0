// A result that replaces its own input keeps everything.

import { chmodSync, chownSync, readdirSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { describe, expect } from "vitest";
import { encode, probe } from "../../dist/index.js";
import { findSecrets, PLANTED_FILES } from "../metadata/planted.js";
import { readShared } from "../support/files.js";
import { hasShared, hasTools } from "../support/needs.js";
import { photo, test } from "./support.js";

const EXTENSIONS = { jpeg: "jpg", png: "png", webp: "webp", gif: "gif", j2k: "j2k" };

async function writePlantedFiles(directory, names) {
  const files = {};
  for (const name of names) files[`b.${EXTENSIONS[name] ?? name}`] = await PLANTED_FILES[name]();
  for (const [path, file] of Object.entries(files)) writeFileSync(`${directory}/${path}`, file);
  return files;
}

describe.runIf(hasTools("exiftool"))("metadata", () => {
  test.for(["optimize", "optimize --quality 40"])(
    "%s of a directory keeps it, unless --metadata is given",
    async (command, { cli }) => {
      const files = await writePlantedFiles(cli.cwd, [...Object.keys(EXTENSIONS), "jp2", "tiff", "avif", "svg"]);
      const listSecrets = () => Object.keys(files).map((path) => findSecrets(cli.read(path)));
      expect(cli(`${command} . -o . --overwrite`).status).toBe(0);
      expect(listSecrets()).toEqual(Object.values(files).map(findSecrets));
      expect(cli(`${command} . -o . --overwrite --metadata none`).status).toBe(0);
      expect(listSecrets().flat()).toEqual([]);
    },
  );

  test.for(Object.entries(EXTENSIONS))("thumbnail and encode of a %s keep it", async ([name, extension], { cli }) => {
    const path = `b.${extension}`;
    const files = await writePlantedFiles(cli.cwd, [name]);
    expect(cli(`thumbnail ${path} -o ${path} --overwrite --width 48`).errors).toBe("");
    expect(cli(`encode ${path} -o . --overwrite --format source`).errors).toBe("");
    expect([findSecrets(cli.read(path)), (await probe(cli.read(path))).width]).toEqual([findSecrets(files[path]), 48]);
  });

  test("denoise keeps it", async ({ cli }) => {
    const files = await writePlantedFiles(cli.cwd, ["jpeg"]);
    expect(cli("denoise b.jpg -o b.jpg --overwrite --sigma 5").status).toBe(0);
    expect(findSecrets(cli.read("b.jpg"))).toEqual(findSecrets(files["b.jpg"]));
  });

  test("a result with another name loses it as usual", async ({ cli }) => {
    await writePlantedFiles(cli.cwd, ["png"]);
    expect(cli("thumbnail *.png -o . --overwrite").status).toBe(0);
    expect(findSecrets(cli.read("b.jpg"))).toEqual([]);
  });
});

test.runIf(hasShared()).for(["gain-map.jpg", "motion-photo.jpg"])(
  "%s is not resized in place without --metadata",
  (name, { cli }) => {
    const file = readShared(`ordinary/${name}`);
    writeFileSync(`${cli.cwd}/b.jpg`, file);
    expect(cli("thumbnail b.jpg -o b.jpg --overwrite --width 9").errors).toMatch(/cannot keep, such as a gain map/);
    expect(cli.read("b.jpg")).toEqual(file);
    expect(cli("encode b.jpg -o b.jpg --overwrite --quality 20").status).toBe(0);
    expect(cli.read("b.jpg").subarray(-300)).toEqual(file.subarray(-300));
    expect(cli("thumbnail b.jpg -o b.jpg --overwrite --width 9 --metadata keep").status).toBe(0);
  },
);

test.for(["optimize . -o .", "thumbnail a.jpg -o a.jpg --width 9"])(
  "%s keeps the owner, the mode and the times",
  async (command, { cli }) => {
    const path = `${cli.cwd}/a.jpg`;
    writeFileSync(path, (await encode(photo, { effort: 0 })).bytes);
    if (process.getuid?.() === 0) chownSync(path, 1234, 5678);
    chmodSync(path, 0o664);
    utimesSync(path, 1_500_000_000.25, 1_400_000_000.5);
    const { uid, gid, mode, atimeMs, mtimeMs, size } = statSync(path);
    expect(cli(`${command} --overwrite`).status).toBe(0);
    expect(statSync(path)).toMatchObject({
      uid,
      gid,
      mode,
      atimeMs,
      mtimeMs,
      size: expect.toSatisfy((actual) => actual < size),
    });
  },
);

test.for([
  ["a.jpg", 'fs.writeFileSync("a.jpg", "edited")'],
  [".", 'fs.writeFileSync("new", "edited"), fs.renameSync("new", "a.jpg")'],
])("an input that is saved again while its job runs is not replaced, with -o %s", ([output, save], { cli }) => {
  // The save happens as late as it can: while the result is flushed, just before the rename.
  writeFileSync(
    `${cli.cwd}/editor.mjs`,
    `import fs from "node:fs";
    import { syncBuiltinESMExports } from "node:module";
    fs.fsyncSync = () => { ${save} };
    syncBuiltinESMExports();`,
  );
  const { status, stderr } = cli.shell(
    `NODE_OPTIONS="--import ./editor.mjs" "$@" thumbnail --width 9 a.jpg -o ${output} --overwrite`,
  );
  expect([status, `${stderr}`]).toEqual([1, expect.stringMatching(/changed while its job ran/)]);
  expect([`${Buffer.from(cli.read("a.jpg"))}`, readdirSync(cli.cwd)]).toEqual(["edited", ["a.jpg", "editor.mjs"]]);
});

test("a symbolic link to another input is optimized once", async ({ cli }) => {
  writeFileSync(`${cli.cwd}/a.jpg`, (await encode(photo, { effort: 0 })).bytes);
  symlinkSync("a.jpg", `${cli.cwd}/b.jpg`);
  expect(cli("optimize . -o . --overwrite --json").json()).toMatchObject([{ input: "a.jpg" }]);
});

test("an input that cannot be made smaller is left untouched", ({ cli }) => {
  cli("optimize . -o . --overwrite");
  const { ino, ctimeMs } = statSync(`${cli.cwd}/a.jpg`);
  expect(cli("optimize . -o . --overwrite").status).toBe(0);
  expect(statSync(`${cli.cwd}/a.jpg`)).toMatchObject({ ino, ctimeMs });
});
