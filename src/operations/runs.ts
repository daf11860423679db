import { can, stepPermissions } from '../access/principal.js';
import { SignoffError } from '../base/errors.js';
import { quote } from '../base/wording.js';
import type { Call } from '../catalog/catalog.js';
import { type Page, pageOf } from '../db/page.js';
import type { Command, Directions } from '../engine/command.js';
import { findProcess } from '../processes/store.js';
import { listRunRows, type RunFilter, type RunView } from '../runs/run-rows.js';
import { asReader } from '../runs/viewer.js';
import type { Area, Services } from './services.js';

type Names =
  | 'startProcess'
  | 'getProcessInstance'
  | 'getProcessInstancesByApp'
  | 'listRuns'
  | 'cancelProcess'
  | 'sendMessage'
  | 'retryRun';

export function directionsOf({ variables, nextActivityId, nextPerformers }: Directions): Directions {
  return { variables, nextActivityId, nextPerformers };
}

export function runHandlers({ database, runs }: Services): Area<Names> {
  async function list(filter: RunFilter, { principal }: Call): Promise<Page<RunView>> {
    const { people } = await runs.access(database, principal);
    const rows = await listRunRows(database, asReader(principal, people), filter);
    return pageOf(rows, filter, (row) => row.id, await runs.views.viewerOf(database, rows));
  }

  /** A command on a run as a whole, which takes its starter or an administrator. */
  function steer(id: number, { principal, write }: Call, command: Command): Promise<RunView> {
    return write(async (tx) => {
      const access = await runs.access(tx, principal);
      const run = await runs.run(access, id, 'for update of r');
      if (run.startedBy !== principal.userId && !can(principal, 'admin')) {
        throw new SignoffError(
          'forbidden',
          `Only the run's starter, ${quote(run.startedBy)}, or an administrator may do this.`,
        );
      }
      return runs.answer(access, await runs.apply(access, run, command));
    });
  }

  return {
    startProcess: (input, { principal, write }) =>
      write(async (tx) => {
        const { userId: startedBy, keyId } = principal;
        const access = await runs.access(tx, principal);
        if (!access.people.get(startedBy).active)
          throw new SignoffError('forbidden', `The user ${quote(startedBy)} is inactive.`);
        const process = await findProcess(tx, input.processCode, input.version);
        const origin = {
          startedBy,
          keyId,
          permissions: stepPermissions(principal),
          parentId: null,
          parentTicket: null,
        };
        const started = await runs.start(
          access,
          process,
          { appInstanceId: input.appInstanceId, ...origin },
          directionsOf(input),
        );
        return {
          ...(await runs.answer(access, started)),
          Status: 1,
          ProcessInstanceIdStarted: started.run.id,
        };
      }),

    async getProcessInstance({ processInstanceId }, { principal }) {
      return runs.views.run(
        database,
        await runs.run(await runs.access(database, principal), processInstanceId),
      );
    },

    getProcessInstancesByApp: list,
    listRuns: list,

    cancelProcess: ({ processInstanceId, comment }, call) =>
      steer(processInstanceId, call, { type: 'cancel', userId: call.principal.userId, comment }),

    sendMessage: (input, call) =>
      steer(input.processInstanceId, call, {
        type: 'message',
        name: input.name,
        userId: call.principal.userId,
        ...directionsOf(input),
      }),

    retryRun: (input, call) =>
      steer(input.processInstanceId, call, {
        type: 'retry',
        userId: call.principal.userId,
        ...directionsOf(input),
      }),
  };
}
