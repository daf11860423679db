import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { bpmn, user } from '../../support/model.js';
import { inLanes } from '../figures.js';
import { CLIENTS, openSessions } from './client.js';
import { race } from './race.js';

const STEPS = ['lead', 'manager', 'finance', 'director'];
const SOURCE = bpmn(
  `start > ${STEPS.join(' > ')} > end`,
  Object.fromEntries(STEPS.map((step) => [step, user('mia')])),
).replace('<process ', '<process isExecutable="true" ');
export const APPROVAL_FILES = {
  'people.yaml': { users: [{ id: 'sam' }, { id: 'mia' }] },
  'processes/p.bpmn': SOURCE,
};

/** Each job takes a new run through its four approvals. */
function approving(name, server, start, approve) {
  const job = (first) => async (lane, timing) => {
    let run = first;
    for (const index of STEPS.keys()) {
      run = await timing(() => approve(lane, run));
      assert.equal(run.open, STEPS[index + 1]);
    }
  };
  const prepare = async (count) => {
    const jobs = [];
    await inLanes(CLIENTS, count, async (_, lane) => jobs.push(job(await start(lane))));
    return jobs;
  };
  return { name, server, prepare };
}

export async function sessionsOf(server, userId, path = '/mcp') {
  const { headers } = await server.api.account(userId, { projects: ['*'] });
  return openSessions(server.url + path, headers);
}

export async function ourApprovals(name, server) {
  const [sam, mia] = [await sessionsOf(server, 'sam'), await sessionsOf(server, 'mia')];
  const seen = ({ status, openTasks: [task] }) => {
    assert.equal(status, task ? 'waiting_for_input' : 'success');
    return { taskId: task?.taskId, open: task?.activityId };
  };
  const start = { processCode: 'p', variables: { amount: 80 } };
  return approving(
    name,
    server,
    (lane) => sam[lane].call('start_process', { ...start, appInstanceId: randomUUID() }).then(seen),
    (lane, { taskId }) =>
      mia[lane].call('run_process', { taskId, approvalStatus: 'agreed', comment: 'Fine.' }).then(seen),
  );
}

async function peerApprovals(name, server) {
  const sessions = await openSessions(server.url);
  return approving(
    name,
    server,
    (lane) => sessions[lane].call('start', { amount: 80 }),
    (lane, { id, open }) => sessions[lane].call('approve', { id, step: open, comment: 'Fine.' }),
  );
}

export async function approvals(stage) {
  const ours = await ourApprovals('run_process', await stage.ours(APPROVAL_FILES));
  const floor = await peerApprovals('the floor', await stage.peer('floor', { STEPS: STEPS.join() }));
  const engine = await peerApprovals('bpmn-engine', await stage.peer('bpmn-engine', { BPMN: SOURCE }));
  const { figures, ratio } = await race([ours, floor, engine]);
  return {
    figures,
    ratios: { approvalVsFloor: ratio(ours, floor), approvalVsBpmnEngine: ratio(ours, engine) },
  };
}

export async function embedded(stage) {
  const ours = await ourApprovals('run_process, embedded', await stage.embedded(APPROVAL_FILES));
  return { figures: (await race([ours])).figures, ratios: {} };
}
