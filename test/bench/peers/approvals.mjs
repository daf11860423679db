// A run as one row, with prepared statements: one read, and one write that checks the revision.
import pg from 'pg';
import { z } from 'zod';
import { host } from './host.mjs';

/** `start` and `advance` give the new state, and the step that is open in it. */
export async function hostApprovals({ start, advance }) {
  // As in Signoff, connections outlast the turns of the others.
  const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, idleTimeoutMillis: 120_000 });
  await pool.query(
    'create table runs (id bigserial primary key, revision integer not null default 0, state json)',
  );
  const query = async (name, text, values) => (await pool.query({ name, text, values })).rows[0];
  host({
    start: [
      { amount: z.number() },
      async (variables) => {
        const { state, open } = await start(variables);
        const { id } = await query('start', 'insert into runs (state) values ($1) returning id', [state]);
        return { id: Number(id), open };
      },
    ],
    approve: [
      { id: z.number(), step: z.string(), comment: z.string() },
      async ({ id, step, comment }) => {
        const run = await query('read', 'select revision, state from runs where id = $1', [id]);
        const { state, open } = await advance(run.state, step, comment);
        const text =
          'update runs set state = $3, revision = revision + 1 where id = $1 and revision = $2 returning 1';
        if (!(await query('write', text, [id, run.revision, state]))) throw new Error('The run has changed.');
        return { id, open };
      },
    ],
  });
}
