import { openAsBlob } from 'node:fs';
import { basename, isAbsolute } from 'node:path';
import { SignoffError } from '../base/errors.js';
import { isValues, type Values } from '../base/values.js';
import { quote } from '../base/wording.js';
import type { Fields } from '../schema/fields.js';
import { filesIn, mapFiles } from '../schema/file-fields.js';
import type { FileAccess } from './allowed-files.js';
import type { Upstream } from './upstream.js';

/** A model may give the path itself, or `{ id: path }`, which is what the tool's schema allows. */
function pathOf(given: unknown): string | undefined {
  const text = isValues(given) && Object.keys(given).length === 1 ? given.id : given;
  return typeof text === 'string' && isAbsolute(text) ? text : undefined;
}

export function containsPath(value: unknown): boolean {
  return typeof value === 'object' && value ? Object.values(value).some(containsPath) : !!pathOf(value);
}

/**
 * Uploads each file argument that is an absolute path, and replaces it with the file's id. If any path is denied,
 * nothing is uploaded.
 */
export async function uploadPaths(
  upstream: Upstream,
  fields: Fields,
  args: Values,
  checkAccess: (path: string) => Promise<FileAccess>,
  projectId?: string,
): Promise<Values> {
  const uploads: Upload[] = [];
  for (const { given, path: field } of filesIn(fields, args)) {
    const named = pathOf(given);
    if (!named) continue;
    const access = await checkAccess(named);
    if ('denial' in access) throw invalidPath({ field, named }, access.denial);
    uploads.push({ field, named, path: access.path });
  }
  const ids = new Map<string, string>();
  for (const file of uploads) ids.set(file.field, await upload(upstream, file, projectId));
  return mapFiles(fields, args, (given, field) => (ids.has(field) ? { id: ids.get(field) } : given));
}

interface Upload {
  field: string;
  /** The path as it was given. `path` has its links resolved. */
  named: string;
  path: string;
}

function invalidPath({ field, named }: Omit<Upload, 'path'>, cause: string): SignoffError {
  return new SignoffError('invalid_arguments', `${field} names ${quote(named)}. ${cause}`);
}

/** Returns the file's id. */
async function upload(upstream: Upstream, file: Upload, projectId: string | undefined): Promise<string> {
  const post = async (route: string, body: BodyInit): Promise<Values> => {
    const response = await upstream.fetch(route, { method: 'POST', body });
    const answer = await response.json();
    if (!response.ok) throw invalidPath(file, answer.detail);
    return answer;
  };
  const content = await openAsBlob(file.path);
  const link = await post('/api/uploads', JSON.stringify({ projectId }));
  const query = new URL(String(link.url)).searchParams;
  query.set('fileName', basename(file.named));
  await post(`/upload?${query}`, content);
  return String(link.id);
}
