import type { Logger } from 'pino';
import { PERMISSIONS, type Principal } from '../../access/principal.js';
import type { Clock } from '../../base/clock.js';
import type { Metrics } from '../../base/metrics.js';
import type { Hook } from '../../config/hooks.js';
import type { ConcurrencyLimiter } from '../../connections/concurrency-limiter.js';
import type { Sql } from '../../db/database.js';
import type { RunningJob } from '../../db/jobs/job-pump.js';
import { markBegun } from '../../db/jobs/job-rows.js';
import { applyMapping } from '../../engine/flow/variables.js';
import { holds, type Scope, spellingsOf } from '../../expressions/expression.js';
import { splitName } from '../../schema/operation.js';
import { takeTurn } from './connection-limit.js';
import type { Hooks } from './hooks.js';
import type { OperationCaller } from './operation-caller.js';
import type { HookJob } from './payloads.js';

/** A hook is the operator's own config, so it may do anything but decide a task or administer. */
const HOOK: Principal = {
  keyId: 'hook',
  userId: 'system',
  permissions: PERMISSIONS.filter((permission) => permission !== 'admin' && permission !== 'tasks.act'),
  projects: ['*'],
  via: 'hook',
};

/** Makes the calls of hooks. The queue tries one again when this throws. */
export class HookWorker {
  constructor(
    private readonly sql: Sql,
    private readonly hooks: Hooks,
    private readonly caller: OperationCaller,
    private readonly slots: ConcurrencyLimiter,
    private readonly metrics: Metrics,
    private readonly logger: Logger,
    private readonly clock: Clock,
  ) {}

  async perform({ event, names }: HookJob, running: RunningJob): Promise<unknown> {
    const hook = this.hooks.configured.get(event);
    const scope = { names, now: this.clock.now(), timeZone: this.hooks.timeZone };
    if (!hook || (hook.if && !holds(hook.if, scope))) return undefined;
    const turn = await takeTurn(
      { sql: this.sql, slots: this.slots },
      splitName(hook.operation)[0],
      'hooks',
      running,
    );
    return turn ? this.call(event, hook, scope, running.id).finally(turn.release) : 'settled';
  }

  /** A write that is not idempotent is marked as begun on its job, and is never sent while that mark stands. */
  private async call(event: string, hook: Hook, scope: Scope, id: string): Promise<void> {
    const { terms, make } = await this.caller.prepare(hook.operation, {
      ...hook,
      spellings: spellingsOf(hook.with),
    });
    const input = applyMapping(hook.with, { ...scope, isForWrite: !!terms });
    const isOnce = !!terms && !terms.idempotent;
    const job = { queue: 'hooks', id };
    const giveUp = (what: string, cause: string): void =>
      this.logger.warn({ event, job: id, operation: hook.operation, cause }, what);
    const unknown = (cause: string): void => {
      this.metrics.unknownHooks.inc({ event });
      giveUp("a hook's call may have been made, and is not repeated (outcome_unknown)", cause);
    };
    if (isOnce && !(await markBegun(this.sql, job, true)))
      return unknown('It had begun before a crash or a restore.');
    const outcome = await make(input, HOOK, id);
    if (outcome.type === 'result') return;
    if (isOnce && outcome.effect === 'unknown') return unknown(outcome.message);
    if (isOnce && outcome.effect === 'partial')
      return giveUp("a hook's tool has failed, and is not called again", outcome.message);
    if (isOnce) await markBegun(this.sql, job, false);
    throw new Error(outcome.message);
  }
}
