// The settings that hold options or limits, which a site may write as text or as objects.
import { BlockwaveError, messageOf } from "../errors.ts";
import { checkOptions } from "../options/check.ts";
import { type Kind, numberFromText } from "../options/fields.ts";
import { entryOf, itemsOf } from "../options/grouped.ts";
import { COMMON_OPTIONS } from "../options/schema.ts";
import { kebab } from "../options/text.ts";
import type { Limits } from "../types.ts";
import type { Bindings, OptionList } from "./bindings.ts";

/** A fault in a setting is the service's, not the client's. */
export function inSetting<T>(name: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    const fault = messageOf(cause).replace(/\.?$/, ".");
    throw new BlockwaveError("internal", `The service's ${name} is wrong. ${fault} Correct its configuration.`, {
      cause,
    });
  }
}

/** Reads a setting that is given as a value of `kind` or as its text. Empty text counts as unset. */
export function parseSetting<T>(name: string, kind: Kind<T>, rawValue: unknown): T | undefined {
  const value = typeof rawValue === "string" ? (rawValue.trim() ? kind.fromText(rawValue) : undefined) : rawValue;
  return inSetting(
    name,
    () => checkOptions({ [name]: { ...kind, help: "" } }, { [name]: value })[name] as T | undefined,
  );
}

function valueText(value: unknown, name: string): string {
  if (name === "url") return encodeURIComponent(String(value)).replace(/\(/g, "%28").replace(/\)/g, "%29");
  if (typeof value !== "object" || value === null) return String(value);
  if (!Array.isArray(value)) return `(${optionText(value as OptionList)})`;
  const items = value.map((item) => valueText(item, ""));
  return value.some((item) => typeof item === "object") ? `(${items})` : items.join("-");
}

/** An option list as it would stand in a URL. */
export function optionText(list: OptionList): string {
  if (typeof list !== "object" || list === null) return String(list);
  const given = Object.entries(list).filter(([, value]) => value !== undefined);
  return given.map(([name, value]) => `${kebab(name)}=${valueText(value, name)}`).join();
}

export function presetsOf(given: Bindings["PRESETS"] = {}): Record<string, string> {
  return inSetting("PRESETS", () => {
    const lists: Record<string, OptionList> = typeof given === "string" ? JSON.parse(given || "{}") : given;
    return Object.fromEntries(Object.entries(lists).map(([name, list]) => [name, optionText(list)]));
  });
}

/** Reads an object, its JSON, or `pixels=50000000,input-bytes=2e7`. */
export function limitsOf(given: Bindings["LIMITS"] = {}): Partial<Limits> {
  const camel = (name: string): string => name.replace(/-(\w)/g, (_, letter) => letter.toUpperCase());
  const fromList = (text: string): object =>
    Object.fromEntries(
      itemsOf(text)
        .map(entryOf)
        .map(([name, value]) => [camel(name), numberFromText(value)]),
    );
  return inSetting("LIMITS", () => {
    const limits =
      typeof given !== "string" ? given : given.trim().startsWith("{") ? JSON.parse(given) : fromList(given);
    return checkOptions(COMMON_OPTIONS, { limits }).limits ?? {};
  });
}
