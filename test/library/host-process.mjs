// An app that mounts Signoff and uses it. It prints what that has changed of the state that the whole process shares.
import { EventEmitter, once } from 'node:events';
import { cachedDataVersionTag } from 'node:v8';
import { Decimal } from 'decimal.js';
import Koa from 'koa';
import pg from 'pg';

const [config, data] = process.argv.slice(2);

function snapshot() {
  const state = new Map([
    // V8 computes this from its version and its flags.
    ['V8 flags', cachedDataVersionTag()],
    ['env', JSON.stringify(process.env)],
    ['cwd', process.cwd()],
    ['title', process.title],
    ['defaultMaxListeners', EventEmitter.defaultMaxListeners],
    ['pg.defaults', JSON.stringify(pg.defaults)],
    ['pg int8 parser', pg.types.getTypeParser(pg.types.builtins.INT8)],
    ['decimal.js', `${Decimal.precision} ${Decimal.rounding}`],
  ]);
  for (const event of process.eventNames())
    state.set(`process.on ${String(event)}`, process.listenerCount(event));
  for (const key of Reflect.ownKeys(globalThis)) state.set(String(key), globalThis[key]);
  for (const type of [Object, Array, String, Number, BigInt, Promise, Date, Error, Map, Symbol]) {
    for (const [name, owner] of [
      [type.name, type],
      [`${type.name}.prototype`, type.prototype],
    ]) {
      for (const key of Reflect.ownKeys(owner)) {
        const { value, get } = Object.getOwnPropertyDescriptor(owner, key);
        state.set(`${name}.${String(key)}`, get ?? value);
      }
    }
  }
  return state;
}

// Node defines some globals, such as the dispatcher of `fetch`, when they are first used.
await fetch('data:,');
snapshot();
const before = snapshot();

const { createSignoff } = await import('../../dist/src/library/index.js');
const app = new Koa();
const signoff = await createSignoff({ config, data, publicUrl: 'http://127.0.0.1', log: { write() {} } });
const server = app.use(signoff.middleware()).listen(0, '127.0.0.1');
await once(server, 'listening');

async function send(method, path, body) {
  const headers = {
    Authorization: `Bearer ${process.env.MCP_API_KEY}`,
    Accept: 'application/json, text/event-stream',
  };
  const response = await fetch(`http://127.0.0.1:${server.address().port}${path}`, { method, headers, body });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return response;
}

const call = {
  jsonrpc: '2.0',
  id: 1,
  method: 'tools/call',
  params: { name: 'pay', arguments: { userId: 'sam' } },
};
const answer = await (await send('POST', '/mcp', JSON.stringify(call))).text();
if (!answer.includes('success')) throw new Error(answer);
const uploaded = await (
  await send('POST', '/api/workflows/a/files?fileName=a.bin', Buffer.alloc(2 ** 21))
).json();
await (await send('GET', `/api/workflows/a/files/${uploaded.data[0].id}`)).arrayBuffer();
await (await send('GET', '/metrics')).text();

const after = snapshot();
const names = new Set([...before.keys(), ...after.keys()]);
console.log(JSON.stringify([...names].filter((name) => !Object.is(before.get(name), after.get(name)))));
await signoff.close();
server.close().closeAllConnections();
