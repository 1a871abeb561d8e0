// The helpers that the pool has lent to one job. This lives beside the pool, wherever the job itself runs.
import { type Hand, pool } from "./pool.ts";

/** What a job asks of the thread that has the pool and its budget. */
export interface Lender {
  /** Adds to the job's memory at once, or says no. */
  claim(bytes: number): boolean | Promise<boolean>;
  /** Channels to up to `count` more helpers, for work that takes one core `workMs`. */
  lend(count: number, workMs: number): Promise<MessagePort[]>;
}

export class Loans {
  private readonly lendings: Promise<Hand[]>[] = [];

  /** `onLoss` is told if a helper stops. `borrower` is the job's thread, unless that is this one. */
  constructor(
    private readonly onLoss: (error: Error) => void,
    private readonly borrower?: Hand,
  ) {}

  async lend(count: number, workMs: number): Promise<MessagePort[]> {
    const lending = pool.lend(count, workMs, this.borrower);
    this.lendings.push(lending);
    return (await lending).map((hand) => {
      const { port1, port2 } = new MessageChannel();
      hand.onLoss = this.onLoss;
      hand.link.tell("help", port1);
      return port2;
    });
  }

  async giveBack(): Promise<void> {
    const hands = (await Promise.all(this.lendings.splice(0))).flat();
    await Promise.all(hands.map((hand) => pool.giveBack(hand)));
  }
}
