import type { Database } from '../db/database.js';
import { type Embedder, Faulted, Refused } from './embedder.js';
import { coverage, ensureIndex, nextUnembedded, saveVectors, type Unembedded } from './vectors.js';

/** A text that no provider in working order refuses. It is no trifle, which an overloaded one might still manage. */
const PROBE = 'This is an ordinary sentence about the working day. '.repeat(5);
/** In how many jobs a passage must fail alone, with no sign of an outage between, to count as refused. */
const STRIKES = 3;

/**
 * Embeds passages that have no vector of this model. Each batch is saved as it comes, so a crash loses one.
 * `strikes` is by passage, and the caller keeps it from one job to the next.
 */
export async function embedUntil(
  database: Database,
  embedder: Embedder,
  strikes: Map<number, number>,
  isOver: () => boolean,
): Promise<void> {
  let { dimensions } = await coverage(database, embedder.key);
  let isIndexed = false;
  const aside = new Map<number, Faulted>();

  /** Gives the error, where the texts may be its cause. */
  const attempt = async (passages: Unembedded[]): Promise<Refused | Faulted | undefined> => {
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
      await saveVectors(
        database,
        embedder.key,
        passages.map(({ id }) => id),
        vectors,
      );
      return undefined;
    } catch (error) {
      if (error instanceof Refused || error instanceof Faulted) return error;
      throw error;
    }
  };

  /** An outage, or a wrong model name, fails in the same way, and is no fault of a passage. */
  const assertWorking = async (): Promise<void> => {
    await embedder.embed([PROBE], 'passage').catch((error: unknown) => {
      strikes.clear();
      throw error;
    });
  };

  const embed = async (passages: Unembedded[]): Promise<void> => {
    const error = await attempt(passages);
    const [passage] = passages;
    if (!error || !passage) return;
    // Either the batch is too large or one text offends, and halving it settles both.
    const half = passages.length >> 1;
    if (half === 0 || error instanceof Faulted) await assertWorking();
    if (half > 0) {
      await embed(passages.slice(0, half));
      return embed(passages.slice(half));
    }
    if (error instanceof Faulted) {
      // In pairs, since behind a balancer with one bad server every other request fails.
      if (!(await attempt(passages)) || !(await attempt(passages))) return;
      await assertWorking();
      await assertWorking();
      const count = (strikes.get(passage.id) ?? 0) + 1;
      strikes.set(passage.id, count);
      if (count < STRIKES) return void aside.set(passage.id, error);
    }
    await saveVectors(database, embedder.key, [passage.id], []);
  };

  while (!isOver()) {
    const passages = await nextUnembedded(database, embedder.key, embedder.batchSize, [...aside.keys()]);
    if (passages.length === 0) {
      // The caller's backoff puts time between the strikes.
      const [fault] = aside.values();
      if (fault) throw fault;
      return strikes.clear();
    }
    await embed(passages);
  }
}

export function changedLength(stored: number, given: number): string {
  return `the model gives ${given} dimensions where it gave ${stored} (set dimensions, to embed everything again)`;
}
