import { bpmn, user } from '../../support/model.js';

export const SEED_FILES = { 'processes/old.bpmn': bpmn('start > a > end', { a: user('u0') }, 'old') };
export const TASKS_EACH = 10;

/**
 * Fills the tables with copies of one ended and one waiting run, each with its task and audit events. A waiting
 * task is with one of the users u0, u1…, who get ten each, and every other one is also with the role finance.
 */
export async function seed({ api, database }, ended, waiting) {
  const templates = [await api.agree(await api.start('old')), await api.start('old')];
  const tables = `('signoff.runs'::regclass, 'signoff.tasks'::regclass, 'signoff.audit'::regclass)`;
  const indexes = await database.query(
    `select indexrelid::regclass::text as name, pg_get_indexdef(indexrelid) as definition from pg_index
     where indrelid in ${tables} and not indisunique`,
  );
  const copies = ({ processInstanceId: id, runId }, first, count, isOpen) => {
    const numbers = `generate_series(${first}, ${first + count - 1}) as n`;
    const holder = `'u' || n % ${waiting / TASKS_EACH}`;
    const copy = `'copy-' || lpad(n::text, 20, '0')`;
    return `
      insert into signoff.runs (id, run_id, app_instance_id, graph_id, process_code, version, started_by, key_id,
        permissions, source, status, state, summary, revision, ended_at) overriding system value
      select n, ${copy}, ${copy}, graph_id, process_code, version, started_by, key_id, permissions, source, status,
        state, summary, revision, ended_at from signoff.runs, ${numbers} where id = ${id};
      insert into signoff.tasks (id, run_id, number, state, users, roles, barred, task, acted_by, closed_at)
        overriding system value
      select n, n, number, state, array[${holder}], case when n % 2 = 0 then '{finance}' else roles end, barred, task,
        ${isOpen ? 'null' : holder}, closed_at from signoff.tasks, ${numbers} where run_id = ${id};
      insert into signoff.audit (type, run_id, user_id, key_id, trace_id, task_id, details)
      select type, ${copy}, user_id, key_id, trace_id, case when task_id is not null then n end, details
      from ${numbers}, (select * from signoff.audit where run_id = '${runId}' order by id) as events;`;
  };
  const first = 100;
  const last = first + ended + waiting;
  // The copies' foreign keys hold by construction, and checking each would double the time.
  await database.query(`set session_replication_role = replica; set maintenance_work_mem = '512MB';
    ${indexes.map(({ name }) => `drop index ${name};`).join('')}
    ${copies(templates[0], first, ended, false)} ${copies(templates[1], first + ended, waiting, true)}
    ${indexes.map(({ definition }) => `${definition};`).join('')}
    select setval('signoff.runs_id_seq', ${last}), setval('signoff.tasks_id_seq', ${last})`);
  await database.query('vacuum (analyze) signoff.runs, signoff.tasks, signoff.audit');
  await database.query('checkpoint');
  return { endedTaskId: (index) => first + ((index * 7919) % ended) };
}
