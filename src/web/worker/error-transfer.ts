// Comlink passes only an error's name, message and stack. This adds a BlockwaveError's `data`.
import { type TransferHandler, transferHandlers } from "comlink";

type Thrown = { value: { data?: unknown } | undefined };
type Serialized = { isError: boolean; value: object };

export function transferErrorData(): void {
  const baseHandler = transferHandlers.get("throw") as TransferHandler<Thrown, Serialized>;
  const serialize = (thrown: Thrown): [Serialized, Transferable[]] => {
    const [serialized, transferables] = baseHandler.serialize(thrown);
    if (serialized.isError) Object.assign(serialized.value, { data: thrown.value?.data });
    return [serialized, transferables];
  };
  transferHandlers.set("throw", { ...baseHandler, serialize } as TransferHandler<unknown, unknown>);
}
