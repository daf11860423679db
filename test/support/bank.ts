import { standIn } from './stand-ins.js';

const PAYMENT = {
  type: 'object',
  required: ['amount'],
  properties: { amount: { type: 'number' }, to: { type: 'string' } },
};
const operation = (operationId, more) => ({
  operationId,
  requestBody: { content: { 'application/json': { schema: PAYMENT } } },
  responses: {
    200: {
      description: 'Paid.',
      content: {
        'application/json': {
          schema: { type: 'object', properties: { id: { type: 'string' } }, additionalProperties: false },
        },
      },
    },
  },
  ...more,
});

export const BANK_API = {
  openapi: '3.0.3',
  info: { title: 'Bank', version: '1' },
  paths: {
    '/payments': { post: operation('pay') },
    '/keyed': { post: operation('payKeyed', { parameters: [{ name: 'Idempotency-Key', in: 'header' }] }) },
    '/limit': { put: operation('setLimit') },
    '/balance': { get: { operationId: 'balance', responses: { 200: { description: 'The balance.' } } } },
  },
};

/**
 * A fake bank that records every payment, and ignores idempotency keys. Each entry of `script` handles one request:
 * `declines` answers with that status and does not pay, `status` pays and then answers with it, `until` delays the
 * answer until a promise settles, and `hangsUp` pays and closes the connection.
 */
export async function openBank(working = () => {}) {
  const bank = await standIn(async ({ method, json, headers }, response) => {
    const { declines, status = 200, until, hangsUp, body } = bank.script.shift() ?? {};
    if (declines) return { status: declines, body: body ?? { error: 'Declined.' } };
    if (method !== 'GET') bank.payments.push({ ...json, key: headers['idempotency-key'] });
    const id = `PAY-${bank.payments.length}`;
    await (until ?? working());
    if (hangsUp) response.destroy();
    return { status, body: body ?? { id, account: 'the-private-account' } };
  });
  return Object.assign(bank, {
    script: [],
    payments: [],
    paid: () => bank.payments.map(({ amount }) => amount),
    /** Delays the answer to the next request. Returns a function that releases it. */
    hold(more) {
      let release = () => {};
      const until = new Promise((resolve) => {
        release = resolve;
      });
      bank.script.push({ until, ...more });
      return release;
    },
    reset() {
      for (const list of [bank.script, bank.payments, bank.seen]) list.length = 0;
    },
  });
}
