// Shares the large, independent parts of one job among threads: a tile, a band of rows, a cell of a wavelet transform.
// A part is a class, listed in src/threads/parts.ts. Each member of a crew has one instance, made from one setup, with a job and
// a heap of its own. So arguments and results are plain data and typed arrays, never addresses.
import type { Link, Reply, Service } from "../backends/threads/link.ts";
import { pool } from "../backends/threads/pool.ts";
import type { HelperService, Helpers, Wish } from "./helpers.ts";
import type { Job } from "./job.ts";

/** The least work that pays for the messages to one more member. */
const MS_PER_MEMBER = 1.5;
const MOST_BY_DEFAULT = 32;
/** A member has its next task already when it finishes one. */
const TASKS_AHEAD = 2;

let lastId = 0;

export class Member<Part extends Service<Part>> {
  constructor(
    private readonly link: Link<HelperService>,
    private readonly id: number,
    private readonly job: Job,
  ) {}

  /** Large arrays among `args` are given away: one that has its buffer to itself is empty afterwards. */
  ask<Name extends keyof Part & string>(method: Name, ...args: Parameters<Part[Name]>): Reply<Part[Name]> {
    return this.take(this.link.call("ask", this.id, method, args)) as Reply<Part[Name]>;
  }

  /** The same, for arguments that go to several members. */
  askWithCopies<Name extends keyof Part & string>(method: Name, ...args: Parameters<Part[Name]>): Reply<Part[Name]> {
    return this.take(this.link.callWithCopies("ask", this.id, method, args)) as Reply<Part[Name]>;
  }

  private take(answer: ReturnType<HelperService["ask"]>): Promise<unknown> {
    const { job } = this;
    const reply = answer.then(({ result, diagnostics, incomplete }) => {
      job.requireLive();
      job.addDiagnostics(...diagnostics);
      job.incomplete ||= incomplete === true;
      return result;
    });
    // The job may end on another's failure before it looks at this one.
    reply.catch(() => undefined);
    return reply;
  }
}

export class Crew<Part extends Service<Part>> {
  /** The most members that the work is worth, and that the job may have. Below 2, `hire` gives none. */
  static sizeFor(job: Job, { count, workMs }: Pick<Wish, "count" | "workMs">): number {
    const { threads = MOST_BY_DEFAULT } = job.options;
    return Math.min(
      count,
      Math.min(threads, pool.cores()) - job.helpers.occupied.size,
      Math.floor(workMs / MS_PER_MEMBER),
    );
  }

  /** Undefined where the job should do the work itself. `setup` is called only if there is a crew. */
  static async hire<Part extends Service<Part>>(
    job: Job,
    name: string,
    wish: Wish,
    setup: () => unknown,
  ): Promise<Crew<Part> | undefined> {
    const count = Crew.sizeFor(job, wish);
    if (count < 2) return undefined;
    const hired = await job.helpers.hire({ ...wish, count });
    job.requireLive();
    return hired.links.length > 0 ? new Crew(job, hired, name, setup()) : undefined;
  }

  readonly members: Member<Part>[];
  private readonly id = ++lastId;

  private constructor(
    job: Job,
    private readonly hired: Awaited<ReturnType<Helpers["hire"]>>,
    name: string,
    setup: unknown,
  ) {
    const terms = { backend: job.engine, limits: job.limits };
    this.members = hired.links.map((link) => {
      // A part that cannot be opened fails its first call.
      link.callWithCopies("open", this.id, name, setup, terms).catch(() => undefined);
      return new Member(link, this.id, job);
    });
  }

  /**
   * Gives tasks 0 to `count` - 1, in order, each to the next member that is free.
   * With `own`, the job's own thread takes tasks too, as it should if it has the GPU.
   */
  async deal(
    count: number,
    work: (member: Member<Part>, index: number) => Promise<void>,
    own?: (index: number) => Promise<void>,
  ): Promise<void> {
    let next = 0;
    const serveHere = async (): Promise<void> => {
      while (own && next < count) await own(next++);
    };
    const here = serveHere();
    const serve = async (member: Member<Part>, spare: number): Promise<void> => {
      // Near the end, a task that waits behind another could have gone to a free member.
      while (next < count - spare) await work(member, next++);
    };
    const lanes = Array.from({ length: TASKS_AHEAD }, (_, lane) =>
      this.members.map((member) => serve(member, lane * this.members.length)),
    );
    const stop = (error: unknown): never => {
      next = count;
      throw error;
    };
    const outcomes = await Promise.allSettled([here, ...lanes.flat()].map((lane) => lane.catch(stop)));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }

  /** Frees the members' memory. The end of the job does so too. */
  close(): void {
    for (const link of this.hired.links) link.tell("close", this.id);
    this.hired.done();
  }
}
