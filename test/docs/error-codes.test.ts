import { once } from 'node:events';
import Koa from 'koa';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { SignoffError } from '../../src/base/errors.js';
import { errorResponses } from '../../src/http/error-responses.js';
import { tokensOf } from '../support/manual.js';

test('each error code is sent with the HTTP status that the reference gives it', async () => {
  const app = new Koa().use(errorResponses(pino({ level: 'silent' }))).use((ctx) => {
    throw new SignoffError(ctx.query.code, 'It failed.');
  });
  const server = app.listen(0, '127.0.0.1');
  onTestFinished(() => server.close());
  await once(server, 'listening');

  const [{ rows }] = tokensOf('generated/docs/errors.md', 'table');
  expect(rows.length).toBeGreaterThan(20);
  for (const [name, status] of rows) {
    const code = name.text.replaceAll('`', '');
    const response = await fetch(`http://127.0.0.1:${server.address().port}/?code=${code}`);
    expect(response.status, code).toBe(Number(status.text));
  }
});
