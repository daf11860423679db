import type { Command } from 'commander';
import { StartError } from '../base/errors.js';
import { configOption, operationsOption } from './options.js';
import { inert, jsonLines } from './remote/screen.js';

interface TestOptions {
  config?: string;
  operations?: string;
  json?: boolean;
}

export function addTestCommand(program: Command): void {
  program
    .command('test')
    .description("run the tests in the config's tests/ folder, with no server, database or secrets")
    .argument('[filter]', 'run only the tests whose file or name holds this text')
    .addOption(configOption)
    .addOption(operationsOption)
    .option('--json', 'print the result as JSON')
    .action(test);
}

async function test(filter: string | undefined, options: TestOptions): Promise<void> {
  const [{ specFor }, { readConfig }, { formatResult, runTests }] = await Promise.all([
    import('./folder/reading.js'),
    import('./setup.js'),
    import('../testing/suite.js'),
  ]);
  const config = await readConfig(await specFor(options), options, { withoutSecrets: true });
  if (config.tests.length === 0)
    throw new StartError(`There are no tests in ${config.path}. Write them in tests/*.yaml there.`);
  const result = runTests(config, filter);
  if (result.tests.length === 0)
    throw new StartError(`No test has ${JSON.stringify(filter)} in its file or name.`);
  console.log((options.json ? jsonLines(result) : formatResult(result)).map(inert).join('\n'));
  if (result.failed > 0) process.exitCode = 1;
}
