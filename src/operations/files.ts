import { buffer } from 'node:stream/consumers';
import { createUploadLink } from '../access/credentials/upload-link.js';
import { overLimit } from '../base/errors.js';
import { charsetOf } from '../base/text-encoding.js';
import { quote } from '../base/wording.js';
import { bytesOf, commitUpload, discardUpload, newFileId, receiveUpload, recordOf } from '../files/store.js';
import { needsExtracting, transcoded } from '../knowledge/parser.js';
import { findProject } from '../projects/projects.js';
import { readableFile } from '../runs/store/run-files.js';
import type { HandlersFor, Services } from './services.js';

export function fileHandlers({
  database,
  runs,
  limits,
  knowledge,
  baseUrl,
}: Services): HandlersFor<'uploadFile' | 'readFile' | 'createUpload'> {
  return {
    async uploadFile({ projectId, ...naming }, { principal, write, bytes }) {
      if (!bytes) throw new Error('An upload came without its bytes.');
      await findProject(database, projectId);
      const file = await receiveUpload(
        database,
        { projectId, userId: principal.userId },
        naming,
        bytes,
        limits.uploadBytes,
      );
      const kept = write(async (tx) => ({ data: [await commitUpload(tx, file)] }), {
        extraFingerprint: file.sha256,
      });
      // A repeated requestId is answered with the first upload, and this copy is then discarded.
      return kept.finally(() => discardUpload(database, file.number));
    },

    async readFile({ id }, { principal }) {
      const file = await readableFile(await runs.access(database, principal), id);
      const limit = needsExtracting(file.name) ? 'documentBytes' : 'variablesBytes';
      if (file.size > limits[limit]) throw overLimit(limit, limits[limit], `The size of ${quote(file.name)}`);
      const bytes = transcoded(file.name, await buffer(bytesOf(database, file)), charsetOf(file.mimeType));
      const text = await knowledge.parser.plainText(file.name, bytes);
      if (Buffer.byteLength(text) > limits.variablesBytes)
        throw overLimit('variablesBytes', limits.variablesBytes, `The text of ${quote(file.name)}`);
      return { ...recordOf(file), text };
    },

    createUpload: ({ projectId }, { principal, write }) =>
      write(async (tx) => {
        if (projectId) await findProject(tx, projectId);
        const id = newFileId();
        const { token, expiresAt } = await createUploadLink(tx, principal, {
          fileId: id,
          projectId: projectId ?? null,
        });
        return { id, url: `${baseUrl()}/upload?token=${token}`, expiresAt: expiresAt.toISOString() };
      }),
  };
}
