// Each report is a message to the page, which draws it.
const PROGRESS_MS = 100;

export function throttled<T>(report: (progress: T) => void): (progress: T) => void {
  let last = performance.now();
  return (progress) => {
    if (performance.now() - last < PROGRESS_MS) return;
    last = performance.now();
    report(progress);
  };
}
