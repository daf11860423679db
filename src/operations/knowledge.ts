import { listDocuments } from '../knowledge/documents.js';
import { search } from '../knowledge/search.js';
import type { Area, Services } from './services.js';

export function knowledgeHandlers({
  database,
  embedder,
}: Services): Area<'searchKnowledge' | 'listKnowledgeDocuments'> {
  return {
    searchKnowledge: (input) => search(database, embedder, input),
    listKnowledgeDocuments: (input) => listDocuments(database, input),
  };
}
