// Times the same work at 100 and at 1,000 of a thing. Ten times the work may take ten times as long.
import assert from 'node:assert/strict';
import { bpmn, countersign, user, xor } from '../support/model.js';
import { percentile, timed } from './figures.js';
import { withCappedServer } from './server.js';

const SIZES = [100, 1000];
const TIMES = 9;
const named = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const chain = (code, ids, node) =>
  bpmn(`start > ${ids.join(' > ')} > end`, Object.fromEntries(ids.map((id) => [id, node])), code);
const rows = {};

async function measure(what, size, work) {
  const times = [];
  for (let index = 0; index < TIMES; index++) times.push((await timed(() => work(index))).ms);
  rows[what] = { ...rows[what], [size]: Number(percentile(times, 0.5).toFixed(1)) };
}

async function measureAll(api, size) {
  await measure('deploy a process of N nodes', size, async (index) =>
    assert.equal((await api.deploy(chain(`tasks_${index}`, named('t', size), user('mia')))).status, 201),
  );
  let run = await api.start('tasks_0');
  await measure('approve in a process of N nodes', size, async () => {
    run = await api.agree(run);
  });
  await api.deploy(chain('gateways', named('g', size), xor));
  await measure('pass N nodes in one command', size, async () =>
    assert.equal((await api.start('gateways')).status, 'success'),
  );

  run = await api.start('loop', { variables: { again: true } });
  for (let step = 1; step < size - TIMES / 2; step++) run = await api.agree(run);
  await measure("a run's Nth step", size, async () => {
    run = await api.agree(run);
  });

  await measure('open a step for N signers', size, async () => {
    run = await api.start('signers', { variables: { people: named('u', size) } });
    assert.equal(run.openTasks.length, size);
  });
  await measure('one vote of N signers', size, async () => {
    run = await api.agree(run);
  });
  await measure('list N tools', size, async () =>
    assert((await api.rpc('tools/list')).body.result.tools.length > size),
  );
  await measure('call one of N tools', size, (index) => api.must(`tool${size - 1}`, { size: index + 1 }));
}

for (const size of SIZES) {
  const tool = {
    operation: 'listProcesses',
    parameters: { size: { type: 'integer' } },
    with: { limit: '= input.size' },
  };
  const files = {
    'tools/t.yaml': { tools: named('tool', size).map((name) => ({ name, ...tool })) },
    'processes/loop.bpmn': bpmn(['start > a > g', 'g ?again > a', 'g ?else > end'], { g: xor }, 'loop'),
    'processes/signers.bpmn': bpmn('start > a > end', { a: countersign('people') }, 'signers'),
  };
  await withCappedServer(files, async ({ api }) => {
    // Both sizes begin with the compiler equally warm.
    for (let count = 0; count < 500; count++)
      await api.agree(await api.start('loop', { variables: { again: false } }));
    await measureAll(api, size);
  });
}
const ratios = Object.entries(rows).map(([what, ms]) => [
  what,
  { ...ms, ratio: Number((ms[1000] / ms[100]).toFixed(1)) },
]);
console.table(Object.fromEntries(ratios));
if (ratios.some(([, { ratio }]) => ratio > 10)) process.exitCode = 1;
