import { expect, test } from 'vitest';
import { formatProblem } from '../../src/base/problems.js';
import { loadConfig } from '../../src/config/load.js';
import { folderOf } from '../support/files.js';
import { spec } from '../support/server.js';

async function problemsOf(files) {
  const { problems, warnings } = await loadConfig(folderOf(files), spec, { env: {} }).catch((error) => error);
  return (problems ?? warnings).map((problem) => formatProblem({ ...problem, file: undefined })).join('\n');
}

/** The first step is on line 6, and its dash in column 7. */
const withSteps = (...steps) => `id: p
entrypoints:
  - id: e
    parameters: { n: { type: number } }
    steps:
${steps.map((step) => `      - ${step}`).join('\n')}
`;

test.each([
  [['{ id: a, set: { x: 1 }, next: ned }'], /^6:33: There is no step "ned".*Did you mean "end"/],
  [['{ id: a, call: searchKnowlege }'], /^6:18: There is no operation.*Did you mean "searchKnowledge"/],
  [['{ id: a, call: searchKnowledge }'], /searchKnowledge needs query/],
  [
    ['{ id: a, call: answerWorkflowRun, with: { projectId: p, runId: r, taskId: 1 } }'],
    /No step or hook may call it/,
  ],
  [['{ id: a, process: nope }'], /^6:18: There is no process "nope"/],
  [['{ id: a, set: { x: = count } }'], /^6:25: The name "count" is unknown/],
  [['{ id: a, set: { x: = n } }'], /Write input.n/],
  [['{ id: a, if: input.m > 1, set: { x: 1 } }'], /^6:18: input has no "m"/],
  [['{ id: a, set: { x: = b.y } }', '{ id: b, set: { y: 1 } }'], /"b" cannot have run before/],
  [
    ['{ id: a, set: { x: 1 }, next: end }', '{ id: b, set: { y: 1 } }'],
    /^7:9: The step "b" is never reached/,
  ],
  [['{ id: a, switch: [{ when: input.n > 1, next: end }] }'], /needs a default/],
  [['{ id: a, set: { x: 1 }, wait: PT1S }'], /one verb/],
  [['{ id: a, approve: { quorum: 2 } }'], /The caller is one person/],
  [['{ id: a }'], /needs one of "set"/],
  [['{ id: a, set: { x: 1 } }', '{ id: a, set: { x: 1 } }'], /^7:11: Another step has the id/],
  [['{ id: a, wait: 5 minutes }'], /not an ISO 8601 duration/],
  [['{ id: a, set: { x: = max(input.n, 1) } }'], /put quotes around the expression/],
  [['{ id: a, ask: { title: {{ input.n }} } }'], /Put quotes around the text/],
  [['{ id: a, set: { x: "= function(y) y" } }'], /function definitions/],
  [['{ id: a, set: { x: "= for i in 1..1000000 return i" } }'], /loops over ranges/],
  [
    ['{ id: a, ask: { fields: { d: { type: date, default: 2026-02-30 } } } }'],
    /must be a valid value like 2026-08-28/,
  ],
  [['{ id: a, set: { x: input.n } }'], /^6:25: "input.n" is taken as text. For its value, write "= input.n"/],
  [['{ id: a, set: { x: input.csv } }'], /^$/],
  [['{ id: a, approve: { by: { user: anyone } } }'], /^$/],
  [['{ id: a, approve: { by: { role: finance } } }'], /Nobody has the role "finance"/],
])('%j is reported at its line', async (steps, problem) => {
  expect(await problemsOf({ 'projects/p.yaml': withSteps(...steps) })).toMatch(problem);
});

test.each([
  [{ 'projects/a.yaml': { id: 'p' }, 'projects/b.yaml': { id: 'P' } }, /already defined in projects\/a.yaml/],
  [{ 'projects/a.yaml': 'id: p\nversion: 1.0' }, /^2:1: version must be three numbers/],
  [
    { 'projects/a.yaml': { id: 'p', runTools: true, entrypoints: [{ id: 'get_run' }] } },
    /already has a tool named "get_run"/,
  ],
  [{ 'projects/a.yaml': { id: 'p', entrypoints: [{ id: 'e', timeout: '5m' }] } }, /not an ISO 8601 duration/],
  [
    { 'projects/a.yaml': { id: 'p', related: { q: 'q' } }, 'projects/b.yaml': { id: 'q' } },
    /does not list this one as related/,
  ],
  [
    {
      'projects/a.yaml': { id: 'p' },
      'tools/t.yaml': { tools: [{ name: 't', entrypoint: { project: 'p', id: 'e' } }] },
    },
    /has no entrypoint "e"/,
  ],
  [{ 'tools/t.yaml': { tools: [{ name: 't' }] } }, /needs an operation or an entrypoint/],
])('a fault of a whole project is reported (%#)', async (files, problem) => {
  expect(await problemsOf(files)).toMatch(problem);
});

test.each([
  ['{ user: mai }', /^6:35: The user "mai" is not among the people. Did you mean "mia"/],
  ['{ users: [mia, zed, = input.n] }', /^6:35: The user "zed" is not among the people. Known: "mia".$/],
  ['{ users: "mia, mia", role: "{{ input.n }}" }', /^$/],
])('where people are listed, by: %s is held against them', async (by, problem) => {
  const project = withSteps(`{ id: a, approve: { by: ${by} } }`);
  const files = { 'people.yaml': { users: [{ id: 'mia' }] }, 'projects/p.yaml': project };
  expect(await problemsOf(files)).toMatch(problem);
});
