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
import { formatOf, UNKNOWN_FORMAT } from '../../config/documents.js';
import { Folder } from '../../config/folder.js';
import { readBytes, sendEach } from './files.js';
import { collect, type Remote } from './remote.js';
import { facts, type Screen } from './screen.js';

const FIRST_POLL_MS = 100;
/** Well inside the default rate limit. */
const SLOWEST_POLL_MS = 2000;

interface Document {
  path: string;
  source: string;
}

export async function add(remote: Remote, paths: string[], { wait }: { wait: boolean }): Promise<void> {
  const { api, screen } = remote;
  const documents = paths.flatMap((path) => documentsAt(path, screen));
  for (const [source, [first, second]] of groupBy(documents, (document) => document.source)) {
    if (!first || !second) continue;
    const twins = `${first.path} and ${second.path} would both be ${quote(source)}`;
    throw new StartError(`${twins}, so nothing was added. Rename one, or add the folder that holds both.`);
  }
  const saved = await sendEach(screen, documents, async ({ path, source }) => {
    const body = new Blob([readBytes(path)]);
    return (await saveKnowledgeDocument({ ...api, path: { source }, body })).data;
  });
  screen.result(
    saved,
    saved.map(({ source, title }) => `${source} is stored, as ${quote(title)}.`),
  );
  if (!wait || saved.length === 0) return;
  const { problems, note } = await indexed(remote);
  const sources = new Set(saved.map(({ source }) => source));
  for (const { source, problem } of problems) if (sources.has(source)) screen.fail(`${source}: ${problem}`);
  if (note) screen.note(`${note} The server goes on by itself, and keywords find the documents meanwhile.`);
}

/** A file goes by its name, and those of a folder by their paths from the folder's name on. */
function documentsAt(path: string, screen: Screen): Document[] {
  const [parent, name] = [dirname(resolve(path)), basename(resolve(path))];
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [{ path, source: name }];
  const found = new Folder(parent, new Report(), DEFAULT_LIMITS)
    .list(name)
    .map((source) => ({ path: join(path, source.slice(name.length)), source }));
  const taken = found.filter(({ source }) => formatOf(source));
  if (taken.length === 0) throw new StartError(`${path} holds no document. ${UNKNOWN_FORMAT}`);
  if (taken.length < found.length)
    screen.note(`${path}: ${found.length - taken.length} of its files are left out. ${UNKNOWN_FORMAT}`);
  return taken;
}

/** Waits while the server works, but not while the server itself waits. */
async function indexed({ api, screen }: Remote): Promise<GetKnowledgeStatusResponse> {
  for (let pause = FIRST_POLL_MS; ; pause = Math.min(pause * 2, SLOWEST_POLL_MS)) {
    const { data } = await getKnowledgeStatus(api);
    const { state, documentsToRead, passages, passagesToEmbed } = data;
    if (state !== 'indexing' && documentsToRead === 0) return data;
    const embedded = data.model ? `, ${passages - passagesToEmbed} of ${passages} passages embedded` : '';
    screen.progress(`Indexing: ${documentsToRead} documents to read${embedded}.`);
    await sleep(pause);
  }
}

export async function status(remote: Remote, { wait }: { wait?: boolean }): Promise<void> {
  const data = wait ? await indexed(remote) : (await getKnowledgeStatus(remote.api)).data;
  const summary = facts({
    State: data.state,
    Documents: `${data.documents} (${data.documentsToRead} to read)`,
    Passages: `${data.passages} (${data.passagesToEmbed} to embed)`,
    Model: data.model ?? 'none',
    Note: data.note,
  });
  const problems = data.problems.map(({ source, problem }) => `${source}: ${problem}`);
  remote.screen.result(data, [...summary, ...problems]);
  if (wait && data.state !== 'ready') remote.screen.fail('Indexing has not finished.');
}

export async function list({ api, screen }: Remote): Promise<void> {
  screen.list(
    await collect((query) => listKnowledgeDocuments({ ...api, query })),
    {
      SOURCE: (document) => document.source,
      OWNER: (document) => document.owner,
      UPDATED: (document) => document.updatedAt,
      TITLE: (document) => document.title,
    },
    'The knowledge base is empty.',
  );
}

export async function remove({ api, screen }: Remote, source: string): Promise<void> {
  const { data } = await deleteKnowledgeDocument({ ...api, path: { source } });
  screen.result(data, [`${data.source} is removed.`]);
}

export async function search(
  { api, screen }: Remote,
  words: string[],
  { count, threshold, mode }: Omit<SearchKnowledgeData['query'], 'query'>,
): Promise<void> {
  const { data } = await searchKnowledge({
    ...api,
    query: { query: words.join(' '), count, threshold, mode },
  });
  const nearest = data.nearest ?? [];
  if (data.note) screen.note(data.note);
  if (data.data.length === 0)
    screen.note(
      nearest.length > 0 ? 'No passage reaches the threshold. The nearest:' : 'No passage matches.',
    );
  screen.result(data, [...data.data, ...nearest].flatMap(linesOf));
}

function linesOf({ score, source, heading, content }: Passage): string[] {
  const lines = content.replaceAll('\t', ' ').split('\n');
  return [
    `${score.toFixed(2)}  ${source}  ${heading}`,
    ...lines.map((line) => `      ${line}`.trimEnd()),
    '',
  ];
}
