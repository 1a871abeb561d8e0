// Cloudflare's grouped settings as text: `a=1,b=(c=2,d=rgb(1,2,3))`.
import { numberFromText } from "./fields.ts";

/** Splits at each `separator` that is outside all brackets. After a bracket that is never closed, all are. */
export function splitOutside(text: string, separator: string): string[] {
  const items: string[] = [];
  let [start, depth] = [0, 0];
  for (let at = 0; at < text.length; at++) {
    if (text[at] === "(") depth++;
    else if (text[at] === ")") depth = Math.max(0, depth - 1);
    else if (text[at] === separator && depth === 0) {
      items.push(text.slice(start, at));
      start = at + 1;
    }
  }
  return [...items, ...(depth > 0 ? text.slice(start).split(separator) : [text.slice(start)])];
}

export function itemsOf(text: string): string[] {
  return splitOutside(text, ",")
    .map((item) => item.trim())
    .filter(Boolean);
}

/** What is between the outer brackets, if there are any. */
export const insideOf = (text: string): string | undefined => /^\s*\((.*)\)\s*$/s.exec(text)?.[1];

/** `name=value` as a pair. A name alone has an empty value. */
export function entryOf(item: string): [name: string, value: string] {
  const [name, ...value] = item.split("=");
  return [name.trim(), value.join("=").trim()];
}

/** The settings of `(a=1,b=2)`, by their names in lower case. Nothing for other text. */
export function settingsOf(text: string): Record<string, string> | undefined {
  const inside = insideOf(text);
  if (inside === undefined) return undefined;
  const entries = itemsOf(inside).map(entryOf);
  return Object.fromEntries(entries.map(([name, value]) => [name.toLowerCase(), value]));
}

/** The same as numbers and lower-case words. A colour stays text, as its hex digits may all be decimal. */
export function valuesOf(text: string): Record<string, number | string> | undefined {
  const settings = settingsOf(text);
  const read = ([name, value]: [string, string]): [string, number | string] => [
    name,
    name === "color" ? value : numberFromText(value.toLowerCase()),
  ];
  return settings && Object.fromEntries(Object.entries(settings).map(read));
}
