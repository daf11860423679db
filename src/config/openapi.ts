import { filterValues, isValues, own, type Values } from '../base/values.js';
import { cut } from '../base/wording.js';
import { plainSchema, resolved } from '../schema/foreign.js';
import type { ObjectSchema } from '../schema/json-schema.js';
import type { Operation } from './spec.js';

const METHODS = ['get', 'head', 'post', 'put', 'patch', 'delete'];
/** OpenAPI has a document's own say on the first three ignored. The rest would let an argument steer the request. */
const OUR_HEADERS =
  /^(accept|content-type|authorization|idempotency-key|host|content-length|cookie|connection|transfer-encoding)$/i;
const LONGEST_DESCRIPTION = 1024;

export interface Placement {
  name: string;
  in: string;
  style?: string;
  /** Whether a list or an object becomes several query parameters. */
  explode: boolean;
  asJson: boolean;
}

/** How an operation's flat input becomes a request. */
export interface Encoding {
  method: string;
  path: string;
  parameters: Placement[];
  /** With `isWhole` it is the input's `body`, and otherwise all that is no parameter. */
  body?: { mediaType: string; isWhole: boolean; isRequired: boolean };
}

export interface RestOperation extends Operation {
  readonly encoding: Encoding;
}

/** A large document has thousands of operations, so the schema of each is read only when it is first used. */
export function operationsOf(connection: string, document: Values, fixedHeaders: string[]): RestOperation[] {
  const paths = Object.entries(Object(document.paths)).filter(([path]) => path.startsWith('/'));
  return paths.flatMap(([path, given]) => {
    const item = resolved(document, given);
    return METHODS.filter((method) => isValues(item[method])).map((method): RestOperation => {
      const route = resolved(document, item[method]);
      const id = String(route.operationId ?? `${method}${path}`.replace(/\W+/g, '_').replace(/_$/, ''));
      const parameters = [item.parameters, route.parameters].flat().map((part) => resolved(document, part));
      let shape: Shape | undefined;
      const shaped = (): Shape => {
        shape ??= shapeOf(
          document,
          { method, path },
          parameters,
          resolved(document, route.requestBody),
          fixedHeaders,
        );
        return shape;
      };
      return {
        ...foreignOperation(connection, id, route.summary, route.description),
        readOnly: method === 'get' || method === 'head',
        destructive: method === 'delete',
        get input() {
          return shaped().input;
        },
        get encoding() {
          return shaped().encoding;
        },
        get streamed() {
          return shaped().streamed;
        },
      };
    });
  });
}

/** What all operations of connections share. As it stands it takes any input. */
export function foreignOperation(
  connection: string,
  id: string,
  title?: unknown,
  description?: unknown,
): Operation {
  return {
    name: `${connection}.${id}`,
    connection,
    title: String(title ?? id),
    description: cut(String(description ?? title ?? id), LONGEST_DESCRIPTION),
    input: { type: 'object', properties: {}, required: [], additionalProperties: true },
    output: { type: 'object' },
    permissions: ['connections.call'],
    readOnly: false,
    destructive: false,
    attended: false,
    streamed: false,
  };
}

type Shape = Pick<RestOperation, 'input' | 'encoding' | 'streamed'>;

function shapeOf(
  document: Values,
  route: Pick<Encoding, 'method' | 'path'>,
  declared: Values[],
  requestBody: Values,
  fixedHeaders: string[],
): Shape {
  const input: ObjectSchema = { type: 'object', properties: {}, required: [], additionalProperties: false };
  const isOffered = ({ name, in: where }: Values): boolean =>
    where === 'header'
      ? !OUR_HEADERS.test(String(name)) && !fixedHeaders.includes(String(name).toLowerCase())
      : where === 'path' || where === 'query';
  // An operation's own parameter replaces that of its path.
  const offered = new Map(
    declared.filter(isOffered).map((parameter) => [`${parameter.in} ${parameter.name}`, parameter]),
  );
  const parameters = [...offered.values()].map((parameter): Placement => {
    const [name, where, style] = [String(parameter.name), String(parameter.in), parameter.style?.toString()];
    const [content] = Object.values(Object(parameter.content));
    const schema = plainSchema(document, parameter.schema ?? Object(content).schema);
    const description = [parameter.description, schema.description].filter(Boolean).join(' ');
    input.properties[name] = description ? { ...schema, description } : schema;
    if ((parameter.required || where === 'path') && !input.required.includes(name)) input.required.push(name);
    return {
      name,
      in: where,
      style,
      explode: Boolean(parameter.explode ?? (style ?? 'form') === 'form'),
      asJson: !!content,
    };
  });

  const types =
    route.method === 'get' || route.method === 'head' ? [] : Object.keys(Object(requestBody.content));
  const [key] = [/json|^\*\/\*$/, /x-www-form-urlencoded/, /^text\/|xml/].flatMap((kind) =>
    types.filter((type) => kind.test(type)),
  );
  const isRequired = requestBody.required === true;
  if (!key) return { input, encoding: { ...route, parameters }, streamed: types.length > 0 && isRequired };

  const isText = !/json|\*|urlencoded/.test(key);
  const schema = isText
    ? { type: 'string' as const }
    : plainSchema(document, Object(Object(requestBody.content)[key]).schema);
  const properties = filterValues(schema.properties ?? {}, ({ readOnly }) => !readOnly);
  const names = Object.keys(properties);
  const isWhole = names.length === 0 || names.some((name) => own(input.properties, name));
  Object.assign(input.properties, isWhole ? { body: schema } : properties);
  if (isRequired)
    input.required.push(
      ...(isWhole ? ['body'] : (schema.required ?? []).filter((name) => names.includes(name))),
    );
  if (!isWhole && schema.additionalProperties) input.additionalProperties = true;
  const body = { mediaType: key.includes('*') ? 'application/json' : key, isWhole, isRequired };
  return { input, encoding: { ...route, parameters, body }, streamed: false };
}
