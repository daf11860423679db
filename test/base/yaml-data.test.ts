import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { packagePath } from '../../src/base/package.js';
import { parseYamlData } from '../../src/base/yaml-data.js';

/** Makes the collection that holds it long enough to be converted before the end of the text. */
const LONG = 'x'.repeat(300);

function errorOf(text) {
  try {
    return parseYamlData(text);
  } catch ({ message, offset }) {
    return { message, line: text.slice(0, offset).split('\n').length };
  }
}

test('each file of the spec gives the data that the library gives, in block and in flow style', () => {
  const names = readdirSync(packagePath('spec'), { recursive: true }).filter((name) =>
    name.endsWith('.yaml'),
  );
  expect(names.length).toBeGreaterThan(10);
  for (const name of names) {
    const text = readFileSync(packagePath('spec', name), 'utf8');
    const data = parse(text, { merge: true, maxAliasCount: -1 });
    const styles = [
      text,
      stringify(data, { indentSeq: false }),
      stringify(data, { collectionStyle: 'flow' }),
    ];
    for (const styled of styles)
      expect(JSON.stringify(parseYamlData(styled)), name).toBe(JSON.stringify(data));
  }
});

test('scalars follow the core schema of YAML 1.2, even under a 1.1 directive', () => {
  const text = '{ a: 12E4, b: 4100.10, c: "4100.10", d: yes, e: 2026-08-28, f: ~, g: 1:30, 200: ok }';
  const data = {
    a: 120000,
    b: 4100.1,
    c: '4100.10',
    d: 'yes',
    e: '2026-08-28',
    f: null,
    g: '1:30',
    200: 'ok',
  };
  expect([parseYamlData(text), parseYamlData(`%YAML 1.1\n---\n${text}`)]).toEqual([data, data]);
});

test.each(['', LONG])(
  'an alias takes the last anchor before it, and a merge yields to own keys (%#)',
  (pad) => {
    const text = `
first: &a { n: 1, pad: "${pad}" }
outer: &outer
  pad: "${pad}"
  early: *a
  inner:
    - &a { n: 2, m: 2 }
    - "${pad}"
    - *a
late: *a
merged: { n: 3, <<: [*a, { k: 4, m: 5 }], pad: "${pad}" }
again: *outer
quoted: { "<<": 1 }`;
    const outer = { pad, early: { n: 1, pad }, inner: [{ n: 2, m: 2 }, pad, { n: 2, m: 2 }] };
    expect(parseYamlData(text)).toEqual({
      first: { n: 1, pad },
      outer,
      late: { n: 2, m: 2 },
      merged: { n: 3, m: 2, k: 4, pad },
      again: outer,
      quoted: { '<<': 1 },
    });
  },
);

test.each([
  [`a:\n  b: ${LONG}\n  b: 2\nc: 1`, 'duplicated mapping key', 3],
  [`a:\n  b: ${LONG}\n  c: *later\nd: &later 1`, 'has no anchor before it', 3],
  [`a:\n  b: ${LONG}\n  c: "\\q"\nd: 1`, 'Invalid escape', 3],
  [`a: b: ${LONG}\nc: 1`, 'Nested mappings', 1],
  ['a: 1\n---\nb: 2', 'only one YAML document', 2],
  ['a:\n  <<: 1', 'Only a map can be merged', 2],
  ['a: {{ name }}', 'A key must be text', 1],
])('an error is reported at its line (%#)', (text, message, line) => {
  expect(errorOf(text)).toEqual({ message: expect.stringContaining(message), line });
});

test('__proto__ is an ordinary key', () => {
  const data = parseYamlData('__proto__: { admin: true }');
  expect([Object.keys(data), data.admin]).toEqual([['__proto__'], undefined]);
});

test('eight times as many keys and aliases take less than 24 times as long, where a quadratic parser takes 64', () => {
  const cpuTime = (count) => {
    const lines = Array.from({ length: count }, (_, n) => `k${n}: &a${n} [${n}]\nr${n}: *a${n}`);
    const before = process.cpuUsage();
    expect(parseYamlData(lines.join('\n'))[`r${count - 1}`]).toEqual([count - 1]);
    return process.cpuUsage(before).user;
  };
  cpuTime(2000);
  expect(cpuTime(16_000) / cpuTime(2000)).toBeLessThan(24);
});

test('a document of 4 MB is parsed in a heap of 64 MB, a third of what its syntax trees would take', () => {
  const { paths } = JSON.parse(readFileSync(packagePath('generated/openapi.json'), 'utf8'));
  const part = stringify({ paths }).replace('paths:', '');
  const count = Math.ceil(4_000_000 / part.length);
  const input = Array.from({ length: count }, (_, n) => `copy${n}:${part}`).join('');
  const script = `import { readFileSync } from 'node:fs';
    import { parseYamlData } from '${pathToFileURL(packagePath('dist/src/base/yaml-data.js'))}';
    process.stdout.write(String(Object.keys(parseYamlData(readFileSync(0, 'utf8'))).length));`;
  const flags = ['--max-old-space-size=64', '--input-type=module', '--eval', script];
  expect(execFileSync(process.execPath, flags, { input, encoding: 'utf8' })).toBe(String(count));
});
