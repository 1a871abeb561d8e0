import type { Job } from "../../core/job.ts";

/** Fewer bytes than this outside the image are padding or a camera's notes. */
export const MIN_ATTACHMENT_BYTES = 4096;

/** Warns if the `byteCount` bytes that stripping removed outside the image could have been a clip or another image. */
export function warnOfRemovedData(byteCount: number, label: string, job: Job): void {
  if (byteCount < MIN_ATTACHMENT_BYTES) return;
  const message = `${byteCount} bytes attached to this ${label}, such as a video, a preview or a depth map, were removed. Set metadata to keep to retain them.`;
  job.warn("embedded-data-dropped", message, { byteCount });
}
