import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { ListFileEntry } from '@huggingface/hub';
import { CONFIG_FILES, weightsAmong } from './model-files.js';

export interface Download {
  id: string;
  hubUrl?: string;
  folder: string;
  signal: AbortSignal;
}

/** Fetches the files that a model needs. The folder appears whole or not at all, whoever else is fetching it. */
export async function download({ id, hubUrl, folder, signal }: Download): Promise<void> {
  const { downloadFile, listFiles, HUB_URL } = await import('@huggingface/hub');
  const abortable: typeof fetch = (input, init) => fetch(input, { ...init, signal });
  const repository = { repo: id, hubUrl: (hubUrl ?? HUB_URL).replace(/\/+$/, ''), fetch: abortable };
  await mkdir(dirname(folder), { recursive: true });
  const partial = await mkdtemp(`${folder}.partial-`);
  try {
    const files = new Map<string, ListFileEntry>();
    for await (const file of listFiles({ ...repository, recursive: true })) files.set(file.path, file);
    const save = async (file: ListFileEntry | undefined): Promise<void> => {
      if (!file) return;
      const { path, size, oid = '' } = file;
      // The listing has said all this. Asking again would need an ETag, which not every mirror sends.
      const downloadInfo = { size, etag: oid, url: `${repository.hubUrl}/${id}/resolve/main/${path}` };
      const blob = await downloadFile({ ...repository, path, downloadInfo });
      const target = join(partial, path);
      await mkdir(dirname(target), { recursive: true });
      await pipeline(blob?.stream() ?? [], createWriteStream(target));
      if (!(await isIntact(target, file))) throw new UnfitModel(`its ${path} came damaged`);
    };
    if (!files.has('config.json') || !files.has('tokenizer.json'))
      throw new UnfitModel('it lacks config.json or tokenizer.json');
    for (const path of CONFIG_FILES) await save(files.get(path));
    const config = JSON.parse(await readFile(join(partial, 'config.json'), 'utf8'));
    const weights = weightsAmong((name) => files.has(name), config);
    if (!weights) throw new UnfitModel('it is neither a BERT in safetensors nor in ONNX');
    await save(files.get(weights));
    await rename(partial, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
}

/** The hub lists a SHA-256 for each large file. */
async function isIntact(path: string, { size, lfs }: ListFileEntry): Promise<boolean> {
  if (!lfs) return (await stat(path)).size === size;
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex') === lfs.oid;
}

class UnfitModel extends Error {}

/** With no URL in it, since a mirror's may hold a password. */
export function whyNotFetched(error: unknown): string {
  if (error instanceof UnfitModel) return error.message;
  const { statusCode, syscall, code } = Object(error);
  if (statusCode) return `the hub answered ${statusCode}`;
  if (syscall) return `the model cache cannot be written (${code})`;
  return error instanceof TypeError ? 'the hub cannot be reached' : 'the answer of the hub makes no sense';
}
