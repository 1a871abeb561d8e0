// The Worker's settings: what `blockwave(config)` was given, else what its bindings say, else defaults.

import { machineBytes } from "#threads";
import { DEFAULT_LIMITS } from "../core/job.ts";
import { MemoryBudget } from "../memory/budget.ts";
import { flag } from "../options/fields.ts";
import { COMMON_OPTIONS, type CommonOptions } from "../options/schema.ts";
import type { Format, Limits } from "../types.ts";
import type { Bindings, OptionList, Queue, R2Bucket } from "./bindings.ts";
import { limitsOf, optionText, parseSetting, presetsOf } from "./setting-values.ts";

export interface Config {
  /** Where a path is looked for, in this order. The binding ASSETS comes after the origin instead. */
  bucket?: R2Bucket;
  assets?: Bindings["ASSETS"];
  origin?: string;
  /** Prefixes of the whole URLs that may be fetched, such as "https://*.example.com/photos/". None by default. */
  allowedOrigins?: string[];
  fetchTimeoutMs?: number;
  /** Names for option lists: `{ card: "width=320,format=auto" }`. */
  presets?: Record<string, OptionList>;
  /** Options that lie under every /image/ URL: "format=source,metadata=copyright". */
  defaults?: OptionList;
  /** Keeps thumbnails beyond one data centre's cache. */
  variants?: R2Bucket;
  uploads?: Queue;
  deadLetters?: Queue;
  /** The CPU time that the consumer may plan for one batch. Default 25 s. */
  batchCpuMs?: number;
  cacheControl?: string;
  /** With it, GET /image/ needs a signature. */
  signingKey?: string;
  /** With it, the POST routes need this bearer token. */
  token?: string;
  /** Opens the POST routes where there is no `token`. Default false. */
  allowAnonymous?: boolean;
  /** The wall-clock limit on making one response. A request may only lower it. Default 30,000. */
  timeoutMs?: number;
  /** The formats that may be read. A request may only narrow the list. All by default. */
  allowedFormats?: Format[];
  /** The origins of the pages that may read answers, or "*". None by default. */
  cors?: string[];
  limits?: Partial<Limits>;
  /** By default all apps share one: of 80 MiB in a Worker, and of half the machine's memory under Node and Deno. */
  budget?: MemoryBudget;
  /** Takes one record a request or queue message. By default it prints a line of JSON. */
  log?(record: Record<string, unknown>): void;
}

/** A function is called with the bindings, which is how secrets under other names get in. */
export type ConfigSource<Env> = Config | ((env: Env) => Config);

type Defaulted =
  | "allowedOrigins"
  | "fetchTimeoutMs"
  | "batchCpuMs"
  | "cacheControl"
  | "cors"
  | "budget"
  | "log"
  | "timeoutMs"
  | "allowAnonymous";
export type Settings = Omit<Config, "limits" | "presets" | "defaults"> &
  Required<Pick<Config, Defaulted>> & {
    limits: Limits;
    presets: Record<string, string>;
    defaults: string;
    assetsComeLast: boolean;
  };

/** Of a Worker's 128 MB, this leaves room for its code and for the garbage collector. */
const ISOLATE_BYTES = 80 * 2 ** 20;
/** A server has no other isolate to send a request to, so more may wait, and for longer. */
const MACHINE = { share: 1 / 2, queue: { maxWaiting: 1024, maxWaitMs: 30_000 } };
const SHARED_BUDGET = ((bytes) =>
  bytes ? new MemoryBudget(Math.floor(bytes * MACHINE.share), MACHINE.queue) : new MemoryBudget(ISOLATE_BYTES))(
  machineBytes(),
);
/** Within the paid plan's 30 s. */
const CPU_MS = 20_000;
const TIMEOUT_MS = 30_000;
const BATCH_CPU_MS = 25_000;

const listOf = (text = ""): string[] => text.split(/[\s,]+/).filter(Boolean);

export function settingsOf<Env>(source: ConfigSource<Env>, env: Env): Settings {
  const config = typeof source === "function" ? source(env) : source;
  const bindings = (env ?? {}) as Bindings;
  return {
    bucket: config.bucket ?? bindings.SOURCES,
    assets: config.assets ?? bindings.ASSETS,
    assetsComeLast: !config.assets,
    origin: config.origin ?? bindings.ORIGIN,
    allowedOrigins: config.allowedOrigins ?? listOf(bindings.ALLOWED_ORIGINS),
    fetchTimeoutMs: config.fetchTimeoutMs ?? 30_000,
    presets: presetsOf(config.presets ?? bindings.PRESETS),
    defaults: optionText(config.defaults ?? bindings.DEFAULTS ?? ""),
    variants: config.variants ?? bindings.VARIANTS,
    uploads: config.uploads ?? bindings.UPLOADS,
    deadLetters: config.deadLetters ?? bindings.DEAD_LETTERS,
    batchCpuMs: config.batchCpuMs ?? BATCH_CPU_MS,
    cacheControl: config.cacheControl ?? (bindings.CACHE_CONTROL || "public, max-age=3600"),
    signingKey: config.signingKey ?? bindings.SIGNING_KEY,
    token: config.token ?? bindings.API_TOKEN,
    allowAnonymous: parseSetting("ALLOW_ANONYMOUS", flag, config.allowAnonymous ?? bindings.ALLOW_ANONYMOUS) ?? false,
    timeoutMs:
      parseSetting("TIMEOUT_MS", COMMON_OPTIONS.timeoutMs, config.timeoutMs ?? bindings.TIMEOUT_MS) ?? TIMEOUT_MS,
    allowedFormats: parseSetting(
      "ALLOWED_FORMATS",
      COMMON_OPTIONS.allowedFormats,
      config.allowedFormats ?? bindings.ALLOWED_FORMATS,
    ),
    cors: config.cors ?? listOf(bindings.CORS_ORIGINS),
    limits: { ...DEFAULT_LIMITS, cpuMs: CPU_MS, ...limitsOf(bindings.LIMITS), ...config.limits },
    budget: config.budget ?? SHARED_BUDGET,
    log: config.log ?? ((record) => console.log(JSON.stringify(record))),
  };
}

export type JobOptions = CommonOptions & Pick<Settings, "limits" | "timeoutMs">;

/** The options for every job of a request. `requested` can tighten the service's settings, but not relax them. */
export function getJobOptions(settings: Settings, requested: CommonOptions = {}): JobOptions {
  const { limits, budget, allowedFormats } = settings;
  return {
    limits,
    budget,
    timeoutMs: Math.min(settings.timeoutMs, requested.timeoutMs ?? Infinity),
    allowedFormats:
      requested.allowedFormats?.filter((format) => allowedFormats?.includes(format) ?? true) ?? allowedFormats,
  };
}
