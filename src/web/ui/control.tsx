// The control for one option, made from its field in the schema.
import type { Field } from "@lib/options/fields.js";
import { useId } from "preact/hooks";
import { FIELDS } from "../recipe.ts";
import { codebook, faultOf, setText, texts } from "../state/settings.ts";
import { capitalized, labelOf, wordFor } from "./words.ts";

/** A whole number with a default and at most this many values gets a slider. */
const MAX_SLIDER_STEPS = 100;
const BYTES_PER_KB = 1000;
/** Where the app's own default or unit is not the library's. */
const OWN: Record<string, Partial<Field>> = {
  anim: { default: true },
  targetBytes: { help: "The most that the whole file may have." },
  depth: { default: "automatic" },
  subsampling: { default: "automatic" },
};
const FIRST_FORMATS = ["auto", "source", "jpeg", "png", "webp", "avif", "gif", "jpeg2000", "htj2k"];

const rankOf = (choice: unknown): number => (FIRST_FORMATS.indexOf(String(choice)) + 1 || FIRST_FORMATS.length + 1) - 1;

interface InputProps {
  name: string;
  field: Field;
  text: string;
  placeholder?: string;
  shared: { id: string; "aria-describedby": string };
}

/** A default that is one of the choices is stored as no text, so that commands stay short. */
function Select({ name, field, text, shared }: InputProps) {
  const listed: readonly unknown[] = field.control.kind === "choice" ? field.control.choices : [true, false];
  const choices = name === "format" ? listed.toSorted((a, b) => rankOf(a) - rankOf(b)) : listed;
  const fallback = choices.includes(field.default) ? String(field.default) : "";
  const choose = (value: string): void => setText(name, value === fallback ? "" : value);
  return (
    <select {...shared} value={text || fallback} onChange={(event) => choose(event.currentTarget.value)}>
      {fallback === "" && name !== "format" && <option value="">{capitalized(`${field.default ?? "default"}`)}</option>}
      {choices.map((choice) => (
        <option key={choice} value={String(choice)}>
          {wordFor(name, choice)}
        </option>
      ))}
    </select>
  );
}

function Switch({ name, field, text, shared }: InputProps) {
  const choose = (isOn: boolean): void => setText(name, isOn === field.default ? "" : String(isOn));
  const isOn = text ? text === "true" : field.default === true;
  return <input {...shared} type="checkbox" checked={isOn} onChange={(event) => choose(event.currentTarget.checked)} />;
}

function Slider({ name, field, text, shared }: InputProps) {
  const { min, max } = field.control as { min: number; max: number };
  const value = text || String(field.default);
  return (
    <>
      <span class="reading" aria-hidden="true">
        {value}
      </span>
      <input
        {...shared}
        type="range"
        min={min}
        max={max}
        value={value}
        onInput={(event) => setText(name, event.currentTarget.value)}
      />
    </>
  );
}

function Text({ name, field: { control, default: fallback }, text, placeholder, shared }: InputProps) {
  return (
    <input
      {...shared}
      type="text"
      inputMode={control.kind === "number" ? (control.integer ? "numeric" : "decimal") : "text"}
      autocomplete="off"
      spellcheck={false}
      placeholder={placeholder ?? (name === "colors" ? "" : String(fallback ?? ""))}
      value={text}
      onInput={(event) => setText(name, event.currentTarget.value)}
    />
  );
}

/** People think of a file's size in kilobytes. The box keeps what was typed, such as "1." on the way to "1.5". */
function Kilobytes({ name, text, shared }: InputProps) {
  const toBytes = (typed: string): string =>
    typed.trim() && Number.isFinite(Number(typed)) ? String(Math.round(Number(typed) * BYTES_PER_KB)) : typed;
  return (
    <span class="with-unit">
      <input
        {...shared}
        type="text"
        inputMode="decimal"
        autocomplete="off"
        defaultValue={Number(text) ? String(Number(text) / BYTES_PER_KB) : text}
        onInput={(event) => setText(name, toBytes(event.currentTarget.value))}
      />
      kB
    </span>
  );
}

function Codebook({ shared }: InputProps) {
  const choose = async (file: File | undefined): Promise<void> => {
    codebook.value = file && { name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) };
  };
  if (!codebook.value)
    return <input {...shared} type="file" onChange={(event) => choose(event.currentTarget.files?.[0])} />;
  return (
    <button {...shared} type="button" class="button" onClick={() => choose(undefined)}>
      Remove {codebook.value.name}
    </button>
  );
}

function inputFor(name: string, { control, default: fallback }: Field): typeof Text {
  if (name === "targetBytes") return Kilobytes;
  if (control.kind === "file") return Codebook;
  if (control.kind === "choice") return Select;
  if (control.kind === "flag") return typeof fallback === "boolean" ? Switch : Select;
  const isShort = control.kind === "number" && control.integer && control.max - control.min <= MAX_SLIDER_STEPS;
  return isShort && typeof fallback === "number" ? Slider : Text;
}

/** A `brief` control shows no help, though a screen reader still has it. */
export function Control({ name, brief, placeholder }: { name: string; brief?: boolean; placeholder?: string }) {
  const [id, field, text] = [useId(), { ...FIELDS[name], ...OWN[name] }, texts.value[name] ?? ""];
  const Input = inputFor(name, field);
  const fault = faultOf(name);
  const isWrong = fault !== undefined;
  const shared = { id, "aria-describedby": `${id}-help`, "aria-invalid": isWrong };
  return (
    <div class="field">
      <label for={id}>{labelOf(name)}</label>
      <Input {...{ name, field, text, placeholder, shared }} />
      <small id={`${id}-help`} class={isWrong ? "bad" : brief ? "unseen" : undefined}>
        {fault ? capitalized(fault) : field.help}
      </small>
    </div>
  );
}
