import { groupBy } from '../src/base/values.js';
import type { Route, Spec } from '../src/config/spec.js';
import type { Files } from '../src/generator/files.js';
import {
  code,
  page,
  propertiesOf,
  propertyTable,
  shapeOf,
  table,
  typeName,
} from '../src/generator/markdown.js';
import { type Model, NOTICE } from './emitter.js';

/** The shared results, each by an operation that returns it. */
const SCHEMAS = {
  Run: 'getProcessInstance',
  Task: 'getTask',
  WorkflowRun: 'getWorkflowRun',
  User: 'saveUser',
};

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
  return { 'docs/api.md': page(NOTICE, 'API reference', lead, ...blocks, '## Schemas', ...schemas) };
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
