import type { Logger } from 'pino';
import type { Principal } from '../access/principal.js';
import { SignoffError } from '../base/errors.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Chat } from '../connections/chat.js';
import type { Signal } from '../engine/command.js';
import type { CallJob } from './jobs.js';
import type { RunRow } from './run-rows.js';

const LONGEST_BACKOFF_SECONDS = 300;
const LONGEST_RETRY_AFTER_SECONDS = 86_400;

export function retryAt(attempt: number, retryAfter = 0, now: number = Date.now()): number {
  const backoff = Math.min(2 ** attempt, LONGEST_BACKOFF_SECONDS);
  return now + 1000 * Math.max(backoff, Math.min(retryAfter, LONGEST_RETRY_AFTER_SECONDS));
}

/** Makes the calls of steps and agents, outside any transaction. */
export class Caller {
  constructor(
    private readonly catalog: Catalog,
    private readonly chat: Chat,
    private readonly logger: Logger,
  ) {}

  /** Throws only if the database is away, which is no failure of the step. */
  async perform(run: RunRow, job: CallJob): Promise<{ signal: Signal; retryAfter?: number }> {
    const { ticket } = job;
    try {
      const result = await (job.type === 'think'
        ? this.chat.round(job.request)
        : this.catalog.invokeOnce(
            job.operation,
            await this.catalog.spelled(job.operation, job.input, job.spellings),
            principalOf(run),
            job.key,
          ));
      return { signal: { type: 'result', ticket, result: JSON.parse(JSON.stringify(result)) } };
    } catch (error) {
      if (!(error instanceof SignoffError)) {
        this.logger.error({ err: error }, 'a step failed');
        return {
          signal: {
            type: 'failure',
            ticket,
            code: 'internal',
            message: "The server's log has the cause.",
            uncatchable: true,
          },
        };
      }
      const { code, message, details } = error;
      if (code === 'unavailable') throw error;
      return {
        signal: { type: 'failure', ticket, code, message },
        retryAfter: Number(details.retryAfter ?? 0),
      };
    }
  }
}

/** A step acts as the starter, with what the starting key could do. Its author, not that key, chose its connections. */
function principalOf({ keyId, startedBy, permissions, projectId }: RunRow): Principal {
  const projects = projectId ? [projectId] : [];
  return {
    keyId,
    userId: startedBy,
    permissions: [...permissions, 'connections.call'],
    projects,
    via: 'step',
  };
}
