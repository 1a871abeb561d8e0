// encode, decode, thumbnail and optimize.

import { invalidOption } from "../../errors.ts";
import type { Call } from "../call.ts";
import { isFolder, readWhole } from "../files.ts";
import { isCollection } from "../inputs.ts";
import { writeSingle } from "../outputs.ts";
import { runTask } from "../task.ts";
import { progressFor } from "../terminal.ts";
import { isVideo } from "../video.ts";
import { writeOutput } from "../write-file.ts";

/** Each overlay is read once, for all the inputs. */
function withOverlays(call: Call): Call {
  const named = call.options.draw as { url: string }[] | undefined;
  if (!named) return call;
  const draw = named.map(({ url, ...placing }) => ({ ...placing, image: readWhole(url) }));
  const namedFiles = [...call.namedFiles, ...named.map(({ url }) => url)];
  return { ...call, namedFiles, options: { ...call.options, draw } };
}

/** The next program in a pipe plays or codes frames as they come. A clip may have no end, so it stops when that program does. */
function pipeOut(): (piece: Uint8Array) => Promise<void> {
  process.stdout.once("error", () => process.exit());
  return (piece) => writeOutput("-", piece);
}

export async function run(given: Call): Promise<void> {
  const call = withOverlays(given);
  const { name, operands, output } = call;
  if (call.options.widths && call.options.width)
    throw invalidOption("width and widths exclude each other. Give only one.");
  if (call.options.widths || isFolder(output) || operands.length > 1 || isCollection(operands[0]))
    return (await import("../batch.ts")).runBatch(call);
  await writeSingle(call, operands, async (options) => {
    const sink = output === "-" && isVideo(options.format) ? pipeOut() : undefined;
    const [result] = await runTask({
      command: name,
      path: operands[0],
      options: { ...options, sink, onProgress: progressFor(call) },
    });
    return result;
  });
}
