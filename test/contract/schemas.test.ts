import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { createClient } from '../../generated/client/client/index.js';
import * as sdk from '../../generated/client/index.js';
import { packagePath } from '../../src/base/package.js';
import { PACKAGED_CONFIG } from '../../src/config/load.js';
import { connect, TRANSPORTS } from '../support/clients.js';
import { boundary, bpmn, message, role } from '../support/model.js';
import { approve, ask, project } from '../support/projects.js';
import { serve, spec } from '../support/server.js';

const generated = (name) => JSON.parse(readFileSync(packagePath('generated', name), 'utf8'));
const { api } = await serve(PACKAGED_CONFIG);

/** A schema that also refuses any property that it does not describe. */
const closed = (schema) =>
  JSON.parse(JSON.stringify(schema), (_, part) =>
    part?.type === 'object' && part.properties ? { additionalProperties: false, ...part } : part,
  );

test.each(TRANSPORTS)('tools/list over %s is what was generated', async (way) => {
  const { client } = await connect(
    way,
    await api
      .account('alice', { permissions: ['admin'] })
      .then((key) => key.with({ 'X-Signoff-User': 'alice' })),
  );
  expect((await client.listTools()).tools).toEqual(generated('tools.json'));
});

test('every operation, called through the generated client, answers as the generated schemas say', async () => {
  const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(
    closed(generated('openapi.json')),
    'spec',
  );
  const tools = new Map(generated('tools.json').map((tool) => [tool.title, tool]));
  const client = createClient({ baseUrl: api.url, headers: api.headers });
  const called = new Set();
  const call = async (name, options) => {
    const { data, error, response } = await new Map(Object.entries(sdk)).get(name)({ client, ...options });
    const { path, method, summary } = spec.routes.find((route) => route.operationId === name);
    const described = generated('openapi.json').paths[path][method].responses;
    const key = described[response.status] ? response.status : 'default';
    const pointer =
      described[key].$ref ??
      `#/paths/${encodeURIComponent(path.replaceAll('/', '~1'))}/${method}/responses/${key}`;
    const type = response.headers.get('content-type')?.split(';')[0].replace('/', '~1');
    const check = (schema) =>
      expect([name, ajv.validate(schema, data ?? error) || ajv.errors]).toEqual([name, true]);
    if (type) check({ $ref: `spec${pointer}/content/${encodeURIComponent(type)}/schema` });
    if (!error && tools.has(summary)) check(closed(tools.get(summary).outputSchema));
    if (!error) called.add(name);
    return data ?? error;
  };
  const on = (run, body) => ({ path: { taskId: run.openTasks[0].taskId }, body });

  const xml = bpmn(['start > a > b > end', 'note > end'], {
    b: role('nobody'),
    note: boundary('b', message('m'), false),
  });
  await call('deployProcess', { body: xml });
  expect((await call('deployProcess', { body: '<nope/>' })).code).toBe('invalid_definition');
  await call('listProcesses');
  await call('describeProcess', { path: { processCode: 'purchase' } });
  await call('listProcessVersions', { path: { processCode: 'purchase' } });
  await call('getProcessDiagram', { path: { processCode: 'purchase' } });
  await call('getCaller');
  const started = await call('startProcess', {
    body: { processCode: 'p', userId: 'sam', appInstanceId: 'x' },
  });
  const ofRun = { path: { processInstanceId: started.processInstanceId } };
  await call('getNextSteps', on(started, { userId: 'a' }));
  await call('runProcess', on(started, { userId: 'a', comment: 'fine' }));
  await call('retryRun', ofRun);
  await call('runProcess', on(await call('withdrawProcess', on(started, { userId: 'a' })), { userId: 'a' }));
  let run = await call('sendMessage', { ...ofRun, body: { name: 'm' } });
  run = await call('reassignTask', on(run, { users: ['c'] }));
  run = await call('delegateTask', on(run, { userId: 'c', toUserId: 'd' }));
  run = await call('addSigner', on(run, { userId: 'd', signerId: 'e' }));
  run = await call('sendbackProcess', on(run, { userId: 'd' }));
  await call('getRunningTasks', { query: { userId: 'a' } });
  await call('rejectProcess', on(run, { userId: 'a' }));
  await call('getCompletedTasks', { query: { userId: 'd' } });
  await call('getTask', on(started));
  await call('getApprovalTrace', on(started));
  await call('cancelProcess', ofRun);
  await call('getProcessInstance', ofRun);
  await call('getProcessInstancesByApp', { path: { appInstanceId: 'x' } });
  await call('getRunDiagram', ofRun);
  await call('getRunPath', ofRun);
  await call('listRuns');
  await call('unpublishProcess', { path: { processCode: 'p' } });
  await call('searchKnowledge', { query: { query: 'leave' } });
  await call('listKnowledgeDocuments');
  await call('saveKnowledgeDocument', { path: { source: 'a/b.md' }, body: 'Text.' });
  await call('getKnowledgeStatus');
  await call('deleteKnowledgeDocument', { path: { source: 'a/b.md' } });
  await call('saveUser', { path: { id: 'new' }, body: { roles: ['x'] } });
  await call('listUsers');
  const { id } = await call('createKey', {
    body: { userId: 'new', name: 'test', expiresAt: '2999-01-01T00:00:00Z' },
  });
  await call('listKeys');
  await call('deleteKey', { path: { id } });
  await call('listAuditEvents');

  const path = { projectId: 'a' };
  const entrypoints = [
    {
      id: 'e',
      parameters: { file: { type: 'file' } },
      steps: [approve('ok', { files: '= input.file' }), ask('q')],
    },
  ];
  await call('saveDraft', { path, body: JSON.stringify(project('a', entrypoints)) });
  await call('releaseProject', { path, body: { version: '1.0.0' } });
  await call('setOnlineVersion', { path, body: { version: '1.0.0' } });
  await call('setQueueGates', { path, body: { maxRunning: 5 } });
  await call('listProjects');
  await call('getProject', { path });
  await call('createUpload');
  const [file] = (await call('uploadFile', { path, query: { fileName: 'a.txt' }, body: 'text' })).data;
  await call('readFile', { path: { id: file.id } });
  const start = { path, body: { entrypointId: 'e', input: { file: { id: file.id } } } };
  await call('preflightWorkflowRun', start);
  const { runId, pendingInput } = await call('startWorkflowRun', start);
  const ofWorkflow = { path: { ...path, runId } };
  await call('answerWorkflowRun', {
    ...ofWorkflow,
    body: { taskId: pendingInput.taskId, values: { approved: true } },
  });
  await call('cancelWorkflowRun', ofWorkflow);
  await call('getWorkflowRun', ofWorkflow);
  await call('listWorkflowRuns', { path });
  expect([...called].sort()).toEqual([...spec.operations.keys()].sort());
});
