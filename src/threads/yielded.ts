// Turns work that hands out items into a generator of them.

/** `work` waits at each item until the next is asked for. If the loop is left, that wait fails, and `work` is let end. */
export async function* yielded<Item>(
  work: (take: (item: Item) => Promise<void>) => Promise<void>,
): AsyncGenerator<Item, void> {
  interface Offer {
    item: Item;
    resume(): void;
    stop(reason: Error): void;
  }
  let pendingOffer = Promise.withResolvers<Offer | undefined>();
  const ended = work((item) => new Promise((resume, stop) => pendingOffer.resolve({ item, resume, stop }))).then(
    () => pendingOffer.resolve(undefined),
    (error: unknown) => pendingOffer.reject(error),
  );
  for (let made = await pendingOffer.promise; made; made = await pendingOffer.promise) {
    pendingOffer = Promise.withResolvers();
    // The work may fail while the consumer has the item.
    pendingOffer.promise.catch(() => undefined);
    let isLeft = true;
    try {
      yield made.item;
      isLeft = false;
    } finally {
      if (isLeft) made.stop(new Error("no more items are wanted"));
      else made.resume();
      if (isLeft) await ended;
    }
  }
}
