// A helper's side of src/core/crew.ts.
import { Link } from "../backends/threads/link.ts";
import { portOf } from "../backends/threads/port.ts";
import type { HelperService } from "../core/helpers.ts";
import { Job } from "../core/job.ts";
import { PARTS } from "./parts.ts";

interface OpenPart {
  job: Job;
  instance: Promise<Record<string, (...args: unknown[]) => unknown>>;
  /** Settles when its calls so far have. */
  turn: Promise<unknown>;
}

let partCount = 0;

/** The calls that parts have answered since this was last asked. */
export function takePartCount(): number {
  const count = partCount;
  partCount = 0;
  return count;
}

/** Serves parts on `port`. Returns what ends them all. */
export function help(port: MessagePort): () => Promise<void> {
  const parts = new Map<number, OpenPart>();
  const ending = new AbortController();
  const service: HelperService = {
    async open(id, name, setup, terms) {
      const job = new Job({ ...terms, threads: 1, signal: ending.signal });
      const instance = PARTS[name]().then((Part) => new Part(job, setup as never)) as OpenPart["instance"];
      parts.set(id, { job, instance, turn: instance.catch(() => undefined) });
    },
    ask(id, method, args) {
      const part = parts.get(id) as OpenPart;
      const answer = part.turn.then(async () => {
        part.job.requireLive();
        const result = await (await part.instance)[method](...args);
        partCount++;
        return { result, ...part.job.report() };
      });
      part.turn = answer.catch(() => undefined);
      return answer;
    },
    async close(id) {
      const part = parts.get(id);
      await part?.turn;
      if (parts.delete(id)) await part?.job[Symbol.asyncDispose]();
    },
  };
  new Link(portOf(port)).service = service;
  return async () => {
    ending.abort();
    port.close();
    await Promise.all([...parts.keys()].map(service.close));
  };
}
