import { openAsBlob, statSync } from 'node:fs';
import { basename, isAbsolute } from 'node:path';
import { SignoffError } from '../base/errors.js';
import { isValues, type Values } from '../base/values.js';
import { quote } from '../base/wording.js';
import type { Fields } from '../schema/fields.js';
import { filesIn, mapFiles } from '../schema/files.js';
import type { Upstream } from './upstream.js';

/** A path is given as it is, or in the place of an id, which is where the tool's schema has room for it. */
function pathOf(given: unknown): string | undefined {
  const text = isValues(given) && Object.keys(given).length === 1 ? given.id : given;
  return typeof text === 'string' && isAbsolute(text) ? text : undefined;
}

export function holdsPath(value: unknown): boolean {
  return typeof value === 'object' && value ? Object.values(value).some(holdsPath) : !!pathOf(value);
}

/** Uploads each file argument that is an absolute path, and puts the file's id in its place. */
export async function uploadPaths(
  upstream: Upstream,
  fields: Fields,
  args: Values,
  projectId?: string,
): Promise<Values> {
  const ids = new Map<string, string>();
  for (const { given, path: field } of filesIn(fields, args)) {
    const path = pathOf(given);
    if (!path) continue;
    const refusal = (cause: string): SignoffError =>
      new SignoffError('invalid_arguments', `${field} names ${quote(path)}. ${cause}`);
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw refusal('There is no such file.');
    const post = async (route: string, body: BodyInit): Promise<Values> => {
      const response = await upstream.fetch(route, { method: 'POST', body });
      const answer = await response.json();
      if (!response.ok) throw refusal(answer.detail);
      return answer;
    };
    const link = await post('/api/uploads', JSON.stringify({ projectId }));
    const query = new URL(String(link.url)).searchParams;
    query.set('fileName', basename(path));
    await post(`/upload?${query}`, await openAsBlob(path));
    ids.set(field, String(link.id));
  }
  return mapFiles(fields, args, (given, field) => (ids.has(field) ? { id: ids.get(field) } : given));
}
