import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { openDatabase } from '../../src/db/open.js';
import { Queue } from '../../src/db/queue.js';

/** Makes one folder for all that the tests write, and in it an embedded database for them to clone. */
export default async function setup({ provide }) {
  const root = mkdtempSync(join(tmpdir(), 'signoff-test-'));
  const logger = pino({ level: 'silent' });
  const database = await openDatabase(undefined, join(root, 'prepared'), logger);
  await (await Queue.open(database, logger)).close();
  await database.close();
  provide('root', root);

  const { DATABASE_URL, BPMN_CORPUS } = process.env;
  console.log(
    DATABASE_URL
      ? 'Testing on PostgreSQL.'
      : 'Testing on PGlite. Set DATABASE_URL to test on PostgreSQL, and to run the replica tests.',
  );
  if (!BPMN_CORPUS) console.log('Skipping the tests on public BPMN files. Set BPMN_CORPUS to their folder.');
  if (!process.env.MCP_CONFORMANCE)
    console.log(
      'Skipping the MCP conformance suite. On Node 22 or later, set MCP_CONFORMANCE to its executable.',
    );
  if (!process.env.MCP_PYTHON)
    console.log(
      'Skipping the tests of a Python MCP server and client. Set MCP_PYTHON to a Python that has the mcp package.',
    );
  if (!process.env.MCP_INSPECTOR)
    console.log(
      'Skipping the test of the MCP Inspector. On Node 22.19 or later, set MCP_INSPECTOR to its executable.',
    );
  if (!process.env.GITHUB_OPENAPI)
    console.log(
      'Skipping the test of a large API. Set GITHUB_OPENAPI to api.github.com.json from @octokit/openapi.',
    );
  if (!process.env.HUB_MODELS)
    console.log(
      'Skipping the tests of real embedding models. Set HUB_MODELS to a folder to download them to.',
    );
  if (!process.env.CHROMIUM)
    console.log('Skipping the tests of the console. Set CHROMIUM to its executable.');
  if (!process.env.NGINX || !process.env.POSTGRES_BIN)
    console.log(
      'Skipping the tests of replicas under faults. Set NGINX to its executable, and POSTGRES_BIN to the folder of initdb.',
    );
  return () => rmSync(root, { recursive: true, force: true });
}
