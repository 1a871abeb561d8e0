// The kinds of option. A field holds what every shell needs: a check, a reader for text, and words for messages.
import * as v from "valibot";

/** For form controls and help. "code" values have no text form. */
export type Control =
  | { kind: "number"; min: number; max: number; integer: boolean }
  | { kind: "choice"; choices: readonly (string | number)[] }
  | { kind: "flag" | "text" | "file" | "code" };

export interface Kind<T> {
  schema: v.GenericSchema<unknown, T>;
  /** Completes "must be ...". */
  expected: string;
  control: Control;
  /** Turns command-line or URL text into a value for `schema`. Text that makes no sense is returned as it is. */
  fromText(text: string): unknown;
}

export interface About {
  help: string;
  /** The formats that it applies to, if not all. */
  formats?: readonly string[];
  /** What happens without it, for help and forms. */
  default?: string | number | boolean;
  /** A short name, as in Cloudflare Images. */
  alias?: string;
}

export type Field<T = unknown> = Kind<T> & About;
export type Fields = Record<string, Field>;
export type Values<Table> = { -readonly [Name in keyof Table]?: Table[Name] extends Kind<infer T> ? T : never };

export function field<T>(kind: Kind<T>, about: About): Field<T> {
  return { ...kind, ...about };
}

/** Reads "0.5", "1e3" and "1/2". */
export function numberFromText(text: string): number | string {
  const match = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)(?:\/(\d+))?$/i.exec(text.trim());
  return match ? Number(match[1]) / Number(match[2] ?? 1) : text;
}

export function integer(min: number, max: number): Kind<number> {
  return {
    schema: v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max)),
    expected: `a whole number from ${min} to ${max}`,
    control: { kind: "number", min, max, integer: true },
    fromText: numberFromText,
  };
}

export function decimal(min: number, max: number): Kind<number> {
  return {
    schema: v.pipe(v.number(), v.minValue(min), v.maxValue(max)),
    expected: `a number from ${min} to ${max}`,
    control: { kind: "number", min, max, integer: false },
    fromText: numberFromText,
  };
}

/** `aliases` are other spellings that text may use. */
export function choice<const T extends string | number>(
  choices: readonly T[],
  aliases: Record<string, T> = {},
): Kind<T> {
  return {
    schema: v.picklist(choices),
    expected: `one of ${choices.join(", ")}`,
    control: { kind: "choice", choices },
    fromText: (text) => {
      const word = text.trim().toLowerCase();
      return Object.hasOwn(aliases, word) ? aliases[word] : (choices.find((one) => String(one) === word) ?? text);
    },
  };
}

const FLAG_WORDS = new Map([
  ["", true],
  ["true", true],
  ["1", true],
  ["false", false],
  ["0", false],
]);

export const flag: Kind<boolean> = {
  schema: v.boolean(),
  expected: "true or false",
  control: { kind: "flag" },
  fromText: (text) => FLAG_WORDS.get(text.trim().toLowerCase()) ?? text,
};

/** In text, the items are joined by hyphens. */
export function list(item: Kind<number>, minLength: number, maxLength: number): Kind<number[]> {
  return {
    schema: v.pipe(v.array(item.schema), v.minLength(minLength), v.maxLength(maxLength)),
    expected: `a list of ${minLength} to ${maxLength} items, each ${item.expected}`,
    control: { kind: "text" },
    fromText: (text) => text.split(/\s*[-,]\s*/).map(numberFromText),
  };
}

/** The content of a file. The command line takes a path, and HTTP a part of a multipart body. */
export const fileContent: Kind<Uint8Array> = {
  schema: v.instance(Uint8Array),
  expected: "the bytes of a file, as a Uint8Array",
  control: { kind: "file" },
  fromText: (text) => text,
};

/** A value with a text form of its own. */
export function custom<T>(schema: Kind<T>["schema"], expected: string, fromText: Kind<T>["fromText"]): Kind<T> {
  return { schema, expected, control: { kind: "text" }, fromText };
}

/** A value that only code can pass. */
export function codeOnly<T>(schema: Kind<T>["schema"], expected: string): Kind<T> {
  return { schema, expected, control: { kind: "code" }, fromText: (text) => text };
}
