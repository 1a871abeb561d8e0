// The parts of Cloudflare's bindings that the Worker uses, so that its types need no other package.
import type { ByteSource, Format, Limits } from "../types.ts";

export interface R2Object {
  key: string;
  etag: string;
  size: number;
  httpMetadata?: { contentType?: string; cacheControl?: string };
  customMetadata?: Record<string, string>;
  /** Set by `folder`. It spares the bytes a trip through the thread that answers requests. */
  source?: ByteSource;
}

export interface R2Bucket {
  /** Set by `diskCache`, whose copies are as near as the Cache API's, and so count as hits. */
  isLocal?: boolean;
  /** Set by a store that evicts entries above this size. Only such a store keeps variants of unsigned URLs. */
  maxBytes?: number;
  head(key: string): Promise<R2Object | null>;
  get(
    key: string,
    options?: { range?: { offset: number; length: number } },
  ): Promise<(R2Object & { body: ReadableStream }) | null>;
  put(key: string, value: Uint8Array, options: Pick<R2Object, "httpMetadata" | "customMetadata">): Promise<unknown>;
  list(options: { prefix: string }): Promise<{ objects: R2Object[] }>;
  delete(keys: string[]): Promise<void>;
}

export interface Queue {
  send(body: unknown): Promise<unknown>;
}

export interface MessageBatch {
  messages: readonly { body: unknown; attempts: number; ack(): void; retry(options: { delaySeconds: number }): void }[];
}

/** The options of an /image/ URL, as its text or as an object such as `{ width: 320, format: "auto" }`. */
export type OptionList = string | Record<string, unknown>;

/** All are optional. Lists are separated by commas or spaces. docs/deploy.md explains each. */
export interface Bindings {
  ASSETS?: { fetch(request: Request): Promise<Response> };
  SOURCES?: R2Bucket;
  VARIANTS?: R2Bucket;
  UPLOADS?: Queue;
  DEAD_LETTERS?: Queue;
  ORIGIN?: string;
  ALLOWED_ORIGINS?: string;
  CORS_ORIGINS?: string;
  CACHE_CONTROL?: string;
  PRESETS?: string | Record<string, OptionList>;
  DEFAULTS?: OptionList;
  LIMITS?: string | Partial<Limits>;
  SIGNING_KEY?: string;
  API_TOKEN?: string;
  ALLOW_ANONYMOUS?: string | boolean;
  TIMEOUT_MS?: string | number;
  ALLOWED_FORMATS?: string | Format[];
}
