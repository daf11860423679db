import type { Sql } from '../db/database.js';

/**
 * Changes whenever a process or project does, so that a replica can keep what it has worked out about them.
 * A start reads it together with what it starts, and needs no round trip for it.
 */
export const DEFINITIONS_REVISION = `select value from signoff.facts where name = 'definitions'`;

/** For a transaction that holds the lock `definitions`. */
export async function reviseDefinitions(tx: Sql): Promise<void> {
  await tx.query(`update signoff.facts set value = gen_random_uuid() where name = 'definitions'`);
}
