// Lets several jobs in a row share one lease, so that what the first has gathered stays counted for the next, and the
// next does not queue behind it.
import { type Lease, MemoryBudget } from "./budget.ts";
import { type Need, sumNeeds } from "./need.ts";

/** A budget whose jobs all use one lease, on top of `held` bytes. */
class Continuation extends MemoryBudget {
  constructor(
    whole: MemoryBudget,
    private readonly held: number,
    private readonly take: (onExpiry: () => void) => Lease,
  ) {
    super(Math.max(1, whole.bytes - held));
  }

  override lease(onExpiry: () => void): Lease {
    const lease = this.take(onExpiry);
    const onTop = (need: Need | number): Need =>
      sumNeeds([typeof need === "number" ? { held: need } : need, { held: this.held }]);
    return {
      ...lease,
      growTo: (need, signal) => lease.growTo(onTop(need), signal),
      // A slow upload must not hold up all others. The price is that one may be `busy` if several need most of the budget.
      advanceTo: (need, signal) => lease.advanceTo(onTop(need), signal, true),
      tryToGrowTo: (need) => lease.tryToGrowTo(onTop(need)),
      release: () => undefined,
    };
  }
}

/** Lends `work` a function that gives the budget for its next job, from the bytes that the jobs before it left. */
export async function withOneLease<T>(
  budget: MemoryBudget,
  work: (holding: (bytes: number) => MemoryBudget) => Promise<T>,
): Promise<T> {
  let expire: (() => void) | undefined;
  const lease = budget.lease(() => expire?.());
  const take = (onExpiry: () => void): Lease => {
    expire = onExpiry;
    return lease;
  };
  try {
    return await work((bytes) => new Continuation(budget, bytes, take));
  } finally {
    lease.release();
  }
}
