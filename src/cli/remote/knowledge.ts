import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  deleteKnowledgeDocument,
  type GetKnowledgeStatusResponse,
  getKnowledgeStatus,
  listKnowledgeDocuments,
  type Passage,
  type SearchKnowledgeData,
  saveKnowledgeDocument,
  searchKnowledge,
} from '../../../generated/client/index.js';
import { StartError } from '../../base/errors.js';
import { DEFAULT_LIMITS } from '../../base/limits.js';
import { Report } from '../../base/problems.js';
import { groupBy } from '../../base/values.js';
import { quote } from '../../base/wording.js';
import { Folder } from '../../config/folder.js';
import { formatOf, UNKNOWN_FORMAT } from '../../config/knowledge-files.js';
import { collectPages, type Remote } from './api-client.js';
import { readBytes, sendEach } from './local-files.js';
import { labelledLines, type Terminal } from './terminal.js';

const FIRST_POLL_MS = 100;
/** Well inside the default rate limit. */
const SLOWEST_POLL_MS = 2000;

interface Document {
  path: string;
  source: string;
}

export async function add(remote: Remote, paths: string[], { wait }: { wait: boolean }): Promise<void> {
  const { api, terminal } = remote;
  const documents = paths.flatMap((path) => documentsAt(path, terminal));
  for (const [source, [first, second]] of groupBy(documents, (document) => document.source)) {
    if (!first || !second) continue;
    const twins = `${first.path} and ${second.path} would both be ${quote(source)}`;
    throw new StartError(`${twins}, so nothing was added. Rename one, or add the folder that holds both.`);
  }
  const saved = await sendEach(terminal, documents, async ({ path, source }) => {
    const body = new Blob([readBytes(path)]);
    return (await saveKnowledgeDocument({ ...api, path: { source }, body })).data;
  });
  terminal.result(
    saved,
    saved.map(({ source, title }) => `${source} is stored, as ${quote(title)}.`),
  );
  if (!wait || saved.length === 0) return;
  const { problems, note } = await waitUntilIndexed(remote);
  const sources = new Set(saved.map(({ source }) => source));
  for (const { source, problem } of problems) if (sources.has(source)) terminal.fail(`${source}: ${problem}`);
  if (note) terminal.note(`${note} The server goes on by itself, and keywords find the documents meanwhile.`);
}

/** A file's source is its name. For the files of a folder, it is their path, starting with the folder's name. */
function documentsAt(path: string, terminal: Terminal): Document[] {
  const [parent, name] = [dirname(resolve(path)), basename(resolve(path))];
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [{ path, source: name }];
  const found = new Folder(parent, new Report(), DEFAULT_LIMITS)
    .list(name)
    .map((source) => ({ path: join(path, source.slice(name.length)), source }));
  const taken = found.filter(({ source }) => formatOf(source));
  if (taken.length === 0) throw new StartError(`${path} holds no document. ${UNKNOWN_FORMAT}`);
  if (taken.length < found.length)
    terminal.note(`${path}: ${found.length - taken.length} of its files are left out. ${UNKNOWN_FORMAT}`);
  return taken;
}

/** Polls until indexing has finished, or until it is delayed, as by an outage of the embeddings provider. */
async function waitUntilIndexed({ api, terminal }: Remote): Promise<GetKnowledgeStatusResponse> {
  for (let pause = FIRST_POLL_MS; ; pause = Math.min(pause * 2, SLOWEST_POLL_MS)) {
    const { data } = await getKnowledgeStatus(api);
    const { state, documentsToRead, passages, passagesToEmbed } = data;
    if (state !== 'indexing' && documentsToRead === 0) return data;
    const embedded = data.model ? `, ${passages - passagesToEmbed} of ${passages} passages embedded` : '';
    terminal.progress(`Indexing: ${documentsToRead} documents to read${embedded}.`);
    await sleep(pause);
  }
}

export async function status(remote: Remote, { wait }: { wait?: boolean }): Promise<void> {
  const data = wait ? await waitUntilIndexed(remote) : (await getKnowledgeStatus(remote.api)).data;
  const summary = labelledLines({
    State: data.state,
    Documents: `${data.documents} (${data.documentsToRead} to read)`,
    Passages: `${data.passages} (${data.passagesToEmbed} to embed)`,
    Model: data.model ?? 'none',
    Note: data.note,
  });
  const problems = data.problems.map(({ source, problem }) => `${source}: ${problem}`);
  remote.terminal.result(data, [...summary, ...problems]);
  if (wait && data.state !== 'ready') remote.terminal.fail('Indexing has not finished.');
}

export async function list({ api, terminal }: Remote): Promise<void> {
  terminal.list(
    await collectPages((query) => listKnowledgeDocuments({ ...api, query })),
    {
      SOURCE: (document) => document.source,
      OWNER: (document) => document.owner,
      UPDATED: (document) => document.updatedAt,
      TITLE: (document) => document.title,
    },
    'The knowledge base is empty.',
  );
}

export async function remove({ api, terminal }: Remote, source: string): Promise<void> {
  const { data } = await deleteKnowledgeDocument({ ...api, path: { source } });
  terminal.result(data, [`${data.source} is removed.`]);
}

export async function search(
  { api, terminal }: Remote,
  words: string[],
  { count, threshold, mode }: Omit<SearchKnowledgeData['query'], 'query'>,
): Promise<void> {
  const { data } = await searchKnowledge({
    ...api,
    query: { query: words.join(' '), count, threshold, mode },
  });
  const nearest = data.nearest ?? [];
  if (data.note) terminal.note(data.note);
  if (data.data.length === 0)
    terminal.note(
      nearest.length > 0 ? 'No passage reaches the threshold. The nearest:' : 'No passage matches.',
    );
  terminal.result(data, [...data.data, ...nearest].flatMap(linesOf));
}

function linesOf({ score, source, heading, content }: Passage): string[] {
  const lines = content.replaceAll('\t', ' ').split('\n');
  return [
    `${score.toFixed(2)}  ${source}  ${heading}`,
    ...lines.map((line) => `      ${line}`.trimEnd()),
    '',
  ];
}
