import { randomUUID } from 'node:crypto';
import { expect, vi } from 'vitest';
import { mapValues } from '../../src/base/values.js';
import { BANK_API, openBank } from './bank.js';
import { connect } from './clients.js';
import { bpmn, service } from './model.js';
import { PEOPLE } from './projects.js';
import { serve } from './server.js';

export const AMOUNT = { amount: { type: 'number', required: true } };
/** The payment as a YAML step, and as the `steps` of a bind file. */
export const PAY = { id: 'pay', call: 'bank.pay', with: { amount: '= input.amount' } };
export const PAYING = { pay: { call: 'bank.pay', with: { amount: '= amount' } } };

/** `yaml` makes the files of a YAML process, and `drawn` those of a BPMN process. */
export const yaml = (code, steps, parameters = AMOUNT) => ({
  [`processes/${code}.yaml`]: { code, parameters, steps },
});
export const drawn = (code, paths, nodes, bind) => ({
  [`processes/${code}.bpmn`]: bpmn(paths, { ...(/\bpay\b/.test(paths) && { pay: service }), ...nodes }, code),
  [`processes/${code}.bind.yaml`]: { steps: PAYING, ...bind },
});

/** `connections` are further connections to the same bank, each with its own settings. */
export const filesWith = (bank, files, connections = {}) => ({
  'people.yaml': PEOPLE,
  'connections.yaml': {
    connections: mapValues({ bank: {}, ...connections }, (keys) =>
      keys.mcp || keys.openai ? keys : { openapi: 'apis/bank.yaml', url: bank.url, ...keys },
    ),
  },
  'apis/bank.yaml': BANK_API,
  ...files,
});

/** A server with people and a bank, and a real MCP client whose key acts as anyone. */
export async function company(files, { connections, ...options } = {}) {
  const bank = await openBank();
  const server = await serve(filesWith(bank, files, connections), options);
  return { ...server, bank, paid: bank.paid, ...(await actorsOn(server.api)) };
}

const PATIENCE = { timeout: 60_000, interval: 50 };

/** Polls `find` until it returns a value. Unlike `expect.poll`, it also works outside a test. */
const eventually = (find, what) =>
  vi.waitFor(async () => {
    const found = await find();
    expect(found, what).toBeDefined();
    return found;
  }, PATIENCE);

/** Functions that start runs and act on their tasks, through a real MCP client. */
export async function actorsOn(api) {
  const { call } = await connect('Streamable HTTP', api);
  const read = ({ processInstanceId }) => call('get_process_instance', { processInstanceId });
  const start = (processCode, variables, more) =>
    call('start_process', { processCode, userId: 'sam', appInstanceId: randomUUID(), variables, ...more });

  /** The open task of a step, in the run or in one that it has called, once there is one. */
  const task = async ({ appInstanceId }, step) => {
    const find = async () =>
      (await call('get_process_instances_by_app', { appInstanceId })).data
        .flatMap(({ openTasks }) => openTasks)
        .find(({ activityId }) => activityId === step);
    return eventually(find, `the task ${step}`);
  };
  const act = async (run, step, userId, more, tool = 'run_process') =>
    call(tool, { taskId: (await task(run, step)).taskId, userId, ...more });
  const until = async (run, status) => {
    await vi.waitFor(async () => expect((await read(run)).status).toBe(status), PATIENCE);
    return read(run);
  };
  /** The incident of a run, or of one that it has called, once there is one. */
  const incident = async ({ appInstanceId }, code) => {
    const find = async () =>
      (await call('get_process_instances_by_app', { appInstanceId })).data
        .flatMap(({ processInstanceId, incidents = [] }) =>
          incidents.map((one) => ({ processInstanceId, ...one })),
        )
        .find((one) => one.code === code);
    return eventually(find, `the incident ${code}`);
  };
  return {
    incident,
    settle: ({ processInstanceId }, outcome, more) =>
      call('retry_run', { processInstanceId, outcome, ...more }),
    call,
    read,
    start,
    task,
    act,
    until,
    agree: (run, step, userId, more) => act(run, step, userId, { approvalStatus: 'agreed', ...more }),
    refuse: (run, step, userId, more) =>
      act(run, step, userId, { approvalStatus: 'refused', comment: 'No', ...more }),
  };
}
