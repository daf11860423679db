import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createClient } from '@hey-api/openapi-ts';
import { type Files, json } from '../src/generator/files.js';
import type { Model } from './emitter.js';

/** The generator can only write to disk, so it writes to a temporary folder that is then read back. */
export async function emitClient({ document }: Model): Promise<Files> {
  const folder = mkdtempSync(join(tmpdir(), 'signoff-client-'));
  const [input, path] = [join(folder, 'openapi.json'), join(folder, 'client')];
  try {
    writeFileSync(input, json(document));
    await createClient({
      input,
      output: { path, module: { extension: '.js' } },
      logs: { level: 'silent', file: false },
    });
    const names = readdirSync(path, { recursive: true, encoding: 'utf8' }).filter((name) =>
      name.endsWith('.ts'),
    );
    const read = (name: string): [string, string] => [
      `client/${name.replaceAll('\\', '/')}`,
      readFileSync(join(path, name), 'utf8'),
    ];
    return Object.fromEntries(names.map(read));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
