import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { packagePath } from '../src/base/package.js';
import { loadConfig, PACKAGED_CONFIG } from '../src/config/load.js';
import { bundleSpec, loadSpec } from '../src/config/spec.js';
import { emitApiDocs } from './api-docs.js';
import { emitClient } from './client.js';
import { emitConfigDocs } from './config-docs.js';
import type { Emitter, Files } from './emitter.js';
import { emitHandlers } from './handlers.js';
import { emitRoutes } from './routes.js';
import { emitToolDocs } from './tool-docs.js';
import { emitTools } from './tools.js';
import { emitTypes } from './types.js';

const EMITTERS: Emitter[] = [
  emitTypes,
  emitHandlers,
  emitRoutes,
  emitClient,
  emitTools,
  emitToolDocs,
  emitApiDocs,
  emitConfigDocs,
];

const { values: options } = parseArgs({
  options: {
    check: { type: 'boolean', default: false },
    spec: { type: 'string', default: packagePath('spec') },
    out: { type: 'string', default: packagePath('generated') },
  },
});

async function generate(): Promise<Files> {
  const spec = await loadSpec(options.spec);
  const config = await loadConfig(PACKAGED_CONFIG, spec, { env: {}, withoutSecrets: true });
  const document = await bundleSpec(options.spec);
  const files: Files = {};
  for (const emit of EMITTERS)
    Object.assign(files, await emit({ spec, config, document: structuredClone(document) }));
  return files;
}

function staleNames(files: Files): string[] {
  const listed = existsSync(options.out)
    ? readdirSync(options.out, { recursive: true, encoding: 'utf8' })
    : [];
  const present = listed
    .filter((name) => statSync(join(options.out, name)).isFile())
    .map((name) => name.replaceAll('\\', '/'));
  const differs = (name: string): boolean =>
    !present.includes(name) || readFileSync(join(options.out, name), 'utf8') !== files[name];
  return [...new Set([...present, ...Object.keys(files)])].filter(differs);
}

const files = await generate();
const stale = staleNames(files);
if (options.check && stale.length > 0) {
  console.error(`generated/ is stale. Run "npm run generate" and commit:\n  ${stale.join('\n  ')}`);
  process.exit(1);
}
for (const name of stale) {
  const [path, text] = [join(options.out, name), files[name]];
  mkdirSync(dirname(path), { recursive: true });
  if (text === undefined) rmSync(path);
  else writeFileSync(path, text);
}
console.log(`generated/ is current: ${Object.keys(files).length} files, ${stale.length} rewritten.`);
