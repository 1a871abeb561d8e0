// node thumbnail.js photo.jpg small.jpg, or deno run -A thumbnail.js photo.jpg small.jpg
import { readFile, writeFile } from "node:fs/promises";
import { argv } from "node:process";
import { thumbnail } from "blockwave";

const [input, output] = argv.slice(2);
const { bytes, width, height } = await thumbnail(await readFile(input), { width: 320 });
await writeFile(output, bytes);
console.log(`${output}: ${width} x ${height}`);
