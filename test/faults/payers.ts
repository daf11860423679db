import { setTimeout as sleep } from 'node:timers/promises';
import * as current from '@modelcontextprotocol/client';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { accept, approve, ask, clientOf, NEW, OLD, PEOPLE, project } from '../support/projects.js';

const RETRY_MS = 250;
const LOOK_MS = 500;
/** A live call sends progress every second, so one that is silent for longer has lost its replica. */
const SILENCE_MS = 10_000;
const GIVE_UP_MS = 180_000;
/** What a call may answer without having failed. Any other error goes into the ledger as a fault. */
const RETRIED = ['unavailable', 'cancelled', 'still_running', 'outcome_unknown'];

const pay = (leg, amount) => ({ id: leg, call: 'bank.pay', with: { ref: '= input.ref', leg, amount } });
const stepsFor = (amount) => [
  { id: 'cooling', wait: 'PT1S' },
  pay('hold', amount),
  approve('manager', { by: { user: 'mia' } }),
  approve('finance', { by: { user: 'fay' } }),
  pay('settle', amount),
];
const ref = { type: 'string', required: true };
const amount = { type: 'integer', required: true };
const question = ask('sum', { amount }, { title: '{{ input.ref }}' });
const body = {
  properties: { ref: { type: 'string' }, leg: { type: 'string' }, amount: { type: 'integer' } },
};

/** A payment, as a process that is given its amount and as an entrypoint that asks for it. A hook tells of its end. */
export const configOf = (bankUrl) => ({
  'people.yaml': PEOPLE,
  'server.yaml': {
    knowledge: { embeddings: { provider: 'none' } },
    on: { 'run.ended': { call: 'bank.pay', with: { ref: '= run.runId', leg: 'hook' } } },
  },
  'apis/bank.yaml': {
    openapi: '3.0.3',
    paths: {
      '/pay': {
        post: { operationId: 'pay', requestBody: { content: { 'application/json': { schema: body } } } },
      },
    },
  },
  'connections.yaml': { connections: { bank: { openapi: './apis/bank.yaml', url: bankUrl } } },
  'processes/pay.yaml': {
    code: 'pay',
    name: 'Pay',
    parameters: { ref, amount },
    steps: stepsFor('= input.amount'),
  },
  'projects/a.yaml': project('a', [
    { id: 'pay', parameters: { ref }, steps: [question, ...stepsFor('= sum.amount')] },
  ]),
  'tools/t.yaml': { tools: [{ name: 'pay', description: 'Pay.', entrypoint: { project: 'a', id: 'pay' } }] },
});

export const amountOf = (reference) => Number(reference.match(/\d+$/)[0]);

const TRANSPORTS = {
  'Streamable HTTP': (url, options) => new StreamableHTTPClientTransport(new URL(`${url}/mcp`), options),
  'legacy SSE': (url, options) => new SSEClientTransport(new URL(`${url}/mcp/sse`), options),
  '2026-07-28': (url, options) => new current.StreamableHTTPClientTransport(new URL(`${url}/mcp`), options),
};

/**
 * A client that makes payments, one after another. It repeats a command under one requestId until it is
 * acknowledged, and never afterwards, so a lost one would leave its run unfinished.
 */
export class Payer {
  constructor(index, { url, headers, fetch }, ledger) {
    this.way = Object.keys(TRANSPORTS)[index % 3];
    this.url = url;
    this.options = { requestInit: { headers }, fetch };
    this.ledger = ledger;
  }

  async pay(reference, isAsked) {
    const first = { userId: 'sam', requestId: reference };
    const variables = { ref: reference, amount: amountOf(reference) };
    const { runId } = isAsked
      ? await this.command('pay', { ...first, ref: reference })
      : await this.command('start_process', {
          ...first,
          processCode: 'pay',
          appInstanceId: reference,
          variables,
        });
    const entry = { reference, runId, isAsked, way: this.way, approvals: [] };
    this.ledger.runs.push(entry);
    const appInstanceId = isAsked ? runId : reference;
    const look = async () => (await this.command('get_process_instances_by_app', { appInstanceId })).data[0];
    let run = await this.until(look, ({ openTasks }) => openTasks[0]?.activityId === 'manager');
    for (const userId of ['mia', 'fay']) {
      const [{ taskId }] = run.openTasks;
      const comment = `${reference} by ${userId}`;
      run = await this.command('run_process', {
        taskId,
        userId,
        comment,
        approvalStatus: 'agreed',
        requestId: comment,
      });
      entry.approvals.push({ taskId, userId, comment });
    }
    await this.until(look, ({ endedAt }) => endedAt);
    this.ledger.ended++;
  }

  async until(look, isReached) {
    for (const deadline = Date.now() + GIVE_UP_MS; ; await sleep(LOOK_MS)) {
      const run = await look();
      if (isReached(run)) return run;
      if (run.endedAt || Date.now() > deadline) throw new Error(`A run went wrong: ${JSON.stringify(run)}`);
    }
  }

  async command(name, args) {
    for (const deadline = Date.now() + GIVE_UP_MS; ; await sleep(RETRY_MS)) {
      const result = await this.attempt(name, args, deadline).catch((error) => this.broken(error));
      const { code, pendingInput, message } = result.error ?? {};
      if (!code || pendingInput?.title === 'manager?') return result;
      if (![...RETRIED, 'broken'].includes(code) || Date.now() > deadline)
        throw new Error(`${name} on ${this.way} failed: ${JSON.stringify(result)}`);
      this.ledger.retries.push({ way: this.way, code, message });
    }
  }

  /** The SDK's own timeout would send a cancellation, which is a command to cancel the run. */
  async attempt(name, args, deadline) {
    const lost = resolvers();
    const timer = setTimeout(() => lost.reject(new Error('silence')), SILENCE_MS);
    this.lose = lost.reject;
    const onprogress = ({ message }) =>
      Date.now() > deadline ? lost.reject(new Error(`It never got past: ${message}`)) : timer.refresh();
    const call = async () => {
      this.connection ??= this.connect();
      const { raw } = await this.connection;
      const result = await raw(name, args, { timeout: 2 * GIVE_UP_MS, onprogress });
      return JSON.parse(result.content[0].text);
    };
    return Promise.race([call(), lost.promise]).finally(() => clearTimeout(timer));
  }

  async connect() {
    const made = clientOf(this.way === NEW ? NEW : OLD, ({ message }) =>
      accept({ amount: amountOf(message) }),
    );
    const transport = TRANSPORTS[this.way](this.url, this.options);
    this.client = made.client;
    this.isConnected = false;
    made.client.onerror = (error) => {
      if (this.client !== made.client) return;
      if (this.way === 'legacy SSE') this.drop(error);
      // The SDK does not post a form's answer again, and the call goes on waiting for it.
      else if (error.message.startsWith('Failed to send response')) this.lose(error);
    };
    await made.client.connect(transport);
    this.isConnected = true;
    return made;
  }

  /** A legacy session ends with its stream. Any other is kept to the end, so losing one fails the test. */
  broken(error) {
    if (this.way === 'Streamable HTTP' && error.code === 404) throw error;
    if (this.way === 'legacy SSE' || !this.isConnected) this.drop(error);
    return { error: { code: 'broken', message: error.message } };
  }

  drop(error) {
    const { client } = this;
    this.client = this.connection = undefined;
    this.lose(error);
    client?.close().catch(() => {});
  }
}

function resolvers() {
  const made = {};
  made.promise = new Promise((_, reject) => {
    made.reject = reject;
  });
  return made;
}

/** An administrator who, until `isDone`, asks the bank about each unknown outcome and settles it. Gives their keys. */
export async function settleUnknown(api, bank, isDone) {
  const keys = new Set();
  for (; !isDone(); await sleep(LOOK_MS)) {
    const { data = [] } = await api.tool('list_runs', { status: 'incident' }).catch(() => ({}));
    for (const { processInstanceId, incidents } of data) {
      const [{ code, writeId, message }] = incidents;
      if (code !== 'outcome_unknown') throw new Error(`A run is stuck: ${message}`);
      const outcome = bank.payments.some(({ key }) => key === writeId) ? 'done' : 'not_done';
      keys.add(writeId);
      // The answer may have settled it since, or the replica may be gone. The next look shows what is left.
      await api.tool('retry_run', { processInstanceId, writeId, outcome }).catch(() => {});
    }
  }
  return keys;
}
