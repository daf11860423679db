import { StartError } from '../../base/errors.js';
import { formatResult, runTests } from '../../testing/suite.js';
import { type FolderOptions, readConfig, specFor } from '../read-config.js';
import { escapeControls, jsonLines } from '../remote/terminal.js';

export async function test(filter: string | undefined, options: FolderOptions): Promise<void> {
  const config = await readConfig(await specFor(options), options, { withoutSecrets: true });
  if (config.tests.length === 0)
    throw new StartError(`There are no tests in ${config.path}. Write them in tests/*.yaml there.`);
  const result = runTests(config, filter);
  if (result.tests.length === 0)
    throw new StartError(`No test has ${JSON.stringify(filter)} in its file or name.`);
  console.log((options.json ? jsonLines(result) : formatResult(result)).map(escapeControls).join('\n'));
  if (result.failed > 0) process.exitCode = 1;
}
