#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { messageOf, typed } from "../errors.ts";
import { keepLoneJobsHere } from "../threads/dispatch.ts";
import { VERSION } from "../version.ts";
import { COMMANDS } from "./commands.ts";
import { addFlags, readCall, withPlainFlags } from "./flags.ts";
// The command line. Each command loads its own code when it runs, so that starting is quick.
import { switchOnInstalled } from "./optional.ts";
import { EXIT, printFailure, statusOf } from "./terminal.ts";

keepLoneJobsHere();
await switchOnInstalled();
const args = withPlainFlags(process.argv.slice(2));
const program = new Command("blockwave")
  .description("Image codecs on SIMD WebAssembly and WebGPU. A path of - is standard input or output.")
  .version(VERSION)
  .exitOverride()
  .configureOutput({ outputError: () => undefined });

for (const [name, definition] of Object.entries(COMMANDS)) {
  const command = program.command(`${name} ${definition.operands}`).description(definition.summary);
  if (!args.includes(name)) continue;
  const table = await definition.options(args);
  addFlags(command, definition, table);
  command.action(async () => (await definition.load()).run(await readCall(command, table)));
}

// A reader that has had enough, such as `head`, is no failure, and no reason to leave a batch half done.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE") return;
  printFailure({ code: "io", message: `Standard output cannot be written: ${messageOf(error)}.` }, false);
  process.exit(EXIT.failed);
});
process.stderr.on("error", () => undefined); // There is nowhere left to say so.

try {
  await program.parseAsync(args, { from: "user" });
} catch (error) {
  const isUsage = error instanceof CommanderError;
  if (isUsage && /help|version/.test(error.code)) process.exitCode = error.exitCode && EXIT.wrongCall;
  else {
    const failure = isUsage
      ? {
          code: "invalid-option" as const,
          message: `${error.message.replace(/^error: /, "").replace("\n", " ")}. See --help.`,
        }
      : typed(error);
    printFailure(failure, args.includes("--json"));
    process.exitCode = statusOf(failure);
  }
}
