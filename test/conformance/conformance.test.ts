import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/package.js';
import { folderOf } from '../support/files.js';
import { serve } from '../support/server.js';

const { MCP_CONFORMANCE } = process.env;

// The suite sends no key, so it runs against /mcp in development mode.
test.skipIf(!MCP_CONFORMANCE).each(['2025-11-25', '2026-07-28'])(
  'the official suite for %s fails only where it is expected to',
  async (revision) => {
    const { url } = await serve(packagePath('test/conformance/config'), { env: { MCP_API_KEY: '' } });
    const expected = packagePath(`test/conformance/expected-${revision}.yaml`);
    const args = [
      'server',
      '--url',
      `${url}/mcp`,
      '--requirements',
      revision,
      '--expected-failures',
      expected,
    ];
    const suite = spawn(process.execPath, [MCP_CONFORMANCE, ...args], {
      cwd: folderOf(),
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const [output, [code]] = await Promise.all([text(suite.stdout), once(suite, 'close')]);
    expect(code, output).toBe(0);
    expect(output).toMatch(/Total: [1-9]\d* passed/);
  },
  180_000,
);
