import { audit } from '../audit/audit.js';
import { overLimit } from '../base/errors.js';
import { quote } from '../base/wording.js';
import { deleteDocument, hashOf, listDocuments, savePassages, storeFile } from '../knowledge/documents.js';
import { transcoded } from '../knowledge/parser.js';
import { search } from '../knowledge/search.js';
import { statusOf } from '../knowledge/status.js';
import type { HandlersFor, Services } from './services.js';

/** A document with more batches than this is indexed in the background, to keep the transaction short. */
const BATCHES_AT_ONCE = 4;

export function knowledgeHandlers({
  database,
  knowledge,
  limits,
}: Services): HandlersFor<
  | 'searchKnowledge'
  | 'listKnowledgeDocuments'
  | 'saveKnowledgeDocument'
  | 'deleteKnowledgeDocument'
  | 'getKnowledgeStatus'
> {
  return {
    searchKnowledge: (input) => search(database, knowledge, input),
    listKnowledgeDocuments: (input) => listDocuments(database, input),
    getKnowledgeStatus: () => statusOf(database, knowledge),

    async saveKnowledgeDocument({ source }, { principal, write, bytes: body }) {
      if (!body) throw new Error('A document came without its bytes.');
      const bytes = transcoded(source, await collect(source, body, limits.documentBytes), body.charset);
      // Parsed before anything is stored, so that a bad file never replaces a good one.
      const prepared = await knowledge.parser.prepare(source, bytes);
      const saved = await write(
        async (tx) => {
          const documentId = await storeFile(tx, source, 'api', bytes);
          const searchable = prepared.batches.length <= BATCHES_AT_ONCE;
          if (searchable) await savePassages(tx, documentId, prepared);
          await audit(tx, principal, [{ type: 'knowledge.saved', details: { source } }]);
          return { documentId, source, title: prepared.title, summary: prepared.summary, searchable };
        },
        { extraFingerprint: hashOf(bytes) },
      );
      await knowledge.wake();
      return saved;
    },

    deleteKnowledgeDocument: ({ source }, { principal, write }) =>
      write(async (tx) => {
        const documentId = await deleteDocument(tx, source);
        await audit(tx, principal, [{ type: 'knowledge.deleted', details: { source } }]);
        return { documentId, source };
      }),
  };
}

async function collect(source: string, body: AsyncIterable<Buffer>, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > limit) throw overLimit('documentBytes', limit, `The size of ${quote(source)}`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
