// Sources for the Hono app that need no platform.
import { createServer } from "node:http";
import { afterAll } from "vitest";
import { blockwave } from "../../dist/edge/index.js";

export const bytesOf = async (response) => new Uint8Array(await response.arrayBuffer());

/** As much of R2 as the app uses. `gets` counts downloads. With `maxBytes`, the app takes it for a store that evicts. */
export function memoryBucket(files = {}, maxBytes = undefined) {
  let version = 0;
  const objects = new Map();
  const bucket = {
    gets: 0,
    maxBytes,
    objects,
    head: async (key) => objects.get(key) ?? null,
    async get(key, { range } = {}) {
      const object = objects.get(key);
      bucket.gets++;
      const part = range ? object?.bytes.subarray(range.offset, range.offset + range.length) : object?.bytes;
      return object ? { ...object, body: new Response(part).body } : null;
    },
    put: async (key, bytes, options) =>
      objects.set(key, { key, bytes, etag: `${++version}`, size: bytes.length, ...options }),
    list: async ({ prefix }) => ({ objects: [...objects.values()].filter(({ key }) => key.startsWith(prefix)) }),
    delete: async (keys) => keys.map((key) => objects.delete(key)),
  };
  for (const [key, bytes] of Object.entries(files)) bucket.put(key, bytes);
  return bucket;
}

export const appOver = (files, config) =>
  blockwave({ log: () => {}, allowAnonymous: true, bucket: memoryBucket(files), ...config });

/** A loopback origin. `requests` lists the paths that it was asked for. */
export async function listen(handle) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    handle(request.url, response, request);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  afterAll(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
