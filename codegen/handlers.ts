import { type Route, successOf } from '../src/config/spec.js';
import type { Files } from '../src/generator/files.js';
import { type Model, NOTICE } from './emitter.js';

/** The interface that makes the type checker demand a handler for each operation of the spec. */
export function emitHandlers({ spec }: Model): Files {
  const members = spec.routes.flatMap((route) => {
    const operation = spec.operations.get(route.operationId);
    if (!operation) return [];
    const defaulted = Object.entries(operation.input.properties).filter(
      ([, schema]) => schema.default !== undefined,
    );
    const keys = defaulted.map(([name]) => `'${name}'`).join(' | ') || 'never';
    const input = `Filled<${inputOf(route)}, ${keys}>`;
    return `  /** ${route.summary} */\n  ${route.operationId}(input: ${input}, call: Call): Promise<${outputOf(route)}>;`;
  });
  const text = `// ${NOTICE}
import type { operations } from './api.js';

type Id = keyof operations;
type Part<T> = [T] extends [undefined] ? unknown : NonNullable<T>;
type Arguments<Name extends Id> = Part<operations[Name]['parameters']['path']> & Part<operations[Name]['parameters']['query']>;
type Body<Name extends Id> = NonNullable<operations[Name]['requestBody']> extends { content: { 'application/json': infer T } } ? T : never;
/** Validation fills in each argument that has a default. */
type Filled<T, Key extends keyof T> = T & Required<Pick<T, Key>>;

export interface Handlers<Call> {
${members.join('\n')}
}
`;
  return { 'handlers.ts': text };
}

function inputOf({ operationId, requestBody }: Route): string {
  const body = requestBody?.content['application/json'] ? `Body<'${operationId}'>` : '{ body: string }';
  return requestBody && !requestBody.content['application/octet-stream']
    ? `Arguments<'${operationId}'> & ${body}`
    : `Arguments<'${operationId}'>`;
}

function outputOf(route: Route): string {
  const { status, schema } = successOf(route);
  if (!schema) return 'Record<string, never>';
  return `operations['${route.operationId}']['responses'][${status}]['content']['application/json']`;
}
