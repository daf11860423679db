import { relative, resolve } from 'node:path';
import { messageOf } from '../base/errors.js';
import type { Place } from '../base/problems.js';
import { groupBy, isValues, own, type Values } from '../base/values.js';
import { quote } from '../base/wording.js';
import { findPasteError, parseYamlData, YamlSyntaxError } from '../base/yaml-data.js';
import { type Connection, type ConnectionEntry, KINDS } from '../connections/connection.js';
import { connectionOperation, operationsOf, type RestOperation } from '../connections/openapi-operations.js';
import { isListed } from '../engine/model/conversation.js';
import { writeKeysOf } from '../engine/rules/writes/record.js';
import type { JsonSchema } from '../schema/json-schema.js';
import type { Operation } from '../schema/operation.js';
import { splitName } from '../schema/operation.js';
import { bundle } from '../schema/references.js';
import type { Folder } from './folder.js';
import { expand, type Sources } from './settings.js';
import { conform, parseYaml } from './yaml-file.js';

/** Our own operations and those of the connections. An MCP server may have a tool of any name. */
export class Operations extends Map<string, Operation> {
  constructor(
    ours: Map<string, Operation>,
    readonly connections: Map<string, Connection> = new Map(),
  ) {
    super([...ours, ...[...connections.values()].flatMap(({ operations }) => [...operations])]);
  }

  override get(name: string): Operation | undefined {
    const [connection, id] = splitName(name);
    if (id && this.connections.get(connection)?.kind === 'mcp')
      return { ...connectionOperation(connection, id), isDiscovered: true };
    return super.get(name);
  }

  /** Whether an operation, or each that `crm.*` stands for, changes nothing or is harmless. An unknown one may write. */
  isRead(name: string): boolean {
    const connection = this.connections.get(splitName(name)[0]);
    if (connection?.harmless) return true;
    if (!name.endsWith('*')) return !!this.get(name)?.readOnly;
    const matched = [...(connection?.operations.values() ?? [])].filter((one) => isListed([name], one.name));
    return matched.length > 0 && matched.every(({ readOnly }) => readOnly);
  }
}

export async function readConnections(
  folder: Folder,
  schema: JsonSchema,
  sources: Sources,
): Promise<Map<string, Connection>> {
  const fileName = folder.find('connections');
  const file = fileName === undefined ? undefined : parseYaml(folder, fileName);
  const connections = new Map<string, Connection>();
  if (!file) return connections;
  const read = conform<{ connections: Record<string, ConnectionEntry> }>(
    schema,
    Object(expand(file.value, file.place, sources)),
    file.place,
  );
  for (const [name, entry] of Object.entries(read?.connections ?? {})) {
    // As it was written, since a key whose variable is empty has been left out of `entry`.
    const written = Object(own(Object(file.value.connections), name));
    const connection = await connectionOf(name, entry, written, folder, file.place.at('connections', name));
    if (connection) connections.set(name, connection);
  }
  return connections;
}

async function connectionOf(
  name: string,
  entry: ConnectionEntry,
  written: Values,
  folder: Folder,
  place: Place,
): Promise<Connection | undefined> {
  const [kind, second] = KINDS.filter((key) => key in written);
  if (!/^[A-Za-z][\w-]{0,39}$/.test(name))
    place.error('A name is a letter, and then up to 39 letters, digits, _ or -.');
  if (!kind || second) {
    place.error('A connection has one of openapi, mcp and openai.');
    return undefined;
  }
  for (const [key, needs] of [
    ['url', 'openapi'],
    ['model', 'openai'],
  ] as const) {
    if (kind === needs && !(key in written)) place.error(`An ${kind} connection needs ${key}.`);
    if (kind !== needs && key in written) place.at(key).error(`Only an ${needs} connection takes ${key}.`);
  }
  for (const key of written.oauth2 ? ['tokenUrl', 'clientId', 'clientSecret'] : []) {
    if (!(key in Object(written.oauth2))) place.at('oauth2').error(`oauth2 needs ${key}.`);
  }
  for (const header of Object.keys(entry.headers).filter((key) => !/^[\w!#$%&'*+.^`|~-]+$/.test(key)))
    place.at('headers', header).error(`${quote(header)} is not the name of a header.`);

  const url = kind === 'openapi' ? entry.url : entry[kind];
  if (url && /^\w+:\/\/[^/]*@/.test(url))
    place.error('A URL takes no user or password. Send them under headers.');
  const headers = { ...(entry.apiKey && { Authorization: `Bearer ${entry.apiKey}` }), ...entry.headers };
  const document =
    entry.openapi === undefined ? {} : await readDocument(folder, entry.openapi, place.at('openapi'));
  const fixed = Object.keys({ ...Object(written.headers) }).map((header) => header.toLowerCase());
  const operations = new Map<string, RestOperation>();
  for (const [id, [operation, ...others]] of groupBy(
    operationsOf(name, document, fixed),
    (one) => one.name,
  )) {
    if (operation && others.length === 0) operations.set(id, operation);
    else
      place
        .at('openapi')
        .warn(
          `${others.length + 1} operations are named ${quote(id)}, so none can be called. Give each its own operationId.`,
        );
  }
  const { oauth2, model, maxConcurrent = 20, timeoutSeconds = kind === 'openai' ? 120 : 30 } = entry;
  return {
    name,
    kind,
    url,
    headers,
    oauth2,
    model,
    ...writeKeysOf(entry),
    timeoutSeconds,
    maxConcurrent,
    operations,
  };
}

async function readDocument(folder: Folder, name: string, place: Place): Promise<Values> {
  if (/^https?:/i.test(name)) {
    place.error(
      'openapi names a file. Save the document in the config folder, so that it cannot change unseen.',
    );
    return {};
  }
  const text = folder.text(name, 'documentBytes');
  const document = text === undefined ? undefined : parseDocument(folder, name, text);
  if (text === undefined || document === undefined) return {};
  try {
    if (!isValues(document) || !/^3(\.|$)/.test(String(document.openapi)))
      throw new Error('it is not OpenAPI 3.0 or 3.1. Convert a Swagger 2.0 file first');
    const refersToFiles = /\$ref["']?\s*:\s*["']?[^\s"'#{]/.test(text);
    const nameOf = (path: string): string => relative(folder.path, path);
    return refersToFiles
      ? await bundle(resolve(folder.path, name), document, {
          read: (path) => folder.text(path, 'documentBytes') ?? '',
          parse: (path, part) => (part && parseDocument(folder, nameOf(path), part)) || {},
        })
      : document;
  } catch (error) {
    place.error(`${name} cannot be read: ${messageOf(error).split('\n')[0]}.`);
    return {};
  }
}

/** A document can be many megabytes, so it is read by the quick parsers, which give a position only for a fault. */
function parseDocument(folder: Folder, name: string, text: string): unknown {
  try {
    if (text.trim() === '') throw new Error('The file is empty');
    return /\.json$/i.test(name) ? JSON.parse(text) : parseYamlData(text);
  } catch (error) {
    const isYaml = error instanceof YamlSyntaxError;
    const message = isYaml ? error.message : messageOf(error).replace(/\s+/g, ' ');
    const position = isYaml ? error.offset : message.match(/at position (\d+)/)?.[1];
    // JSON may be indented with tabs.
    const pasted = findPasteError(isYaml ? text : text.replaceAll('\t', ' '));
    const lines = text.slice(0, pasted?.offset ?? Number(position ?? 0)).split('\n');
    folder.error(name, pasted?.cause ?? `${message}.`, lines.length, (lines.at(-1)?.length ?? 0) + 1);
    return undefined;
  }
}
