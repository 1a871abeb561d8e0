import { invalidOption } from "../../errors.ts";
import { type SignOptions, signUrl } from "../../signing.ts";
import type { Call } from "../call.ts";
import { printResult } from "../terminal.ts";

export async function run(call: Call): Promise<void> {
  const { key = process.env.SIGNING_KEY, expiresIn } = call.options as Partial<SignOptions>;
  if (!key) throw invalidOption("There is no key. Set SIGNING_KEY, or pass --key.");
  const url = await signUrl(call.operands[0], { key, expiresIn });
  printResult(call, { url }, [url]);
}
