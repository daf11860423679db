import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGED_CONFIG } from '../../src/config/load.js';
import { openSteps } from '../support/api.js';
import { writeFiles } from '../support/files.js';
import { bpmn, calls, raw, xor } from '../support/model.js';
import { serve } from '../support/server.js';

const server = await serve({ 'processes/own.bpmn': bpmn('start > a > b > end', {}, 'own') });
const { api } = server;

test('changed content gets the next version, and a run keeps the one that it started with', async () => {
  const deploy = async (second) => (await api.deploy(bpmn(`start > a > ${second} > end`))).body;
  expect(await deploy('old')).toEqual({ data: [{ processCode: 'p', version: 1 }], warnings: [] });
  const run = await api.start('p', { appInstanceId: 'x' });
  expect([(await deploy('old')).data[0].version, (await deploy('new')).data[0].version]).toEqual([1, 2]);
  expect(openSteps(await api.agree(run))).toEqual(['old']);
  expect(openSteps(await api.agree(await api.start('p')))).toEqual(['new']);
  expect((await api.start('p', { version: 1 })).version).toBe(1);
  await expect(api.start('p', { appInstanceId: 'x' })).rejects.toThrow(/already_running/);
});

test('a refused file is 422 with every problem, and a missing callee only warns', async () => {
  const { status, body } = await api.deploy(
    bpmn('start > g > t > end', { g: raw('complexGateway'), t: raw('transaction') }, 'odd'),
  );
  expect([status, body.problems.map(({ elementId, kind, line }) => [elementId, kind, line])]).toEqual([
    422,
    [
      ['g', 'complexGateway', 5],
      ['t', 'transaction', 6],
    ],
  ]);
  expect(
    (await api.deploy(bpmn('start > kid > end', { kid: calls('absent') }, 'caller'))).body.warnings,
  ).toMatchObject([{ elementId: 'kid' }]);
  for (const junk of [
    '',
    'hello',
    '{}',
    Buffer.from([0x89, 0x50, 0, 0xff]),
    '<?xml version="1.0" encoding="klingon"?><a/>',
  ]) {
    expect((await api.deploy(junk)).status).toBe(422);
  }
});

test('describe_process tells what a start needs, and who does each step', async () => {
  await api.deploy(bpmn(['start > g', 'g ?n>1 > a > end', 'g ?else > end'], { g: xor }, 'told'));
  const { parameters, steps } = await api.must('describe_process', { processCode: 'told' });
  expect(Object.keys(parameters)).toEqual(['n']);
  expect(steps.find((step) => step.activityId === 'a').by).toBe('the user a');
  expect(steps.find((step) => step.activityId === 'g').next).toEqual([
    { activityId: 'a', condition: 'n>1' },
    { activityId: 'end', condition: 'otherwise' },
  ]);
});

test("the API cannot change the folder's process, and removing its file deletes no run", async () => {
  expect((await api.deploy(bpmn('start > end', {}, 'own'))).status).toBe(409);
  expect((await api.send('DELETE', '/api/processes/own')).status).toBe(409);
  const run = await api.start('own');
  writeFiles(server.folder, { 'processes/own.bind.yaml': { assign: { a: { user: 'kim' } } } });
  await server.reload();
  expect(await api.start('own')).toMatchObject({ version: 2, openTasks: [{ users: ['kim'] }] });

  rmSync(join(server.folder, 'processes'), { recursive: true });
  await server.reload();
  await expect(api.start('own')).rejects.toThrow(/not_found/);
  expect(openSteps(await api.agree(run))).toEqual(['b']);
  expect((await api.start('p')).version).toBe(2);
});

test("the packaged example is never applied over another folder's data, nor a database from a newer release opened", async () => {
  const { store } = server;
  await server.close();
  await expect(serve(PACKAGED_CONFIG, { store })).rejects.toThrow(/another config folder/);
  const unapplied = await serve(PACKAGED_CONFIG, { store, apply: false });
  expect((await unapplied.api.must('list_processes')).data.map((process) => process.processCode)).toEqual([
    'caller',
    'p',
    'told',
  ]);
  await unapplied.database.query('insert into signoff.migrations values (999)');
  await unapplied.close();
  await expect(serve({}, { store })).rejects.toThrow(/newer release/);
});
