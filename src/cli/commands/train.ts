import { trainCodebookFile } from "../../codecs/vq/train.ts";
import { BlockwaveError, typed } from "../../errors.ts";
import { decode, type Image } from "../../index.ts";
import { pickCommonOptions } from "../../options/schema.ts";
import type { Call } from "../call.ts";
import { openSource } from "../files.ts";
import { listInputs } from "../inputs.ts";
import { OutputGuard } from "../outputs.ts";
import { printResult, printWarnings, progressFor } from "../terminal.ts";
import { writeOutput } from "../write-file.ts";

export async function run(call: Call): Promise<void> {
  const { options, output } = call;
  const paths = (await listInputs(call.operands)).map(({ path }) => path);
  if (output !== "-") new OutputGuard(paths, call.overwrite).claim(output, ...paths);
  const showProgress = progressFor(call, true);

  async function* pictures(): AsyncGenerator<Image> {
    for (const [index, path] of paths.entries()) {
      showProgress({ stage: "read", fraction: index / paths.length });
      const picture = await decode(openSource(path), pickCommonOptions(options)).catch((cause) => {
        throw new BlockwaveError(typed(cause).code, `${path}: ${typed(cause).message}`, { cause });
      });
      printWarnings(path, picture.warnings);
      yield picture;
    }
  }

  const { allowedFormats: _, ...trainOptions } = options;
  const book = await trainCodebookFile(pictures(), {
    ...trainOptions,
    onProgress: (progress) => progress.stage === "read" || showProgress(progress),
  });
  await writeOutput(output, book);
  const line = `${output}: a codebook of ${book.length} bytes, from ${paths.length} pictures`;
  printResult(call, { output, pictures: paths.length, bytes: book.length }, call.quiet ? [] : [line]);
}
