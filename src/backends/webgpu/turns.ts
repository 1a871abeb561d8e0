// How many jobs have buffers on the GPU at once. With a few, one's upload overlaps another's kernels and a third's
// read-back. More would gain nothing, and a 12 MP job has a quarter of a gigabyte there.

export const GPU_JOBS = 3;
/** A turn lapses after this long, since its job may be waiting for its caller, and the caller for another job. */
const LONGEST_TURN_MS = 500;

export interface Turn {
  /** Which of the buffer pool's lanes is the job's. */
  lane: number;
  end(): void;
}

const isTaken = new Array<boolean>(GPU_JOBS).fill(false);
const waiting = new Set<(lane?: number) => void>();

function passOn(lane: number): void {
  const [next] = waiting;
  if (next) next(lane);
  else isTaken[lane] = false;
}

/** The lane that is passed on, or nothing if `signal` aborts first. */
async function wait(signal?: AbortSignal): Promise<number | undefined> {
  if (signal?.aborted) return undefined;
  const { promise, resolve } = Promise.withResolvers<number | undefined>();
  const wake = (lane?: number): void => {
    waiting.delete(wake);
    signal?.removeEventListener("abort", cancel);
    resolve(lane);
  };
  const cancel = (): void => wake();
  waiting.add(wake);
  signal?.addEventListener("abort", cancel);
  return promise;
}

/** An aborted job is let through at once, to find that out. */
export async function takeTurn(signal?: AbortSignal): Promise<Turn> {
  const lane = isTaken.includes(false) ? isTaken.indexOf(false) : await wait(signal);
  if (lane === undefined) return { lane: 0, end: () => undefined };
  isTaken[lane] = true;
  let isOver = false;
  const end = (): void => {
    clearTimeout(lapse);
    if (!isOver) passOn(lane);
    isOver = true;
  };
  const lapse = setTimeout(end, LONGEST_TURN_MS);
  return { lane, end };
}
