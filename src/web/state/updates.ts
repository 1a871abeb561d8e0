// Installs the service worker, and moves to a new version without dropping any tab's work.
import { effect, signal } from "@preact/signals";
import { isWorking, mayDropWork, reloadUnasked } from "./work.ts";

/** Each tab with work open holds this, shared. A new version takes over by itself only when none does. */
const WORK_LOCK = "blockwave-work";
/** The service worker looks here for a file that its own version lacks. vite.config.js has the name too. */
const EARLIER_FILES = "blockwave-earlier";

export const isOfflineReady = signal(false);
/** Whether there is a version newer than this page, waiting or in charge. */
export const hasUpdate = signal(false);

const hasTakenOver = signal(false);
let registration: ServiceWorkerRegistration | undefined;
let isAgreed = false;

/** A new version deletes the old one's files, of which a tab that goes on working may yet need any codec. */
async function setFilesAside(): Promise<void> {
  const earlier = await caches.open(EARLIER_FILES);
  for (const name of (await caches.keys()).filter((other) => other !== EARLIER_FILES)) {
    const cache = await caches.open(name);
    for (const request of (await cache.keys()).filter(({ url }) => url.includes("/assets/"))) {
      const response = await cache.match(request);
      if (response) await earlier.put(request.url.split("?")[0], response);
    }
  }
}

const othersWork = async (): Promise<boolean> => {
  const { held = [], pending = [] } = await navigator.locks.query();
  return (
    [...held, ...pending].filter(({ name, mode }) => name === WORK_LOCK && mode === "shared").length >
    Number(isWorking.value)
  );
};

const takeOver = (): void => registration?.waiting?.postMessage({ type: "SKIP_WAITING" });

export async function reloadNow(): Promise<void> {
  if (!mayDropWork("Reload anyway?")) return;
  if (hasTakenOver.value || !registration?.waiting) return reloadUnasked();
  isAgreed = true;
  if (await othersWork()) await setFilesAside();
  takeOver();
}

function holdLockWhileWorking(): void {
  effect(() => {
    if (!isWorking.value) return undefined;
    let release = (): void => undefined;
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    navigator.locks.request(WORK_LOCK, { mode: "shared" }, () => released);
    return release;
  });
}

/** A tab that opens a picture meanwhile queues behind this request, which then goes to the back of the queue. */
function takeOverWhenIdle(): void {
  navigator.locks.request(WORK_LOCK, async () => {
    const { pending = [] } = await navigator.locks.query();
    if (pending.some(({ name, mode }) => name === WORK_LOCK && mode === "shared")) takeOverWhenIdle();
    else takeOver();
  });
}

export async function keepOffline(): Promise<void> {
  const { serviceWorker } = navigator;
  if (!serviceWorker) return;
  holdLockWhileWorking();
  effect(() => (hasTakenOver.value && (isAgreed || !isWorking.value) ? reloadUnasked() : undefined));
  serviceWorker.addEventListener("controllerchange", () => {
    hasTakenOver.value = hasUpdate.value;
    isOfflineReady.value = true;
  });
  isOfflineReady.value = serviceWorker.controller !== null;
  // Where the browser refuses, as in some private windows, the app still works online.
  const own = await serviceWorker.register("/sw.js").catch(() => undefined);
  if (!own) return;
  registration = own;
  if (!isWorking.value && !(await othersWork())) await caches.delete(EARLIER_FILES);
  const offer = (): void => {
    if (!own.waiting || !own.active) return;
    hasUpdate.value = true;
    takeOverWhenIdle();
  };
  const watch = (): void => {
    // No version waits for a tab that was hard-reloaded, since none is in charge of it.
    if (own.installing && own.active && !serviceWorker.controller) setFilesAside();
    own.installing?.addEventListener("statechange", offer);
  };
  own.addEventListener("updatefound", watch);
  watch();
  offer();
}
