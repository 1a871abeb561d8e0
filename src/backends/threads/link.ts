// Calls in both directions over a port.
import { BlockwaveError, type ErrorCode, type ErrorData, typed } from "../../errors.ts";
import { pack, unpack } from "./parcel.ts";
import type { Port } from "./port.ts";

/** What one end offers the other. */
export type Service<Self> = { [Name in keyof Self]: (...args: never[]) => unknown };
export type Reply<Method> = Method extends (...args: never[]) => infer Result ? Promise<Awaited<Result>> : never;

type Message =
  | { id: number; method: string; args: unknown }
  | { id: number; result: unknown }
  | { id: number; code: ErrorCode; message: string; data?: ErrorData };

/** Large arrays in arguments and results are given away, as `pack` describes. A failure arrives as a typed error. */
export class Link<Far extends Service<Far>> {
  /** What answers the far end's calls. */
  service: object = {};
  private readonly waiting = new Map<number, { resolve(result: unknown): void; reject(error: unknown): void }>();
  private lastId = 0;
  private loss: Error | undefined;

  constructor(private readonly port: Port) {
    port.listen((message) => this.receive(message as Message));
  }

  call<Name extends keyof Far & string>(method: Name, ...args: Parameters<Far[Name]>): Reply<Far[Name]> {
    return this.send(method, args, true) as Reply<Far[Name]>;
  }

  /** The same, for arguments that this end goes on using. */
  callWithCopies<Name extends keyof Far & string>(method: Name, ...args: Parameters<Far[Name]>): Reply<Far[Name]> {
    return this.send(method, args, false) as Reply<Far[Name]>;
  }

  /** A call whose outcome does not matter. */
  tell<Name extends keyof Far & string>(method: Name, ...args: Parameters<Far[Name]>): void {
    this.send(method, args, true).catch(() => undefined);
  }

  /** Fails the calls that are waiting, and all later ones. */
  close(reason: Error): void {
    this.loss ??= reason;
    for (const { reject } of this.waiting.values()) reject(this.loss);
    this.waiting.clear();
  }

  private send(method: string, values: unknown[], givesAway: boolean): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.loss) throw this.loss;
      const [args, transfer] = pack(values, givesAway);
      this.port.post({ id: ++this.lastId, method, args }, transfer);
      this.waiting.set(this.lastId, { resolve, reject });
    });
  }

  private receive(message: Message): void {
    if ("method" in message) return void this.answer(message.id, message.method, message.args);
    const call = this.waiting.get(message.id);
    this.waiting.delete(message.id);
    if ("code" in message) call?.reject(new BlockwaveError(message.code, message.message, { data: message.data }));
    else call?.resolve(unpack(message.result));
  }

  private async answer(id: number, method: string, args: unknown): Promise<void> {
    try {
      const service = this.service as Record<string, (...args: unknown[]) => unknown>;
      const [result, transfer] = pack(await service[method](...(unpack(args) as unknown[])), true);
      if (!this.loss) this.port.post({ id, result }, transfer);
    } catch (error) {
      const { code, message, data } = typed(error);
      if (!this.loss) this.port.post({ id, code, message, data }, []);
    }
  }
}
