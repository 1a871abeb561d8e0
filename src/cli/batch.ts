// Many files into a folder. Each is written as it is done, so memory stays flat, and a bad one does not stop the rest.

import { extname, join } from "node:path";
import { pool } from "../backends/threads/pool.ts";
import { coreCount } from "../backends/threads/spawn.node.ts";
import { GPU_JOBS } from "../backends/webgpu/turns.ts";
import { extensionOf } from "../codecs/index.ts";
import { invalidOption } from "../errors.ts";
import { namedFormat } from "../options/check.ts";
import type { Encoded } from "../types.ts";
import type { Call } from "./call.ts";
import type { Result } from "./content.ts";
import { getRealPath, statOf } from "./files.ts";
import { addKeepOptions, InputSnapshot, mustKeepMetadata, restoreInputMetadata } from "./in-place.ts";
import { type InputFile, isPictureName, listInputs } from "./inputs.ts";
import { extensionIn, extensionsOf, OutputGuard, savingOf, summaryOf } from "./outputs.ts";
import { failureOf, runTask } from "./task.ts";
import { EXIT, type Failure, printFailure, printNote, printResult, progressFor, statusOf } from "./terminal.ts";

/** Beyond those that the threads or the GPU take, so that files are read and written meanwhile. */
const SPARE_JOBS = 2;

type Conversion = { results: Result[]; snapshot: InputSnapshot } | { error: Failure };

/** The library gives jobs that run at once a thread each. */
async function runAll(
  inputs: InputFile[],
  options: Call["options"],
  convert: (input: InputFile) => Promise<Conversion>,
  finish: (index: number, conversion: Conversion) => Promise<void>,
): Promise<void> {
  const threads = Math.min(coreCount(), (options.threads as number) ?? Number.POSITIVE_INFINITY);
  pool.cores = () => threads;
  const working = options.backend === "webgpu" ? GPU_JOBS : threads;
  const inFlight = working > 1 ? working + SPARE_JOBS : 1;
  const queue = inputs.entries();
  // Inputs whose results may have one name finish in order, so that it is always the first that gets it.
  const latest = new Map<string, Promise<void>>();
  const work = async (): Promise<void> => {
    for (const [index, input] of queue) {
      const key = input.stem.toLowerCase();
      const turn = Promise.all([convert(input), latest.get(key)]).then(([conversion]) => finish(index, conversion));
      latest.set(key, turn);
      await turn;
    }
  };
  await Promise.all(Array.from({ length: inFlight }, work));
}

/** For `optimize` in place, a symbolic link to another input would replace that file a second time. */
function omitReplacedAliases(inputs: InputFile[], { name, overwrite, output }: Call): InputFile[] {
  if (!overwrite || name !== "optimize") return inputs;
  const replacedPaths = new Set<string>();
  return inputs.filter(({ path, stem }) => {
    const realPath = getRealPath(path);
    if (!realPath || realPath !== getRealPath(join(output, stem + extname(path)))) return true;
    return !replacedPaths.has(realPath) && replacedPaths.add(realPath);
  });
}

export async function runBatch(call: Call): Promise<void> {
  const { name, operands, options, output } = call;
  const inputs = omitReplacedAliases(await listInputs(operands, output), call);
  if (output === "-" || (statOf(output)?.isFile() ?? isPictureName(output)))
    throw invalidOption(`Several pictures need a folder as the output, and ${output} is not one.`);
  const guard = new OutputGuard([...inputs.map(({ path }) => path), ...call.namedFiles], call.overwrite);
  const showProgress = progressFor(call);
  const records: object[][] = [];
  const failures: Failure[] = [];
  let done = 0;

  const total = { sourceBytes: 0, bytes: 0 };

  function nameOf({ path, stem }: InputFile, result: Encoded, place: number): string {
    if (name === "optimize" && path !== "-") return stem + extname(path);
    const widths = options.widths as number[] | undefined;
    return `${stem}${widths ? `-${widths[place]}` : ""}.${extensionOf(result)}`;
  }

  /** The output's name can depend on the result, so whether it replaces its input is predicted first and checked afterwards. */
  async function convert(input: InputFile): Promise<Conversion> {
    const { path, stem } = input;
    const snapshot = new InputSnapshot(path);
    const run = (keepsMetadata: boolean): Promise<Result[]> =>
      runTask({ command: name, path, options: keepsMetadata ? addKeepOptions(call, options) : options });
    const format = namedFormat(options);
    const mayKeepName = !options.widths && (!format || extensionsOf(format).includes(extensionIn(path)));
    const isPredicted = mayKeepName && mustKeepMetadata(call, [snapshot], join(output, stem + extname(path)));
    let results = await run(isPredicted);
    const outputPath = join(output, nameOf(input, results[0], 0));
    const keepsMetadata = mustKeepMetadata(call, [snapshot], outputPath);
    if (keepsMetadata !== isPredicted) {
      for (const { spool } of results) spool?.close();
      results = await run(keepsMetadata);
    }
    if (keepsMetadata) {
      snapshot.matchOutput(outputPath)?.requireUnchanged();
      await guard.requireFrames(outputPath, results[0]);
      results[0] = await restoreInputMetadata(call, outputPath, results[0]);
    }
    return { results, snapshot };
  }

  async function save(input: InputFile, results: Result[], snapshot: InputSnapshot): Promise<object[]> {
    const saved: object[] = [];
    for (const [place, result] of results.entries()) {
      const target = join(output, nameOf(input, result, place));
      await guard.write(target, result, snapshot).finally(() => result.spool?.close());
      const { record, line } = summaryOf(input.path, target, result);
      if (!call.json && !call.quiet) printResult(call, record, [line]);
      saved.push(record);
      total.bytes += result.bytes.length;
      total.sourceBytes += result.sourceBytes ?? 0;
    }
    return saved;
  }

  async function finish(index: number, outcome: Conversion): Promise<void> {
    const { path } = inputs[index];
    const saved =
      "error" in outcome ? outcome : await save(inputs[index], outcome.results, outcome.snapshot).catch(failureOf);
    if ("error" in saved) {
      printFailure(saved.error, false, path);
      failures.push(saved.error);
    }
    if (call.json) records[index] = "error" in saved ? [{ input: path, ...saved }] : saved;
    showProgress({ stage: `${++done} of ${inputs.length} files`, fraction: done / inputs.length });
  }

  await runAll(inputs, options, (input) => convert(input).catch(failureOf), finish);
  const inAll = `${inputs.length - failures.length} files: ${savingOf(total.sourceBytes, total.bytes)}`;
  printResult(call, records.flat(), total.sourceBytes > 0 && !call.quiet ? [inAll] : []);
  if (total.sourceBytes > 0 && call.json && !call.quiet) printNote(inAll);
  if (failures.length === 0) return;
  printNote(`blockwave: ${failures.length} of ${inputs.length} files failed.`);
  const wrongCalls = failures.filter((failure) => statusOf(failure) === EXIT.wrongCall);
  process.exitCode = wrongCalls.length === inputs.length ? EXIT.wrongCall : EXIT.failed;
}
