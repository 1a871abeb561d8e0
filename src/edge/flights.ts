// Identical misses are made once. workerd kills a request that waits only on another's promise, and may drop a cancelled
// one without its `finally`. So waiters poll on timers of their own, share only plain values, and give up on an old flight.
import { BlockwaveError, typed } from "../errors.ts";
import type { Encoded } from "../types.ts";

const POLL_MS = 10;
/** As long as a job may hold its memory. */
const LIFE_MS = 90_000;

export interface Flight {
  startedAt: number;
  followerCount: number;
  /** Nothing to share is `null`. */
  outcome?: Encoded | BlockwaveError | null;
}

const flights = new Map<string, Flight>();
const isAlive = ({ startedAt }: Flight): boolean => Date.now() - startedAt < LIFE_MS;

export function flightOf(key: string): Flight | undefined {
  const flight = flights.get(key);
  if (flight && !isAlive(flight)) flights.delete(key);
  return flights.get(key);
}

const waitForPoll = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, POLL_MS));

/** The leader's picture or error. Nothing if it has none to share, or is gone. */
export async function follow(flight: Flight, clientSignal: AbortSignal): Promise<Encoded | undefined> {
  flight.followerCount++;
  while (flight.outcome === undefined && isAlive(flight) && !clientSignal.aborted) await waitForPoll();
  flight.followerCount--;
  clientSignal.throwIfAborted();
  const { outcome } = flight;
  if (outcome instanceof BlockwaveError)
    throw new BlockwaveError(outcome.code, outcome.message, { data: outcome.data });
  return outcome ?? undefined;
}

/**
 * Starts `make` and lets others follow it. Its signal aborts once the leader's client and all followers have disconnected.
 * Call `end` once later requests would find the result in a cache instead.
 */
export function lead(
  key: string,
  clientSignal: AbortSignal,
  make: (signal: AbortSignal) => Promise<Encoded | Response>,
): { result: Promise<Encoded | Response>; end(): void } {
  clientSignal.throwIfAborted();
  const flight: Flight = { startedAt: Date.now(), followerCount: 0 };
  const end = (): void => void (flights.get(key) === flight && flights.delete(key));
  // workerd lets only the request that created a controller use it, so the leader polls and the followers do not abort.
  const controller = new AbortController();
  clientSignal.addEventListener("abort", async () => {
    while (flight.outcome === undefined && flight.followerCount > 0) await waitForPoll();
    if (flight.outcome !== undefined) return;
    end();
    controller.abort(clientSignal.reason);
  });
  flights.set(key, flight);
  const result = make(controller.signal);
  result.then(
    (made) => Object.assign(flight, { outcome: made instanceof Response ? null : made }),
    (error) => Object.assign(flight, { outcome: controller.signal.aborted ? null : typed(error) }),
  );
  return { result, end };
}
