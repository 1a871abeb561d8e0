// Ties a job to a component: it starts again when its inputs change, and is cancelled when the component goes.
import { useEffect, useMemo, useState } from "preact/hooks";
import { describeError } from "../ui/messages.ts";

/** A slider that is being dragged starts no job until it rests this long. */
export const SETTLE_MS = 100;

export type JobState<State> = Partial<State> & { isBusy: boolean; error?: string };

/** `update` adds to the state. The state of earlier inputs is never returned, not even for one frame. */
export function useJob<State>(
  work: ((signal: AbortSignal, update: (part: Partial<State>) => void) => Promise<unknown>) | undefined | false,
  inputs: unknown[],
): JobState<State> {
  const job = useMemo(() => ({ state: { isBusy: Boolean(work) } as JobState<State> }), inputs);
  const [, redraw] = useState({});
  useEffect(() => {
    if (!work) return undefined;
    const controller = new AbortController();
    const update = (part: object): void => {
      if (controller.signal.aborted) return;
      job.state = { ...job.state, ...part };
      redraw({});
    };
    const start = (): Promise<void> =>
      work(controller.signal, update).then(
        () => update({ isBusy: false }),
        (error) => update({ isBusy: false, error: describeError(error) }),
      );
    const timer = setTimeout(start, SETTLE_MS);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [job]);
  return job.state;
}
