// Runs before each test file in Node. Every file must leave the heap empty.
import { existsSync } from "node:fs";
import { afterAll, expect } from "vitest";
import { heapStatus } from "../../dist/backends/wasm/heap.js";
import { closeGpu } from "../../dist/backends/webgpu/device.js";

const SWIFTSHADER = "/usr/lib/chromium/vk_swiftshader_icd.json";
if (!process.env.VK_ICD_FILENAMES && existsSync(SWIFTSHADER)) process.env.VK_ICD_FILENAMES = SWIFTSHADER;

/** Vitest compares typed arrays one value at a time, which takes seconds for a photo. Unequal ones are still left to it. */
const bytesOf = ({ buffer, byteOffset, byteLength }) => Buffer.from(buffer, byteOffset, byteLength);
expect.addEqualityTesters([
  (a, b) => (ArrayBuffer.isView(a) && a.constructor === b?.constructor && bytesOf(a).equals(bytesOf(b))) || undefined,
]);

afterAll(async () => {
  await closeGpu();
  expect(heapStatus().used, "heap bytes left allocated").toBe(0);
});
