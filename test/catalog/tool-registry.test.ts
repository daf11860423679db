import { expect, test } from 'vitest';
import { bpmn } from '../support/model.js';
import { serve } from '../support/server.js';

const { api } = await serve({
  'people.yaml': { users: [{ id: 'sam', roles: ['staff'] }] },
  'processes/leave.bpmn': bpmn('start > a > end', {}, 'leave'),
  'tools/mine.yaml': `
tools:
  - name: request_leave
    description: Ask for days off.
    operation: startProcess
    parameters:
      days: { type: integer, required: true, min: 1 }
      reference: { type: string, required: true }
      note: { type: string }
    with:
      processCode: leave
      appInstanceId: = input.reference
      variables: { days: = input.days, note: = input.note, by: "{{ caller.userId }} {{ caller.roles }}" }
    result:
      id: = result.processInstanceId
      given: = result.variables
  - name: file_draft
    operation: startProcess
    parameters: { version: { type: integer }, userId: { type: string } }
    with: { processCode: leave, appInstanceId: draft, variables: { draft: = input.version, by: = caller.userId } }
  - { name: start_leave, operation: startProcess, with: { processCode: leave }, permission: definitions.write }
`,
});
const sam = await api.account('sam');

test('a tool with parameters maps them in, and publishes only the keys that it maps out', async () => {
  const { inputSchema, outputSchema } = (await sam.rpc('tools/list')).body.result.tools.at(-2);
  expect(Object.keys(inputSchema.properties)).toEqual(['days', 'reference', 'note', 'userId', 'requestId']);
  expect(outputSchema.properties).toEqual({ id: { type: 'integer' }, given: {} });
  expect(await sam.must('request_leave', { days: 2, reference: 'a' })).toEqual({
    id: 1,
    given: { days: 2, by: 'sam ["staff"]' },
  });
  expect((await sam.tool('request_leave', { days: 0, reference: '' })).error.message).toBe(
    'days must be >= 1, not 0. reference must not be empty.',
  );
  expect((await sam.tool('request_leave', { days: 1, reference: 'b', userId: 'boss' })).error.code).toBe(
    'forbidden',
  );
});

test('an argument is never evaluated', async () => {
  const note = '= 1 + 1 {{ caller }}';
  expect((await api.must('request_leave', { days: 1, reference: 'c', userId: 'kim', note })).given).toEqual({
    days: 1,
    note,
    by: 'kim []',
  });
});

test('a caller cannot override what with fixes, nor call without the permission that the tool adds', async () => {
  const args = { appInstanceId: 'd', userId: 'sam' };
  expect((await api.tool('start_leave', { ...args, processCode: 'other' })).error.message).toMatch(
    /^processCode is unknown/,
  );
  expect((await sam.tool('start_leave', args)).error.code).toBe('forbidden');
  expect((await api.must('start_leave', args)).processCode).toBe('leave');
});

test('a parameter that with puts elsewhere is no input of the operation, and a declared userId is the caller', async () => {
  expect(await api.must('file_draft', { version: 3, userId: 'sam' })).toMatchObject({
    version: 1,
    variables: { draft: 3, by: 'sam' },
  });
});
