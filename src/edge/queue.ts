// Bulk work: a queue consumer that takes R2's event notifications and writes each upload's preset variants.
// It is idempotent: it goes by the object as it is now, and passes over variants that are current.
import * as v from "valibot";
import { BlockwaveError, type ErrorCode, invalidOption, typed } from "../errors.ts";
import { show } from "../options/check.ts";
import type { Statement } from "../types.ts";
import type { Bindings, MessageBatch, Queue, R2Bucket } from "./bindings.ts";
import { type ConfigSource, type Settings, settingsOf } from "./config.ts";
import type { Exchange } from "./exchange.ts";
import { usualClients } from "./negotiate.ts";
import { imageProduct } from "./render.ts";
import { bucketId, fromBucket } from "./sources/original.ts";
import { requireToken } from "./upload.ts";
import { parseImageOptions } from "./url-options.ts";
import { folderOf, saveVariant, VARIANT_PREFIX } from "./variant.ts";

const EVENT = v.object({ object: v.object({ key: v.pipe(v.string(), v.nonEmpty()) }) });
/** Another try would end the same way. */
const PERMANENT: ErrorCode[] = ["invalid-option", "corrupt-input", "too-large", "unsupported-format", "warning"];
const RETRY_SECONDS = { first: 2, longest: 600 };

async function removeVariants(variants: R2Bucket, key: string): Promise<void> {
  const prefix = await folderOf(bucketId(key));
  for (
    let { objects } = await variants.list({ prefix });
    objects.length > 0;
    { objects } = await variants.list({ prefix })
  ) {
    await variants.delete(objects.map((object) => object.key));
  }
}

/** The batch has no time left for a job. */
class Postponed extends Error {}

interface Batch {
  settings: Settings;
  /** Counts a job's time against the batch's. */
  charge(plan: Statement, mayPostpone: boolean): void;
}

/** It adds up what the jobs state, since the clock stands still while they run. The first job always runs. */
function batchClock(allowedMs: number): Batch["charge"] {
  let spentMs = 0;
  return ({ cpuMs }, mayPostpone) => {
    if (mayPostpone && spentMs > 0 && spentMs + cpuMs > allowedMs) throw new Postponed();
    spentMs += cpuMs;
  };
}

/** Counts in `tally` what it writes. */
async function writeVariants(key: string, batch: Batch, tally: { written: number }): Promise<void> {
  const { settings, charge } = batch;
  const { bucket, variants, presets, defaults } = settings;
  if (!bucket || !variants)
    throw new BlockwaveError("internal", "The queue consumer needs the buckets SOURCES and VARIANTS. Bind them.");
  // The two buckets may be one, and a variant is no upload.
  if (key.startsWith(VARIANT_PREFIX)) return;
  const original = await fromBucket(bucket, key);
  if (!original || original.isPrivate) return removeVariants(variants, key);
  const seen = new Set<string>();
  for (const name of Object.keys(presets)) {
    const options = parseImageOptions(`preset=${name}`, presets, defaults);
    for (const client of options.describes ? [] : usualClients()) {
      // A variant is postponed whole or not at all, so that each batch gets further than the last.
      let plans = 0;
      const product = await imageProduct(original, options, client, { settings }, (plan) =>
        charge(plan, plans++ === 0),
      );
      try {
        if (!product.tag || seen.has(product.key)) continue;
        seen.add(product.key);
        if ((await variants.head(product.key))?.customMetadata?.tag === product.tag) continue;
        const made = await product.make();
        if (made instanceof Response) await made.body?.cancel();
        else if (!made.incomplete) await saveVariant(variants, product, made).then(() => tally.written++);
      } finally {
        product.close();
      }
    }
  }
}

const isSent = async (queue: Queue | undefined, body: unknown): Promise<boolean> =>
  queue?.send(body).then(
    () => true,
    () => false,
  ) ?? false;

async function consume(message: MessageBatch["messages"][number], batch: Batch): Promise<Record<string, unknown>> {
  const { settings } = batch;
  const { body, attempts } = message;
  const tally = { written: 0 };
  const key = v.is(EVENT, body) ? body.object.key : undefined;
  try {
    if (!key) throw invalidOption("The message is no R2 event: it lacks object.key.");
    await writeVariants(key, batch, tally);
    message.ack();
    return { key, outcome: "done", ...tally };
  } catch (thrown) {
    if (thrown instanceof Postponed) {
      // As a new message it keeps all its retries.
      if (await isSent(settings.uploads, body)) message.ack();
      else message.retry({ delaySeconds: 0 });
      return { key, outcome: "postponed", ...tally };
    }
    const { code, message: detail } = typed(thrown);
    const isSetAside = PERMANENT.includes(code) && (await isSent(settings.deadLetters, { event: body, code, detail }));
    // After the queue's last retry, Cloudflare moves the message to its dead-letter queue.
    if (isSetAside) message.ack();
    else message.retry({ delaySeconds: Math.min(RETRY_SECONDS.longest, RETRY_SECONDS.first * 4 ** (attempts - 1)) });
    return { key, outcome: isSetAside ? "dead-letter" : "retry", code, detail };
  }
}

/** @example export default { fetch: app.fetch, queue: consumer() }; */
export function consumer<Env = Bindings>(
  config: ConfigSource<Env> = {},
): (batch: MessageBatch, env: Env) => Promise<void> {
  return async (batch, env) => {
    const settings = settingsOf(config, env);
    const charge = batchClock(settings.batchCpuMs);
    for (const message of batch.messages)
      settings.log({ queue: true, attempts: message.attempts, ...(await consume(message, { settings, charge })) });
  };
}

/** POST /v1/variants?key=...: queues an object that is in the bucket already. */
export async function enqueue(exchange: Exchange): Promise<Response> {
  await requireToken(exchange);
  const { uploads, bucket } = exchange.settings;
  const keys = exchange.url.searchParams.getAll("key");
  if (!uploads) throw new BlockwaveError("not-found", "This Worker has no queue. Bind one as UPLOADS.");
  if (keys.length !== 1 || keys[0] === "") throw invalidOption("Name one object of the bucket as key in the query.");
  if (bucket && !(await fromBucket(bucket, keys[0])))
    throw new BlockwaveError("not-found", `The bucket has no object ${show(keys[0])}. Check the key.`);
  await uploads.send({ action: "PutObject", object: { key: keys[0] } });
  return Response.json({ queued: keys[0] }, { status: 202 });
}
