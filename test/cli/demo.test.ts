import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/package.js';

test('the demo runs to its trace', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', 'scripts/demo.ts'], {
    cwd: packagePath(),
  });
  expect(stdout).toMatch(/Leave policy: .*Leave granted.*bob +sent_back.*hana +agreed/s);
});
