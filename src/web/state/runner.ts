// One worker, started on demand, with a queue of jobs that can be cancelled.
import { proxy, type Remote, wrap } from "comlink";
import type { Jobs } from "../worker/jobs.ts";

/** A cancelled job has this long to stop by itself, which keeps the compiled code and the GPU. Then its worker ends. */
const GRACE_MS = 300;
/** WebAssembly memory never shrinks, so an idle worker ends. */
const IDLE_MS = 60_000;

interface Started {
  jobs: Remote<Jobs>;
  /** Rejects when the worker ends. */
  ended: Promise<never>;
  end(): void;
}

/** A callback for a worker, which falls silent once the job is cancelled. */
export const listener = <T>(signal: AbortSignal, hear: (value: T) => void): ((value: T) => void) =>
  proxy((value: T) => void (signal.aborted || hear(value)));

export class Runner {
  private started: Started | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private idleTimer: number | undefined;

  /** Runs `work` after the jobs before it. It rejects if `signal` is aborted meanwhile. */
  run<T>(signal: AbortSignal, work: (jobs: Remote<Jobs>) => Promise<T>): Promise<T> {
    const result = this.queue.then(() => this.runNow(signal, work));
    this.queue = result.catch(() => undefined);
    return result;
  }

  end(): void {
    this.started?.end();
  }

  private start(): Started {
    const worker = new Worker(new URL("../worker/main.ts", import.meta.url), { type: "module" });
    const { promise: ended, reject } = Promise.withResolvers<never>();
    const end = (): void => {
      worker.terminate();
      if (this.started?.end === end) this.started = undefined;
      reject(new Error("The background worker stopped. Reload the page and try again."));
    };
    worker.addEventListener("error", end);
    const { port1, port2 } = new MessageChannel();
    worker.postMessage(null, [port2]);
    return { jobs: wrap<Jobs>(port1), ended, end };
  }

  private async runNow<T>(signal: AbortSignal, work: (jobs: Remote<Jobs>) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    clearTimeout(this.idleTimer);
    this.started ??= this.start();
    const { jobs, ended, end } = this.started;
    let graceTimer: number | undefined;
    const cancel = (): void => {
      jobs.cancel();
      graceTimer = setTimeout(end, GRACE_MS);
    };
    signal.addEventListener("abort", cancel);
    try {
      const result = await Promise.race([work(jobs), ended]);
      signal.throwIfAborted();
      return result;
    } finally {
      signal.removeEventListener("abort", cancel);
      clearTimeout(graceTimer);
      this.idleTimer = setTimeout(end, IDLE_MS);
    }
  }
}
