import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { connect } from './clients.js';
import { bpmn, service } from './model.js';
import { PEOPLE } from './projects.js';
import { serve } from './server.js';
import { standIn } from './stand-ins.js';

const BANK = {
  openapi: '3.0.3',
  info: { title: 'Bank', version: '1' },
  paths: {
    '/payments': {
      post: {
        operationId: 'pay',
        requestBody: {
          content: {
            'application/json': { schema: { type: 'object', properties: { amount: { type: 'number' } } } },
          },
        },
        responses: { 200: { description: 'Paid.' } },
      },
    },
  },
};

export const AMOUNT = { amount: { type: 'number', required: true } };
/** The payment as a YAML step, and as the `steps` of a bind file. */
export const PAY = { id: 'pay', call: 'bank.pay', with: { amount: '= input.amount' } };
export const PAYING = { pay: { call: 'bank.pay', with: { amount: '= amount' } } };

/** The files of a process in YAML, and of one that is drawn. */
export const yaml = (code, steps, parameters = AMOUNT) => ({
  [`processes/${code}.yaml`]: { code, parameters, steps },
});
export const drawn = (code, paths, nodes, bind) => ({
  [`processes/${code}.bpmn`]: bpmn(paths, { ...(/\bpay\b/.test(paths) && { pay: service }), ...nodes }, code),
  [`processes/${code}.bind.yaml`]: { steps: PAYING, ...bind },
});

export const filesWith = (bank, files) => ({
  'people.yaml': PEOPLE,
  'connections.yaml': { connections: { bank: { openapi: 'apis/bank.yaml', url: bank.url } } },
  'apis/bank.yaml': BANK,
  ...files,
});

/** A server with people and a bank, and a real MCP client whose key acts as anyone. */
export async function company(files, options) {
  const bank = await standIn();
  const server = await serve(filesWith(bank, files), options);
  const { call } = await connect('Streamable HTTP', server.api);
  const read = ({ processInstanceId }) => call('get_process_instance', { processInstanceId });
  const start = (processCode, variables, more) =>
    call('start_process', { processCode, userId: 'sam', appInstanceId: randomUUID(), variables, ...more });

  /** The open task of a step, in the run or in one that it has called, once there is one. */
  const task = async ({ appInstanceId }, step) => {
    const find = async () =>
      (await call('get_process_instances_by_app', { appInstanceId })).data
        .flatMap(({ openTasks }) => openTasks)
        .find(({ activityId }) => activityId === step);
    await expect.poll(find, { message: `the task ${step}` }).toBeDefined();
    return find();
  };
  const act = async (run, step, userId, more, tool = 'run_process') =>
    call(tool, { taskId: (await task(run, step)).taskId, userId, ...more });
  const until = async (run, status) => {
    await expect.poll(async () => (await read(run)).status).toBe(status);
    return read(run);
  };
  return {
    ...server,
    bank,
    call,
    read,
    start,
    task,
    act,
    until,
    agree: (run, step, userId, more) => act(run, step, userId, { approvalStatus: 'agreed', ...more }),
    refuse: (run, step, userId, more) =>
      act(run, step, userId, { approvalStatus: 'refused', comment: 'No', ...more }),
    paid: () => bank.seen.map(({ json }) => json.amount),
  };
}
