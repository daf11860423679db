import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { folderOf } from '../support/files.js';
import { bpmn } from '../support/model.js';
import { INTERVIEW, PEOPLE, project, restOf } from '../support/projects.js';
import { ADMIN_KEY, serve } from '../support/server.js';

const { SCHEMATHESIS = 'schemathesis', EXAMPLES = '50' } = process.env;
const CHECKS =
  'not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,response_schema_conformance';

test('Schemathesis finds no 5xx, and no answer that the spec does not describe', async () => {
  const { url, api } = await serve({
    'people.yaml': PEOPLE,
    'processes/p.bpmn': bpmn('start > sam > mia > end'),
    'projects/a.yaml': project('a', [INTERVIEW]),
  });
  const { processInstanceId, openTasks } = await api.start('p');
  const { runId } = await restOf(api, 'a').begin('interview');
  // With ids that exist it gets past "not found". A paused queue is a 503 by design, so that project is spared.
  const known = { processCode: 'p', projectId: 'a', runId, processInstanceId, taskId: openTasks[0].taskId };
  const config = `[parameters]
${Object.entries(known)
  .map(([name, value]) => `"path.${name}" = ${JSON.stringify(value)}`)
  .join('\n')}
[[operations]]
include-name = "PUT /api/workflows/{projectId}/queue"
parameters = { "path.projectId" = "other" }`;
  const args = [
    ...['run', `${url}/openapi.json`, '--header', `Authorization: Bearer ${ADMIN_KEY}`, '--checks', CHECKS],
    // That stream never ends.
    ...['--exclude-operation-id', 'openMcpSse', '--seed', '1', '--continue-on-failure'],
    ...['--max-examples', EXAMPLES],
  ];
  const fuzzer = spawn(SCHEMATHESIS, args, {
    cwd: folderOf({ 'schemathesis.toml': config }),
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [output, [code]] = await Promise.all([text(fuzzer.stdout), once(fuzzer, 'close')]);
  expect(code, output).toBe(0);
  const [summary] = output.match(/[1-9]\d* generated.*/);
  console.log(`Schemathesis: ${summary}`);
}, 1_200_000);
