// Many files with one setting, shared among a pool of workers. Adding or removing a file leaves the others' results alone.
import type { Progress } from "@lib/types.js";
import { type Signal, signal } from "@preact/signals";
import type { Options } from "../recipe.ts";
import { describeError } from "../ui/messages.ts";
import type { Result } from "../worker/convert.ts";
import { listener, Runner } from "./runner.ts";
import type { Opened } from "./work.ts";

/** Each worker holds a picture of its own, so more would risk a phone's memory. */
const MAX_WORKERS = 6;
const pool = Array.from({ length: Math.min(MAX_WORKERS, navigator.hardwareConcurrency || 2) }, () => new Runner());

export const endWorkers = (): void => pool.forEach((runner) => void runner.end());

export interface Item {
  source: Opened;
  fraction: Signal<number>;
  result?: Result;
  error?: string;
}

/** The results for one set of options. */
export class BatchRun {
  /** The time in which any worker was busy, up to the last result. */
  ms = 0;
  private readonly items = new Map<Opened, Item>();
  private readonly running = new Map<Item, AbortController>();
  private readonly idle = [...pool];
  private waiting: Item[] = [];
  private lastTime = 0;

  constructor(
    private readonly options: Options | undefined,
    private readonly onChange: () => void,
  ) {}

  itemOf(source: Opened): Item {
    return this.items.getOrInsertComputed(source, () => ({ source, fraction: signal(0) }));
  }

  /** Works on these, and gives up any others. */
  follow(sources: Opened[]): void {
    const wanted = new Set(sources);
    for (const source of this.items.keys()) if (!wanted.has(source)) this.items.delete(source);
    for (const [{ source }, controller] of this.running) if (!wanted.has(source)) controller.abort();
    this.waiting = sources
      .map((source) => this.itemOf(source))
      .filter((item) => !item.result && !item.error && !this.running.has(item));
    if (this.running.size === 0) this.lastTime = performance.now();
    for (const runner of this.options ? this.idle.splice(0) : []) this.work(runner, this.options as Options);
  }

  private async work(runner: Runner, options: Options): Promise<void> {
    for (let item = this.waiting.shift(); item; item = this.waiting.shift()) {
      const { source, fraction } = item;
      const controller = new AbortController();
      const report = listener(controller.signal, (progress: Progress) => {
        fraction.value = progress.fraction;
      });
      this.running.set(item, controller);
      try {
        item.result = await runner.run(controller.signal, (jobs) => jobs.convert(source, options, report, 1));
      } catch (error) {
        item.error = describeError(error);
      }
      this.running.delete(item);
      [this.ms, this.lastTime] = [this.ms + performance.now() - this.lastTime, performance.now()];
      this.onChange();
    }
    this.idle.push(runner);
  }
}
