// Opens a .bwv file whose method has no reader, to say why.
import type { Open } from "../core/codec.ts";
import { ContainerReader, tooNew } from "./container.ts";

const LABEL = ".bwv file";

export const open: Open = async (input) => {
  const { method } = await new ContainerReader(input, LABEL).header();
  throw tooNew(LABEL, `method ${method}`);
};
