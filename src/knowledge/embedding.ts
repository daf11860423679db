import type { Database } from '../db/database.js';
import { type Embedder, Refused } from './embedder.js';
import { coverage, ensureIndex, nextUnembedded, saveVectors, type Unembedded } from './vectors.js';

/** A text that no provider in working order refuses. */
const PROBE = 'hello';

/** Embeds passages that have no vector of this model. Each batch is saved as it comes, so a crash loses one. */
export async function embedUntil(
  database: Database,
  embedder: Embedder,
  isOver: () => boolean,
): Promise<void> {
  let { dimensions } = await coverage(database, embedder.key);
  let isIndexed = false;

  const embed = async (passages: Unembedded[]): Promise<void> => {
    const ids = passages.map((passage) => passage.id);
    try {
      const vectors = await embedder.embed(
        passages.map((passage) => passage.text),
        'passage',
      );
      const length = vectors[0]?.length ?? 0;
      dimensions ??= length;
      if (length !== dimensions) throw new Error(changedLength(dimensions, length));
      if (!isIndexed) await database.transaction((tx) => ensureIndex(tx, embedder.key, length));
      isIndexed = true;
      await saveVectors(database, embedder.key, ids, vectors);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      // Either the batch is too large or one text offends, and halving it settles both.
      const half = passages.length >> 1;
      if (half > 0) {
        await embed(passages.slice(0, half));
        return embed(passages.slice(half));
      }
      // A wrong model name is refused in the same way, and is no fault of the passage.
      await embedder.embed([PROBE], 'passage');
      await saveVectors(database, embedder.key, ids, []);
    }
  };

  while (!isOver()) {
    const passages = await nextUnembedded(database, embedder.key, embedder.batchSize);
    if (passages.length === 0) return;
    await embed(passages);
  }
}

export function changedLength(stored: number, given: number): string {
  return `the model gives ${given} dimensions where it gave ${stored} (set dimensions, to embed everything again)`;
}
