// The open files, which of them are saved, and the guards that keep the others from being dropped unasked.
import { batch, computed, effect, signal } from "@preact/signals";
import type { Options, Source } from "../recipe.ts";
import { recipe, resetSettings } from "./settings.ts";

/** `path` has the folders that it was dropped in, and `key` is its path for a command or an /image/ URL. */
export type Opened = Source & { path: string; key: string };

const QUESTION = "There are results that you have not saved.";

/** One is edited, and several are a batch. */
export const sources = signal<Opened[]>([]);
/** What Close took away, until something else is opened. */
export const closed = signal<Opened[]>([]);
export const notice = signal("");
/** How far the zip is, while one is being packed. */
export const packing = signal<number | undefined>(undefined);
export const isPacking = computed(() => packing.value !== undefined);

/** By source, the settings of the result that was saved last. */
const saved = signal(new Map<number, Options>());
const pendingCount = signal(0);
let mayLeave = false;

const hasUnsaved = computed(
  () =>
    isPacking.value ||
    sources.value.some(({ id }) => !saved.value.has(id) || saved.value.get(id) !== recipe.value.options),
);
/** Whether a reload would get in the visitor's way. */
export const isWorking = computed(() => sources.value.length > 0 || isPacking.value || pendingCount.value > 0);

/** Marks work that is on its way, such as files that are being chosen, until the result is called. */
export function pending(): () => void {
  let isOver = false;
  pendingCount.value++;
  return () => {
    if (!isOver) pendingCount.value--;
    isOver = true;
  };
}

/** The first files start from the default settings, and later ones join them with the present ones. */
export function add(opened: Opened[]): void {
  if (opened.length === 0) return;
  batch(() => {
    if (sources.value.length === 0 && opened !== closed.value) resetSettings();
    sources.value = [...sources.value, ...opened];
    closed.value = [];
  });
}

export function remove(source: Opened): void {
  sources.value = sources.value.filter((other) => other !== source);
}

export function close(): void {
  batch(() => {
    closed.value = hasUnsaved.value ? sources.value : [];
    sources.value = [];
    notice.value = "";
  });
}

export function markSaved(done: Source[], options: Options): void {
  saved.value = new Map([...saved.value, ...done.map(({ id }) => [id, options] as const)]);
}

/** Asks first if there is unsaved work. */
export function mayDropWork(question: string): boolean {
  return !hasUnsaved.value || confirm(`${QUESTION} ${question}`);
}

export function reloadUnasked(): void {
  mayLeave = true;
  location.reload();
}

export function guardWork(): void {
  const warn = (event: Event): void => (mayLeave ? undefined : event.preventDefault());
  effect(() => {
    if (!hasUnsaved.value) return undefined;
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  });
  // Phones do not ask before a page goes. So open work is a step in the history, from which Back leads to the first screen.
  const enter = (): void => (history.state?.isWork ? undefined : history.pushState({ isWork: true }, ""));
  const hasSources = computed(() => sources.value.length > 0);
  effect(() => (hasSources.value ? enter() : undefined));
  addEventListener("popstate", () => {
    if (history.state?.isWork) return;
    if (!hasSources.value) history.back();
    else if (mayDropWork("Close them?")) close();
    else enter();
  });
}
