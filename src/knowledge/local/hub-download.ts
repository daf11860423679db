import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { ListFileEntry } from '@huggingface/hub';
import { httpRequest, NetworkError, RedirectRefused } from '../../base/http-client.js';
import { CONFIG_FILES, weightsAmong } from './model-files.js';

/** The most that is read of one page of a repository's file list. */
const MAX_LISTING_BYTES = 16 * 1024 * 1024;

export interface Download {
  id: string;
  hubUrl?: string;
  folder: string;
  signal: AbortSignal;
}

/** Downloads a model's files. The folder appears complete or not at all, even if another process downloads it too. */
export async function download({ id, hubUrl, folder, signal }: Download): Promise<void> {
  const { listFiles, HUB_URL } = await import('@huggingface/hub');
  const base = (hubUrl ?? HUB_URL).replace(/\/+$/, '');
  const get = async (url: string, maxBytes: number, tooLarge: () => Error): Promise<Response> => {
    // The hub redirects large files to its CDN, and is sent no credentials.
    const response = await httpRequest(new URL(url), { signal, maxBytes, tooLarge, crossOrigin: true });
    if (response.ok) return response;
    await response.body?.cancel();
    throw new DownloadFailed(`the hub answered ${response.status}`);
  };
  const getListing: typeof fetch = (url) =>
    get(String(url), MAX_LISTING_BYTES, () => new DownloadFailed('its list of files is too large'));
  await mkdir(dirname(folder), { recursive: true });
  const partial = await mkdtemp(`${folder}.partial-`);
  try {
    const files = new Map<string, ListFileEntry>();
    for await (const file of listFiles({ repo: id, hubUrl: base, fetch: getListing, recursive: true }))
      files.set(file.path, file);
    const save = async (file: ListFileEntry | undefined): Promise<void> => {
      if (!file) return;
      const { path, size } = file;
      const damaged = (): Error => new DownloadFailed(`its ${path} came damaged`);
      const { body } = await get(`${base}/${id}/resolve/main/${path}`, file.lfs?.size ?? size, damaged);
      const target = join(partial, path);
      await mkdir(dirname(target), { recursive: true });
      await pipeline(body ?? [], createWriteStream(target));
      if (!(await isIntact(target, file))) throw damaged();
    };
    if (!files.has('config.json') || !files.has('tokenizer.json'))
      throw new DownloadFailed('it lacks config.json or tokenizer.json');
    for (const path of CONFIG_FILES) await save(files.get(path));
    const config = JSON.parse(await readFile(join(partial, 'config.json'), 'utf8'));
    const weights = weightsAmong((name) => files.has(name), config);
    if (!weights) throw new DownloadFailed('it is neither a BERT in safetensors nor in ONNX');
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

class DownloadFailed extends Error {}

/** Explains a failed download. It never includes the URL, since a mirror's URL may contain a password. */
export function whyNotFetched(error: unknown): string {
  if (error instanceof DownloadFailed) return error.message;
  if (error instanceof NetworkError) return 'the hub cannot be reached';
  if (error instanceof RedirectRefused) return `the hub ${error.message}`;
  const { syscall, code } = Object(error);
  return syscall ? `the model cache cannot be written (${code})` : 'the answer of the hub makes no sense';
}
