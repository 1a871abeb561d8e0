// What is known about this machine's GPU: measured by `blockwave tune`, or defaults.
// A profile changes which back end runs and how fast, never the bytes that a back end writes.
import * as v from "valibot";
import shaderHash from "#shaders/hash";
import type { Provider } from "./adapter.web.ts";

const PROFILE_VERSION = 1;
/** WebGPU's default limits allow each of these on every adapter. */
export const GROUP_SIZES = [32, 64, 128, 256];

export interface AdapterInfo {
  name: string;
  runtime: Provider["runtime"];
  software: boolean;
}

export interface Tuning {
  /** "mapped" copies into a reused staging buffer; "queue" calls writeBuffer. */
  upload: "mapped" | "queue";
  /** One submission and read-back. */
  roundTripMs: number;
  transferBytesPerMs: number;
  /** Workgroup sizes by kernel name. */
  groupSizes: Record<string, number>;
  /** By kernel name, the estimated SIMD time from which the GPU is faster. */
  crossoverMs: Record<string, number>;
}

const DEFAULTS: Record<AdapterInfo["runtime"], Omit<Tuning, "groupSizes" | "crossoverMs">> = {
  dawn: { upload: "mapped", roundTripMs: 0.5, transferBytesPerMs: 5e6 },
  deno: { upload: "queue", roundTripMs: 15, transferBytesPerMs: 1e6 },
  browser: { upload: "queue", roundTripMs: 5, transferBytesPerMs: 1e6 },
};

export function defaultTuning({ runtime }: AdapterInfo): Tuning {
  return { ...DEFAULTS[runtime], groupSizes: {}, crossoverMs: {} };
}

function profileSchema(): v.GenericSchema<unknown, { version: number; adapters: Record<string, Tuning> }> {
  const amount = v.pipe(v.number(), v.minValue(0));
  const tuning = v.object({
    upload: v.picklist(["mapped", "queue"]),
    roundTripMs: amount,
    transferBytesPerMs: v.pipe(v.number(), v.minValue(1)),
    groupSizes: v.record(v.string(), v.picklist(GROUP_SIZES)),
    crossoverMs: v.record(v.string(), amount),
  });
  return v.object({ version: v.literal(PROFILE_VERSION), adapters: v.record(v.string(), tuning) });
}

/** A damaged profile has none. */
function entriesIn(text: string | undefined): Record<string, Tuning> {
  try {
    return text ? v.parse(profileSchema(), JSON.parse(text)).adapters : {};
  } catch {
    return {};
  }
}

export const profileKey = ({ name, runtime }: AdapterInfo): string => `${name}; ${runtime}; shaders ${shaderHash}`;

/** Nothing if the profile is for another adapter or other shaders. */
export function tuningIn(text: string | undefined, adapter: AdapterInfo): Tuning | undefined {
  return entriesIn(text)[profileKey(adapter)];
}

/** The profile with this adapter's entry replaced. */
export function withTuning(text: string | undefined, adapter: AdapterInfo, tuning: Tuning): string {
  const adapters = { ...entriesIn(text), [profileKey(adapter)]: tuning };
  return `${JSON.stringify({ version: PROFILE_VERSION, adapters }, null, 2)}\n`;
}
