import { filterValues, isValues, mapValues, own, type Values } from '../../base/values.js';
import { asMergePatch, followRef, isTrue, plainSchema } from '../../schema/external-schema.js';
import { type JsonSchema, type ObjectSchema, typesOf } from '../../schema/json-schema.js';
import type { Operation } from '../../schema/operation.js';
import { connectionOperation } from '../connection.js';

const METHODS = ['get', 'head', 'post', 'put', 'patch', 'delete'];
/**
 * Headers that are never offered as arguments. OpenAPI says to ignore the first three, and the others would let an
 * argument redirect or corrupt the request.
 */
const RESERVED_HEADERS =
  /^(accept|content-type|authorization|idempotency-key|host|content-length|cookie|connection|transfer-encoding)$/i;

/** How a value is written in a query or a form. */
export interface Style {
  style?: string;
  /** Whether a list or an object becomes several query parameters. */
  explode: boolean;
  asJson: boolean;
}

export interface Placement extends Style {
  name: string;
  in: string;
  /** The parameter's name in the operation's input. */
  key: string;
}

/** How an operation's flat input becomes a request. */
export interface Encoding {
  method: string;
  path: string;
  parameters: Placement[];
  /** With `isWhole` the body is the input's `body`. Otherwise it is every input that is not a parameter. */
  body?: { mediaType: string; isWhole: boolean; isRequired: boolean; styles: Record<string, Style> };
}

export interface RestOperation extends Operation {
  readonly encoding: Encoding;
}

export function isRestOperation(operation: Operation): operation is RestOperation {
  return 'encoding' in operation;
}

/** The operations of an OpenAPI document. A large one has thousands, so each schema is built on first use. */
export function operationsOf(connection: string, document: Values, fixedHeaders: string[]): RestOperation[] {
  const paths = Object.entries(Object(document.paths)).filter(([path]) => path.startsWith('/'));
  return paths.flatMap(([path, given]) => {
    const item = followRef(document, given);
    return METHODS.filter((method) => isValues(item[method])).map((method): RestOperation => {
      const route = followRef(document, item[method]);
      const id = String(route.operationId ?? `${method}${path}`.replace(/\W+/g, '_').replace(/_$/, ''));
      const parameters = [item.parameters, route.parameters].flat().map((part) => followRef(document, part));
      let shape: Shape | undefined;
      const shaped = (): Shape => {
        shape ??= shapeOf(
          document,
          { method, path },
          parameters,
          followRef(document, route.requestBody),
          fixedHeaders,
        );
        return shape;
      };
      return {
        ...connectionOperation(connection, id, route.summary, route.description),
        readOnly: method === 'get' || method === 'head',
        destructive: method !== 'get' && method !== 'head',
        idempotent: method !== 'post' && method !== 'patch',
        isKeyed: parameters.some((one) => one.in === 'header' && /^idempotency-key$/i.test(String(one.name))),
        setsState: method === 'put' || method === 'delete',
        get input() {
          return shaped().input;
        },
        get answer() {
          return answerOf(document, route);
        },
        get optionalBody() {
          return shaped().optionalBody;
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

type Shape = Pick<RestOperation, 'input' | 'optionalBody' | 'encoding' | 'streamed'>;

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
      ? !RESERVED_HEADERS.test(String(name)) && !fixedHeaders.includes(String(name).toLowerCase())
      : where === 'path' || where === 'query' || (where === 'cookie' && !fixedHeaders.includes('cookie'));
  // An operation's own parameter replaces that of its path.
  const offered = new Map(
    declared.filter(isOffered).map((parameter) => [`${parameter.in} ${parameter.name}`, parameter]),
  );
  const inPath = new Set([...offered.values()].filter((one) => one.in === 'path').map(({ name }) => name));
  const parameters = [...offered.values()].map((parameter): Placement => {
    const [name, where] = [String(parameter.name), String(parameter.in)];
    const isTaken = where !== 'path' && (inPath.has(name) || !!own(input.properties, name));
    const key = isTaken ? `${where}_${name}` : name;
    const [content] = Object.values(Object(parameter.content));
    const schema = plainSchema(document, parameter.schema ?? Object(content).schema);
    const description = [parameter.description, schema.description].filter(Boolean).join(' ');
    input.properties[key] = description ? { ...schema, description } : schema;
    if (isTrue(parameter.required) || where === 'path') input.required.push(key);
    return { name, in: where, key, ...styleOf(parameter, !!content) };
  });

  const types =
    route.method === 'get' || route.method === 'head' ? [] : Object.keys(Object(requestBody.content));
  const [key] = [/json|^\*\/\*$/, /x-www-form-urlencoded/, /^text\/|xml/].flatMap((kind) =>
    types.filter((type) => kind.test(type)),
  );
  const isRequired = isTrue(requestBody.required);
  if (!key) return { input, encoding: { ...route, parameters }, streamed: types.length > 0 && isRequired };

  const isText = !/json|\*|urlencoded/.test(key);
  const media = Object(Object(requestBody.content)[key]);
  const whole = isText ? { type: 'string' as const } : plainSchema(document, media.schema);
  const schema = /merge-patch/.test(key) ? asMergePatch(whole) : whole;
  const properties = filterValues(schema.properties ?? {}, ({ readOnly }) => !readOnly);
  const names = Object.keys(properties);
  const mayBeOther = typesOf(schema).some((type) => type !== 'object' && type !== 'null');
  const isWhole = mayBeOther || names.length === 0 || names.some((name) => own(input.properties, name));
  Object.assign(input.properties, isWhole ? { body: schema } : properties);
  const isGivable = (name: string): boolean => names.includes(name) || !!schema.additionalProperties;
  const needed = isWhole ? ['body'] : (schema.required ?? []).filter(isGivable);
  if (isRequired) input.required.push(...needed);
  // An optional body is checked only if it is sent, and then only if its schema has required properties.
  const isOptional = !isRequired && (schema.required ?? []).length > 0;
  const optionalBody = isOptional ? { properties: isWhole ? ['body'] : names, required: needed } : undefined;
  if (!isWhole && schema.additionalProperties) input.additionalProperties = true;
  const styles = mapValues<Values, Style>(Object(media.encoding), (part) =>
    styleOf(Object(part), /json/.test(String(part?.contentType))),
  );
  const body = { mediaType: key.includes('*') ? 'application/json' : key, isWhole, isRequired, styles };
  return { input, optionalBody, encoding: { ...route, parameters, body }, streamed: false };
}

function answerOf(document: Values, { responses }: Values): JsonSchema | undefined {
  const schemas = Object.entries(Object(responses))
    .filter(([status]) => status.startsWith('2'))
    .map(([, response]) =>
      Object.entries(Object(followRef(document, response).content)).find(([type]) => /json/.test(type)),
    )
    .map((media) => Object(media?.[1]).schema);
  return schemas.length > 0 && schemas.every(Boolean) ? plainSchema(document, { anyOf: schemas }) : undefined;
}

function styleOf({ style, explode }: Values, asJson: boolean): Style {
  return { style: style?.toString(), explode: isTrue(explode ?? (style ?? 'form') === 'form'), asJson };
}
