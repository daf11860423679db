import { defineConfig } from 'vite';
import manifest from '../package.json' with { type: 'json' };

/**
 * The packages that every server start loads. Loading their thousand files one by one would take most of the start, so
 * they are bundled into the command. The others are loaded on first use, and some read files beside their code.
 */
const AT_START = [
  '@apidevtools/json-schema-ref-parser',
  '@exodus/bytes',
  '@koa/router',
  '@koa/send',
  '@modelcontextprotocol/node',
  '@modelcontextprotocol/server',
  'ajv',
  'ajv-formats',
  'bpmn-moddle',
  'decimal.js',
  'koa',
  'koa-ratelimit',
  'lezer-feel',
  'mime-types',
  'pg',
  'pg-boss',
  'pino',
  'prom-client',
  'raw-body',
  'temporal-polyfill',
  'yaml',
];

export default defineConfig({
  logLevel: 'warn',
  ssr: {
    noExternal: true,
    external: Object.keys(manifest.dependencies).filter((name) => !AT_START.includes(name)),
  },
  build: {
    ssr: 'src/cli/main.ts',
    target: 'node20',
    outDir: 'dist/bin',
    emptyOutDir: true,
    license: { fileName: 'licences.md' },
    rolldownOptions: {
      checks: { eval: false },
      output: {
        minify: { mangle: false, compress: false },
        entryFileNames: 'signoff.js',
        chunkFileNames: '[name].js',
        comments: false,
      },
    },
  },
});
