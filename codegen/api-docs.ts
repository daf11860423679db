import { marked } from 'marked';
import { groupBy } from '../src/base/values.js';
import type { Route, Spec } from '../src/config/spec.js';
import type { Files, Model } from './emitter.js';
import { code, page, propertiesOf, propertyTable, shapeOf, table, typeName } from './markdown.js';

/** The shared results, each by an operation that returns it. */
const SCHEMAS = {
  Run: 'getProcessInstance',
  Task: 'getTask',
  WorkflowRun: 'getWorkflowRun',
  User: 'saveUser',
};

const STYLE = `body{font:16px/1.5 system-ui,sans-serif;max-width:62rem;margin:2rem auto;padding:0 1rem}
table{border-collapse:collapse;margin:1rem 0}td,th{border:1px solid #8886;padding:.25rem .6rem;text-align:left}
h3{margin-top:2.5rem}:root{color-scheme:light dark}`;

export function emitApiDocs({ spec }: Model): Files {
  const areas = [...groupBy(spec.routes, (route) => route.tags[0])];
  const blocks = areas.flatMap(([tag, routes]) => [
    `## ${tag}`,
    ...routes.flatMap((route) => section(route, spec)),
  ]);
  const schemas = Object.entries(SCHEMAS).flatMap(([name, operation]) => {
    const output = spec.operations.get(operation)?.output ?? {};
    return [
      `### ${name}`,
      propertyTable(
        'Field',
        propertiesOf(output, 2, (field) => field === 'openTasks'),
      ),
    ];
  });
  const lead = 'Send a key as `X-Api-Key` or `Authorization: Bearer`. An asterisk marks what is required.';
  const markdown = page('API reference', lead, ...blocks, '## Schemas', ...schemas);
  const head = `<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<meta name="viewport" content="width=device-width">`;
  const html = `${head}\n<title>Signoff API reference</title>\n<style>${STYLE}</style>\n${marked.parse(markdown, { async: false })}`;
  return { 'docs/api.md': markdown, 'docs/api.html': html };
}

function section(route: Route, spec: Spec): string[] {
  const permissions = route['x-permission']?.map(code).join(' or ');
  const parameters = route.parameters.map(({ name, required, description, schema, in: where }) => [
    code(name) + (required ? ' *' : ''),
    where,
    typeName(schema),
    description ?? schema.description ?? '',
  ]);
  const bodies = Object.entries(route.requestBody?.content ?? {}).map(([type, { schema }]) =>
    schema.properties
      ? propertyTable('Body field', propertiesOf(schema, 1))
      : `Body (${code(type)}): ${schema.description}`,
  );
  const responses = Object.entries(route.responses).map(([status, { description, content, headers }]) => {
    const schema = content?.['application/json']?.schema;
    const sent = Object.entries(headers ?? {}).map(
      ([name, header]) => `${code(name)}: ${header.description}`,
    );
    const shape = spec.operations.has(route.operationId) && schema ? code(shapeOf(schema)) : '';
    return [status === 'default' ? 'other' : status, [description, shape, ...sent].join(' ')];
  });
  return [
    `### ${route.summary}`,
    `${code(`${route.method.toUpperCase()} ${route.path}`)}, ${code(route.operationId)}${permissions ? `. Needs ${permissions}` : ''}.`,
    route.description.trim(),
    table(['Parameter', 'In', 'Type', 'Meaning'], parameters),
    ...bodies,
    table(['Status', 'Meaning'], responses),
  ];
}
