import type { Config } from '../config/load.js';
import { loadSpec } from '../config/spec.js';
import { openDatabase } from '../db/open.js';
import { Queue } from '../db/queue.js';
import { checkDocuments } from '../knowledge/folder.js';
import { applyConfig } from '../server/apply.js';
import { createLogger } from '../server/logger.js';
import { type ConfigOptions, readConfig } from './setup.js';

function contents({ tools, processes, projects, people, documents }: Config): string {
  return `tools: ${tools.size}, processes: ${processes.length}, projects: ${projects.length}, users: ${people.length}, documents: ${documents.length}`;
}

export async function check(options: ConfigOptions): Promise<void> {
  const config = await readConfig(await loadSpec(), options, { withoutSecrets: true });
  for (const warning of await checkDocuments(config.documents)) console.error(`warning: ${warning}`);
  console.log(`The config is valid (${contents(config)}).`);
}

export async function apply(options: ConfigOptions & { data: string }): Promise<void> {
  const config = await readConfig(await loadSpec(), options);
  const logger = createLogger(config.settings.logLevel);
  const database = await openDatabase(config.settings.databaseUrl, options.data, logger);
  try {
    await applyConfig(database, config, logger);
    // Servers that are running read and embed the new documents.
    const queue = await Queue.open(database, logger);
    await queue.send(database, 'documents', [{ data: {}, key: 'now' }]).finally(() => queue.close());
  } finally {
    await database.close();
  }
  console.log(`The config is applied (${contents(config)}).`);
}
