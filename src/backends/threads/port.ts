// The ends of threads and channels, as the platform files beside this one provide them.

export type Transferred = ArrayBuffer | MessagePort;

export interface Port {
  post(message: unknown, transfer: Transferred[]): void;
  listen(onMessage: (message: unknown) => void): void;
}

export interface Thread extends Port {
  onFailure(listener: (cause: unknown) => void): void;
  /** Whether it keeps the process from ending. */
  keepAlive(isNeeded: boolean): void;
  stop(): Promise<unknown>;
}

/** One end of a channel, or a web worker seen from either side. */
export function portOf(end: Pick<MessagePort, "postMessage" | "onmessage">): Port {
  return {
    post: (message, transfer) => end.postMessage(message, transfer),
    listen: (onMessage) => {
      end.onmessage = ({ data }) => onMessage(data);
    },
  };
}
