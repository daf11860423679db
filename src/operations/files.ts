import { buffer } from 'node:stream/consumers';
import { overLimit, SignoffError } from '../base/errors.js';
import { utf8Text } from '../base/text.js';
import { quote } from '../base/wording.js';
import { bytesOf, createLink, discard, keep, receive, recordOf } from '../files/store.js';
import { findProject } from '../projects/projects.js';
import { readableFile } from '../runs/files.js';
import type { Area, Services } from './services.js';

export function fileHandlers({
  database,
  runs,
  limits,
  baseUrl,
}: Services): Area<'uploadFile' | 'readFile' | 'createUpload'> {
  return {
    async uploadFile({ projectId, ...naming }, { principal, write, bytes }) {
      if (!bytes) throw new Error('An upload came without its bytes.');
      await findProject(database, projectId);
      const file = await receive(
        database,
        { projectId, userId: principal.userId },
        naming,
        bytes,
        limits.uploadBytes,
      );
      const kept = write(async (tx) => ({ data: [await keep(tx, file)] }), { alsoGiven: file.sha256 });
      // A repeated request is answered with the first one's file, and this copy is not needed.
      return kept.finally(() => discard(database, file.number));
    },

    async readFile({ id }, { principal }) {
      const file = await readableFile(await runs.access(database, principal), id);
      if (file.size > limits.variablesBytes)
        throw overLimit('variablesBytes', limits.variablesBytes, `The size of ${quote(file.name)}`);
      const text = utf8Text(await buffer(bytesOf(database, file)));
      if (text !== undefined) return { ...recordOf(file), text };
      throw new SignoffError(
        'invalid_arguments',
        `${quote(file.name)} is not UTF-8 text. Save it as that, and upload it again.`,
      );
    },

    createUpload: ({ projectId }, { principal, write }) =>
      write(async (tx) => {
        if (projectId) await findProject(tx, projectId);
        const { id, token, expiresAt } = await createLink(
          tx,
          { projectId: projectId ?? null, userId: principal.userId },
          principal.keyId,
        );
        return { id, url: `${baseUrl()}/upload?token=${token}`, expiresAt: expiresAt.toISOString() };
      }),
  };
}
