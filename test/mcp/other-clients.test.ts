import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/package.js';
import { folderOf } from '../support/files.js';
import { bpmn } from '../support/model.js';
import { endpointOf, INTERVIEW, PEOPLE, project, REVISIONS } from '../support/projects.js';
import { serve } from '../support/server.js';

const { MCP_PYTHON, MCP_INSPECTOR } = process.env;
const DOUBLE = {
  id: 'double',
  parameters: { n: { type: 'integer', required: true } },
  steps: [{ id: 'twice', set: { n: '= input.n * 2' } }],
  output: { n: '= twice.n' },
};

async function served() {
  const { url, api, config } = await serve({
    'people.yaml': PEOPLE,
    'processes/p.bpmn': bpmn('start > mia > end'),
    'projects/desk.yaml': project('desk', [DOUBLE, INTERVIEW]),
  });
  const permissions = ['admin'];
  const { body } = await api.send('POST', '/api/keys', { userId: 'sam', permissions, projects: ['desk'] });
  return {
    key: body.key,
    main: `${url}/mcp`,
    desk: url + endpointOf('desk'),
    tools: [...config.tools.keys()],
  };
}

const starting = (appInstanceId) => ({ processCode: 'p', userId: 'sam', appInstanceId });
const started = (appInstanceId) => ({ appInstanceId, startedBy: 'sam', openTasks: [{ users: ['mia'] }] });

async function printed(file, args) {
  // The Inspector keeps its settings in the home folder.
  const home = folderOf();
  const { stdout } = await promisify(execFile)(file, args, { env: { HOME: home, USERPROFILE: home } });
  return JSON.parse(stdout);
}

test.skipIf(!MCP_PYTHON)(
  "the Python SDK's client lists and calls on both endpoints and answers forms, on both revisions",
  async () => {
    const { key, main, desk, tools } = await served();
    const answers = [{ name: '小陈' }, { years: 30 }, { approved: true }];
    const calls = ['legacy', 'auto'].flatMap((mode) => [
      { url: main, mode, tool: 'start_process', arguments: starting(mode) },
      { url: desk, mode, tool: 'interview', arguments: {}, answers },
    ]);
    const script = packagePath('test/mcp/python-client.py');
    expect(await printed(MCP_PYTHON, [script, key, JSON.stringify(calls)])).toMatchObject(
      REVISIONS.flatMap((revision, index) => [
        { revision, tools, isError: false, result: started(calls[2 * index].mode) },
        {
          revision,
          tools: ['double', 'interview'],
          forms: [['name'], ['years'], ['approved', 'comment']],
          isError: false,
          result: { status: 'success', output: { name: '小陈', years: 30, by: 'sam' } },
        },
      ]),
    );
  },
);

test.skipIf(!MCP_INSPECTOR)(
  "the Inspector's CLI lists and calls on both endpoints, and its strict check of the schemas passes",
  async () => {
    const { key, main, desk, tools } = await served();
    const inspect = (url, era, ...args) =>
      printed(process.execPath, [
        ...[MCP_INSPECTOR, '--cli', url, '--transport', 'http', '--protocol-era', era, '--stored-auth-only'],
        ...['--header', `Authorization: Bearer ${key}`, '--method', ...args],
      ]);
    const list = async (url, era) =>
      (await inspect(url, era, 'tools/list', '--strict')).tools.map(({ name }) => name);
    const call = async (url, era, name, input) => {
      const pairs = Object.entries(input).map((pair) => pair.join('='));
      return (await inspect(url, era, 'tools/call', '--tool-name', name, '--tool-arg', ...pairs))
        .structuredContent;
    };
    expect(
      await Promise.all([
        list(main, 'legacy'),
        list(desk, 'modern'),
        call(main, 'modern', 'start_process', starting('1001')),
        call(desk, 'legacy', 'double', { n: 21 }),
      ]),
    ).toMatchObject([
      tools,
      ['double', 'interview'],
      started('1001'),
      { status: 'success', output: { n: 42 } },
    ]);
  },
);
