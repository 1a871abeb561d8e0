// Implements `timeoutMs` as an abort signal, so that whatever can be cancelled can also time out.
import { BlockwaveError } from "../errors.ts";

/** Calls `work` with a signal that aborts with `signal`, or with a `timeout` error after `timeoutMs`. */
export async function runWithDeadline<T>(
  { signal, timeoutMs }: { signal?: AbortSignal; timeoutMs?: number },
  work: (signal: AbortSignal | undefined) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  if (timeoutMs === undefined) return work(signal);
  const controller = new AbortController();
  const forwardAbort = (): void => controller.abort(signal?.reason);
  const timer = setTimeout(() => {
    const message = `The job did not finish within timeoutMs, which is ${timeoutMs}. Request a smaller result, or use a simpler image.`;
    controller.abort(new BlockwaveError("timeout", message));
  }, timeoutMs);
  signal?.addEventListener("abort", forwardAbort);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", forwardAbort);
  }
}

/** `promise`, or the reason of `signal` as soon as that aborts. A value that arrives too late goes to `release`. */
export async function raceSignal<T>(
  promise: Promise<T>,
  signal: AbortSignal | undefined,
  release: (value: T) => void,
): Promise<T> {
  if (!signal) return promise;
  const aborted = Promise.withResolvers<never>();
  const abort = (): void => {
    promise.then(release, () => undefined);
    aborted.reject(signal.reason);
  };
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  try {
    return await Promise.race([aborted.promise, promise]);
  } finally {
    signal.removeEventListener("abort", abort);
  }
}
