// The settings, held as the text of each option, and the checked options that they come to.

import { FORMATS } from "@lib/codecs/index.js";
import { checkOptions } from "@lib/options/check.js";
import { THUMBNAIL } from "@lib/options/groups/thumbnail.js";
import { OPTIMIZE_OPTIONS, THUMBNAIL_OPTIONS } from "@lib/options/schema.js";
import { batch, computed, signal } from "@preact/signals";
import { is } from "valibot";
import { type Choice, FIELDS, type Options, suits } from "../recipe.ts";
import { describeError } from "../ui/messages.ts";
import { expectedOf, labelOf } from "../ui/words.ts";

/** The options that exclude each other. */
export const RATES = ["quality", "targetScore", "targetBytes", "bpp", "lossless", "colors"] as const;
export type Rate = (typeof RATES)[number];

const INITIAL = { format: "auto", targetScore: "80", targetBytes: "100000", bpp: "1", lossless: "true", colors: "256" };

/** An option that is absent or empty has its default. */
export const texts = signal<Record<string, string>>(INITIAL);
export const codebook = signal<{ name: string; bytes: Uint8Array } | undefined>(undefined);
/** Until one is chosen, each format has its first. */
export const chosenRate = signal<Rate | undefined>(undefined);

export const format = computed(() => texts.value.format as Choice);

export function applies(name: string): boolean {
  if (format.value !== "source") return suits(name, format.value);
  return (
    name === "format" || name === "lossless" || name in THUMBNAIL || (name in OPTIMIZE_OPTIONS && !FIELDS[name].formats)
  );
}

function ratesOf(choice: Choice): Rate[] {
  if (choice === "source") return ["lossless", "quality", "targetScore"];
  const { traits = {}, options = {} } = choice === "auto" ? {} : FORMATS[choice];
  if ("colors" in options) return [...(traits.lossless ? (["lossless"] as const) : []), "colors", "targetScore"];
  if (traits.lossless === "always" || traits.ignoresQuality) return [];
  return RATES.filter(applies);
}

export const rates = computed(() => ratesOf(format.value));
export const rate = computed(() => rates.value.find((name) => name === chosenRate.value) ?? rates.value.at(0));

export function setText(name: string, text: string): void {
  if (text !== (texts.value[name] ?? "")) texts.value = { ...texts.value, [name]: text };
}

/** Everything but the engine, which belongs to the device rather than to the picture. */
export function resetSettings(): void {
  batch(() => {
    texts.value = { ...INITIAL, backend: texts.value.backend ?? "" };
    codebook.value = undefined;
    chosenRate.value = undefined;
  });
}

function textOf(name: string): string {
  // With no quality, the original's format would be kept without loss.
  const fallback = name === "quality" && format.value === "source" ? String(FIELDS.quality.default) : "";
  return texts.value[name]?.trim() || fallback;
}

/** The texts in force, in the schema's order. Those of another format wait until it is chosen again. */
export const entries = computed(() =>
  Object.keys(FIELDS)
    .filter((name) => applies(name) && (name === rate.value || !RATES.includes(name as Rate)))
    .map((name): [string, string] => [name, textOf(name)])
    .filter(([, text]) => text !== ""),
);

/** Why a control's text cannot be used, if it cannot. */
export function faultOf(name: string): string | undefined {
  const text = textOf(name);
  const isNeeded = name === rate.value && name !== "quality";
  const isWrong = text === "" ? isNeeded : !is(FIELDS[name].schema, FIELDS[name].fromText(text));
  return isWrong ? `must be ${expectedOf(name)}.` : undefined;
}

export const recipe = computed((): { options?: Options; error?: string } => {
  const wrong = [rate.value ?? [], entries.value.map(([name]) => name)].flat().find(faultOf);
  if (wrong) return { error: `${labelOf(wrong)} ${faultOf(wrong)}` };
  const values = Object.fromEntries(entries.value.map(([name, text]) => [name, FIELDS[name].fromText(text)]));
  try {
    return { options: checkOptions(THUMBNAIL_OPTIONS, { ...values, codebook: codebook.value?.bytes }) as Options };
  } catch (error) {
    return { error: describeError(error) };
  }
});
