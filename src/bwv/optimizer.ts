// Strips a .bwv file's chunks by allow-list, and carries unknown ones over to a file that was written again.
import type { Optimizer, StripOptions } from "../core/codec.ts";
import type { Job } from "../core/job.ts";
import { endsEarly } from "../errors.ts";
import { Input } from "../io/input.ts";
import {
  CHUNK,
  type Chunk,
  ContainerReader,
  type FileHeader,
  METADATA_CHUNKS,
  metadataChunks,
  writeContainer,
} from "./container.ts";

const LABEL = ".bwv file";

/** A reader must know each chunk whose type is a capital letter. */
const isRequired = ({ type }: Chunk): boolean => /^[A-Z]$/.test(type);

/** `file` with the chunks that `edit` returns. */
async function editChunks(file: Uint8Array, job: Job, edit: (chunks: Chunk[]) => Chunk[]): Promise<Uint8Array> {
  const { header, chunks } = await readChunks(file, job);
  return writeContainer({ id: header.method, version: header.methodVersion, label: LABEL }, header, edit(chunks));
}

async function readChunks(file: Uint8Array, job: Job): Promise<{ header: FileHeader; chunks: Chunk[] }> {
  const reader = new ContainerReader(new Input(file, job), LABEL);
  const header = await reader.header();
  const chunks: Chunk[] = [];
  for (let chunk = await reader.chunk(() => true); chunk?.type !== CHUNK.end; chunk = await reader.chunk(() => true)) {
    if (!chunk) throw endsEarly(LABEL);
    chunks.push(chunk);
  }
  return { header, chunks };
}

const strip = (file: Uint8Array, { exif }: StripOptions, job: Job): Promise<Uint8Array> =>
  editChunks(file, job, (chunks) => [
    ...metadataChunks({ exif }),
    ...chunks.filter((chunk) => isRequired(chunk) || chunk.type === METADATA_CHUNKS.icc),
  ]);

async function restore(output: Uint8Array, source: Uint8Array, _: boolean, job: Job): Promise<Uint8Array> {
  const metadataTypes: string[] = Object.values(METADATA_CHUNKS);
  const { chunks } = await readChunks(source, job);
  const unknown = chunks.filter((chunk) => !isRequired(chunk) && !metadataTypes.includes(chunk.type));
  return unknown.length === 0 ? output : editChunks(output, job, (outputChunks) => [...outputChunks, ...unknown]);
}

export const optimizer: Optimizer = { strip, restore };
