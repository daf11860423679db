import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { styleText } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Tools } from '../generated/tools.js';
import { loadConfig, PACKAGED_CONFIG } from '../src/config/load.js';
import { loadSpec } from '../src/config/spec.js';
import { createLogger } from '../src/server/logger.js';
import { startSignoff } from '../src/server/signoff.js';

type Run = Tools['run_process']['output'];

const client = new Client({ name: 'demo', version: '1' });

function scene(text: string): void {
  console.log(`\n${styleText('bold', text)}`);
}

async function call<Name extends keyof Tools>(
  name: Name,
  input: Tools[Name]['input'],
): Promise<Tools[Name]['output']> {
  console.log(styleText('dim', `  → ${name} ${JSON.stringify(input)}`));
  const { content, isError } = await client.callTool({ name, arguments: input });
  const result = JSON.parse(Object(content)[0].text);
  if (isError) throw new Error(`${result.error.code}: ${result.error.message}`);
  return result;
}

/** Prints the state of a run, and returns the id of the task that it waits for. */
function show({ status, openTasks, endActivityName }: Run): number {
  for (const { title, users, roles } of openTasks)
    console.log(`  Waiting for ${[...users, ...roles].join(', ')}: ${title}`);
  if (endActivityName) console.log(`  ${styleText('green', status)}: ${endActivityName}`);
  return openTasks[0]?.taskId ?? 0;
}

async function play(): Promise<void> {
  scene('Alice asks her agent who has to approve a holiday.');
  const { data: passages } = await call('search_knowledge_base', { query: 'who approves leave', count: 1 });
  for (const { title, content } of passages) console.log(`  ${title}: ${content.replaceAll('\n', ' ')}`);

  scene('She asks for ten days off.');
  const first = show(
    await call('start_process', { processCode: 'leave', userId: 'alice', appInstanceId: 'summer' }),
  );
  let taskId = show(await call('run_process', { taskId: first, userId: 'alice', variables: { days: 10 } }));

  scene('Her agent tries to approve it for her.');
  await call('run_process', { taskId, userId: 'alice' }).catch(({ message }: Error) =>
    console.log(`  ${styleText('red', message)}`),
  );

  scene('Bob, her manager, sends it back.');
  taskId = show(
    await call('sendback_process', {
      taskId,
      userId: 'bob',
      comment: 'The harvest starts. Could you take seven?',
    }),
  );

  scene('Alice shortens it, Bob agrees, and so does Hana in HR.');
  taskId = show(
    await call('run_process', { taskId, userId: 'alice', variables: { days: 7 }, comment: 'Seven, then.' }),
  );
  taskId = show(await call('run_process', { taskId, userId: 'bob', approvalStatus: 'agreed' }));
  show(await call('run_process', { taskId, userId: 'hana', approvalStatus: 'agreed', comment: 'Enjoy it.' }));

  scene('The trace:');
  for (const { userId, action, activityName, comment } of (
    await call('get_approval_trace', { taskId: first })
  ).data) {
    console.log(
      `  ${userId.padEnd(6)} ${action.padEnd(10)} ${activityName.padEnd(19)} ${comment ?? ''}`.trimEnd(),
    );
  }
}

console.log('Starting Signoff on a throwaway database, with the example company…');
const data = mkdtempSync(join(tmpdir(), 'signoff-demo-'));
const spec = await loadSpec();
const config = await loadConfig(PACKAGED_CONFIG, spec, { env: {}, flags: { port: '0' } });
// The demo would finish before an embedding model had downloaded.
config.settings.knowledge.embeddings.provider = 'none';
const signoff = await startSignoff({ spec, config, data, apply: true, logger: createLogger('warn') });
try {
  await client.connect(new StreamableHTTPClientTransport(new URL(`${signoff.url}/mcp`)));
  await play();
} finally {
  await client.close();
  await signoff.close();
  rmSync(data, { recursive: true });
}
