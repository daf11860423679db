import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { connect } from './clients.js';
import { writeFiles } from './files.js';
import { endpointOf, join, NEW, PEOPLE, restOf } from './projects.js';
import { serve } from './server.js';
import { standIn } from './stand-ins.js';

const TOOLS = {
  start_process: 'startProcess',
  list_processes: 'listProcesses',
  describe_process: 'describeProcess',
  run_process: 'runProcess',
  get_process_instance: 'getProcessInstance',
  get_running_tasks: 'getRunningTasks',
};

export const PAY = { id: 'pay', call: 'bank.pay' };
export const BOSS = { id: 'boss', approve: { by: { user: 'mia' } } };

export function bankFiles(url) {
  const paths = {
    '/pay': { post: { operationId: 'pay' } },
    '/tell': { post: { operationId: 'tell' } },
    '/balance': { get: { operationId: 'balance' } },
  };
  const model = { openai: url, apiKey: 'the-model-key', model: 'm' };
  return {
    'people.yaml': PEOPLE,
    'apis/bank.yaml': { openapi: '3.0.3', paths },
    'connections.yaml': { connections: { bank: { openapi: './apis/bank.yaml', url }, model } },
  };
}

/** A server with a bank on loopback, and sam, who has an ordinary key. `paid` counts the payments that the bank got. */
export async function serveWithBank(files, options) {
  const bank = await standIn();
  const server = await serve(
    {
      ...bankFiles(bank.url),
      'tools/runs.yaml': { tools: Object.entries(TOOLS).map(([name, operation]) => ({ name, operation })) },
      ...files,
    },
    options,
  );
  const { api } = server;
  const callerOf = async (more) => {
    const key = await api.account('sam', { projects: ['*'], ...more });
    const { client, call } = await connect('Streamable HTTP', key);
    const on = (id, target, revision = NEW) => join(revision, key, endpointOf(id, target));
    return {
      key,
      client,
      call,
      on,
      rest: (id) => restOf(key, id),
      enter: async (id, target, name, input = {}) => (await on(id, target)).call(name, input),
      start: (processCode, more) =>
        call('start_process', { processCode, appInstanceId: randomUUID(), ...more }),
    };
  };
  const tasks = async () => (await api.must('get_running_tasks', { userId: 'mia' })).data;
  return {
    ...server,
    bank,
    callerOf,
    sam: await callerOf(),
    write: (changed) => writeFiles(server.folder, changed) && server.reload(),
    paid: () => bank.seen.filter(({ url }) => url === '/pay').length,
    runs: async () => (await api.get('/api/runs?limit=500')).data,
    warned: () =>
      server.logs.map((line) => JSON.parse(line)).flatMap(({ level, msg }) => (level === 40 ? [msg] : [])),
    ended: (run) => expect.poll(async () => (await api.reread(run)).status).toBe('success'),
    async miaAgrees() {
      await expect.poll(tasks).toHaveLength(1);
      const [{ taskId }] = await tasks();
      return api.must('run_process', { taskId, userId: 'mia', approvalStatus: 'agreed' });
    },
  };
}
