import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { packagePath } from '../../src/base/package.js';
import { Api } from '../support/api.js';
import { connect } from '../support/clients.js';
import { folderOf, writeFiles } from '../support/files.js';
import { ADMIN_KEY, NO_MODEL } from '../support/server.js';
import { consumerFaults, exec, expectConsole, npm, playLibraryPage, started } from './consumer.js';

const MINUTES = 60_000;
const { OTHER_NODE } = process.env;
if (!OTHER_NODE) console.log('Installing with one Node only. Set OTHER_NODE to the executable of another.');
const NODES = [process.execPath, ...(OTHER_NODE ? [OTHER_NODE] : [])];

/** The checkout as it stands, committed to a repository of its own, so that packing rebuilds nothing here. */
const repository = folderOf();
const sources = { 'a tarball': '', 'a git URL': `git+${pathToFileURL(repository).href}` };

beforeAll(async () => {
  const listed = await exec('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: packagePath(),
  });
  for (const name of listed.split('\0').filter((entry) => entry && existsSync(packagePath(entry))))
    cpSync(packagePath(name), join(repository, name));
  const git = (...args) =>
    exec('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], { cwd: repository });
  await git('init');
  await git('add', '.');
  await git('commit', '--no-gpg-sign', '-m', 'The checkout');

  symlinkSync(packagePath('node_modules'), join(repository, 'node_modules'), 'junction');
  writeFiles(repository, { 'dist/src/left-over.js': '' });
  await npm(['pack'], { cwd: repository });
  sources['a tarball'] = join(
    repository,
    readdirSync(repository).find((name) => name.endsWith('.tgz')),
  );
}, 10 * MINUTES);

describe.each(Object.keys(sources).flatMap((source) => NODES.map((node) => [source, node])))(
  'installed from %s, on %s',
  (source, node) => {
    const cwd = join(folderOf({ 'my app/package.json': '{ "type": "module" }' }), 'my app');
    // Neither what `npm run` has set nor a server's settings are to be inherited.
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(npm_(?!config_(registry|cache))|DATABASE_URL|NODE_ENV|PATH$)/i.test(name),
    );
    const path = process.env.PATH.split(delimiter).filter((folder) => !folder.includes('node_modules'));
    const env = {
      ...Object.fromEntries(inherited),
      ...NO_MODEL,
      PATH: [dirname(node), ...path].join(delimiter),
    };
    const signoff = (...args) => npm(['exec', '--no', '--', 'signoff', ...args], { cwd, env });
    const installed = join(cwd, 'node_modules/signoff-mcp');

    beforeAll(async () => {
      const { devDependencies } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
      const types = ['@types/node', '@types/koa'].map((name) => `${name}@${devDependencies[name].slice(1)}`);
      await npm(['install', '--no-audit', '--no-fund', '--prefer-offline', sources[source], ...types], {
        cwd,
        env,
      });
    }, 20 * MINUTES);

    test('it brings no build tool, and nothing of an earlier build', () => {
      const unwanted = [
        'typescript',
        'vite',
        'react',
        'signoff-mcp/src',
        'signoff-mcp/dist/src/left-over.js',
      ];
      expect(unwanted.filter((name) => existsSync(join(cwd, 'node_modules', name)))).toEqual([]);
    });

    test(
      'init, check, test and generate work, and the types compile',
      async () => {
        expect(await signoff('init')).toContain('npx signoff serve --watch');
        expect(await signoff('check', '--against', 'config')).toContain('No change would break');
        expect(JSON.parse(await signoff('test', '--json'))).toMatchObject({ passed: 1, failed: 0 });
        expect(JSON.parse(await signoff('generate', '--json')).changed).toHaveLength(6);
        expect(consumerFaults(cwd, ['generated/tools.ts', 'generated/projects.ts'])).toEqual([]);
      },
      5 * MINUTES,
    );

    test(
      'serve has its console, and a client runs an approval',
      async () => {
        const main = join(installed, 'dist/bin/signoff.js');
        const server = await started(node, [main, 'serve', '--port', '0', '--data', 'data'], {
          cwd,
          env: { ...env, MCP_API_KEY: ADMIN_KEY },
        });
        const api = new Api(server.said.match(/listening on (\S+)/)[1], { 'X-Api-Key': ADMIN_KEY });
        await expectConsole(api.url);
        const { call } = await connect('Streamable HTTP', api);
        await call('claim_expense', { userId: 'alice', amount: 40, reason: 'A taxi' });
        const [{ taskId }] = (await call('get_running_tasks', { userId: 'bob' })).data;
        const decided = await call('run_process', { taskId, userId: 'bob', approvalStatus: 'agreed' });
        expect(decided.status).toBe('success');
        await expect
          .poll(async () => (await call('look_up_policy', { question: 'taxis' })).passages)
          .toContainEqual(expect.stringContaining('are repaid'));
        expect(await server.stop()).toBe(0);
      },
      5 * MINUTES,
    );

    test(
      'the example of the library page runs',
      async () => {
        await playLibraryPage(node, cwd);
        expect(await signoff('check', '--operations', 'operations.js')).toContain('processes: 1');
      },
      5 * MINUTES,
    );
  },
);
