import type { Metrics } from '../base/metrics.js';
import type { Database } from '../db/database.js';
import { countJobs, longestOverdue } from '../db/jobs/job-rows.js';
import { countSessions } from '../mcp/transport/sessions.js';
import { countRunsWithUnknownWrites, countUnfinishedRuns } from '../runs/store/run-lists.js';

/** These come from the database, so every replica reports the same. */
export function addGauges(metrics: Metrics, sql: Database): void {
  metrics.gauge('signoff_database_up', 'Whether this replica reaches the database.', [], () =>
    sql.query('select 1').then(
      () => [{ value: 1 }],
      () => [{ value: 0 }],
    ),
  );
  metrics.gauge('signoff_disk_full', "Whether this replica has found the database's disk full.", [], () =>
    sql.assertRoom().then(
      () => [{ value: 0 }],
      () => [{ value: 1 }],
    ),
  );
  metrics.gauge('signoff_runs', 'Runs that have not ended.', ['status'], () => countUnfinishedRuns(sql));
  metrics.gauge('signoff_runs_with_unknown_writes', 'Runs, ended or not, with a write to settle.', [], () =>
    countRunsWithUnknownWrites(sql),
  );
  metrics.gauge('signoff_jobs', 'Jobs that have not been done.', ['queue', 'state'], () => countJobs(sql));
  metrics.gauge(
    'signoff_job_overdue_seconds',
    'How long the oldest job that is due has waited for a worker.',
    ['queue'],
    () => longestOverdue(sql),
  );
  metrics.gauge('signoff_mcp_sessions', 'Open MCP sessions.', [], () => countSessions(sql));
}
