#!/usr/bin/env node
import { Command, Option } from 'commander';
import { VERSION } from '../base/package.js';
import { type Config, ConfigError } from '../config/load.js';
import { loadSpec } from '../config/spec.js';
import { StartError } from '../db/database.js';
import { openDatabase } from '../db/open.js';
import { applyConfig } from './apply.js';
import { serve } from './serve.js';
import { type ConfigOptions, createLogger, readConfig } from './setup.js';

const configOption = new Option(
  '--config <dir>',
  'the config folder (default: ./config, else the packaged example)',
);
const dataOption = new Option('--data <dir>', 'the folder of the embedded database').default('./.signoff');

function contents({ tools, processes, people, documents }: Config): string {
  return `tools: ${tools.size}, processes: ${processes.length}, users: ${people.length}, documents: ${documents.length}`;
}

async function check(options: ConfigOptions): Promise<void> {
  const config = await readConfig(await loadSpec(), options, { withoutSecrets: true });
  console.log(`The config is valid (${contents(config)}).`);
}

async function apply(options: ConfigOptions & { data: string }): Promise<void> {
  const config = await readConfig(await loadSpec(), options);
  const database = await openDatabase(
    config.settings.databaseUrl,
    options.data,
    createLogger(config.settings.logLevel),
  );
  await applyConfig(database, config).finally(() => database.close());
  console.log(`The config is applied (${contents(config)}).`);
}

const program = new Command('signoff')
  .version(VERSION)
  .description('Workflows with human approvals, as MCP tools.');
program
  .command('serve')
  .description('serve MCP and REST')
  .addOption(configOption)
  .addOption(dataOption)
  .option('--port <n>', 'the port to listen on (default: 5100)')
  .option('--host <h>', 'the address to listen on (default: 127.0.0.1)')
  .option('--watch', 'reload the config folder when it changes')
  .option('--no-apply', 'serve what the database holds, and do not apply the folder to it')
  .action(serve);
program
  .command('check')
  .description('validate the config, with no database and no secrets')
  .addOption(configOption)
  .action(check);
program
  .command('apply')
  .description('apply the config to the database, and exit')
  .addOption(configOption)
  .addOption(dataOption)
  .action(apply);

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof ConfigError || error instanceof StartError ? error.message : error);
  process.exit(1);
}
