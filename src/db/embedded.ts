import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { PGlite, type Transaction } from '@electric-sql/pglite';
import { vector } from '@electric-sql/pglite-pgvector';
import { type Database, type Sql, withCommitActions } from './database.js';
import { lockFolder } from './folder-lock.js';

export async function openEmbedded(folder: string): Promise<Database> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const unlock = await lockFolder(folder);
  try {
    return wrap(await openCluster(join(folder, 'postgres')), unlock);
  } catch (error) {
    await unlock();
    throw error;
  }
}

/** A new cluster is made beside its place and then moved there, so a crash never leaves half of one. */
async function openCluster(path: string): Promise<PGlite> {
  if (!existsSync(path)) {
    const draft = `${path}.new`;
    rmSync(draft, { recursive: true, force: true });
    await (await PGlite.create(draft)).close();
    renameSync(draft, path);
  }
  return PGlite.create(path, { extensions: { vector } });
}

function queryOn(target: PGlite | Transaction): Sql['query'] {
  return async <Row>(text: string, parameters?: unknown[]): Promise<Row[]> => {
    // PGlite answers without ever yielding, so a run of queries would starve timers and sockets.
    await setImmediate();
    if (parameters?.length) return (await target.query<Row>(text, parameters)).rows;
    return (await target.exec(text)).flatMap((result) => result.rows as Row[]);
  };
}

function wrap(pglite: PGlite, unlock: () => Promise<void>): Database {
  return {
    embedded: true,
    query: queryOn(pglite),
    afterCommit: (action) => action(),
    transaction: (work) =>
      withCommitActions((inside) => pglite.transaction((tx) => inside(queryOn(tx))), work),
    listen: async (channel, listener) => {
      await pglite.listen(channel, listener.notified);
    },
    close: async () => {
      // Waits for whatever holds the one connection.
      await pglite.query('select 1');
      await pglite.close();
      await unlock();
    },
  };
}
