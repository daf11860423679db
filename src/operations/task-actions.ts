import type { Call } from '../catalog/catalog.js';
import type { Sql } from '../db/database.js';
import { wasActedOn } from '../engine/flow/commands/withdraw.js';
import type { Command, OnTask } from '../engine/model/commands.js';
import { wholeState } from '../runs/store/archives.js';
import { childrenOf, type RunView, type StoredRun } from '../runs/store/run-rows.js';
import { directionsOf } from './runs.js';
import type { HandlersFor, Services } from './services.js';
import { actorOf } from './tasks.js';

type Names =
  | 'runProcess'
  | 'withdrawProcess'
  | 'sendbackProcess'
  | 'rejectProcess'
  | 'delegateTask'
  | 'addSigner'
  | 'reassignTask';

type Build = (on: OnTask, tx: Sql, run: StoredRun) => Command | Promise<Command>;

export function taskActionHandlers({ runs }: Services): HandlersFor<Names> {
  function act(
    { taskId, comment }: { taskId: number; comment?: string },
    { principal, command }: Call,
    build: Build,
  ): Promise<RunView> {
    return command(async (sql) => {
      const access = await runs.access(sql, principal);
      const run = await runs.ofTask(access, taskId, 'for update of r');
      const on = { task: run.taskNumber, actor: actorOf(principal, run), comment: comment || undefined };
      return runs.answer(access, await runs.apply(access, run, await build(on, sql, run)));
    });
  }

  return {
    runProcess: (input, call) =>
      act(input, call, (on) => ({
        type: 'complete',
        ...on,
        decision: input.approvalStatus,
        ...directionsOf(input),
      })),
    withdrawProcess: (input, call) =>
      // Starting a child locks its parent and does not change it, so only that lock keeps `busyChildren` true.
      act(input, { ...call, command: call.write }, async (on, tx, run) => ({
        type: 'withdraw',
        ...on,
        busyChildren: await busyChildren(tx, run),
      })),
    sendbackProcess: (input, call) =>
      act(input, call, (on) => ({ type: 'send_back', ...on, target: input.targetActivityId || undefined })),
    rejectProcess: (input, call) => act(input, call, (on) => ({ type: 'reject', ...on })),
    delegateTask: (input, call) =>
      act(input, call, (on) => ({ type: 'delegate', ...on, to: input.toUserId })),
    addSigner: (input, call) =>
      act(input, call, (on) => ({ type: 'add_signer', ...on, signer: input.signerId })),
    reassignTask: (input, call) =>
      act(input, call, (on) => ({
        type: 'reassign',
        ...on,
        users: input.users ?? [],
        roles: input.roles ?? [],
      })),
  };
}

/** The tickets of the child runs that are busy. */
async function busyChildren(tx: Sql, parent: StoredRun): Promise<number[]> {
  const busy: number[] = [];
  for (const child of await childrenOf(tx, parent.id)) {
    if (child.parentTicket && wasActedOn(await wholeState(tx, child))) busy.push(child.parentTicket);
  }
  return busy;
}
