import { Readable } from 'node:stream';
import type { RouterMiddleware } from '@koa/router';
import type { Authenticator } from '../access/authenticator.js';
import { findLink, linkIsSpent, spendLink } from '../access/credentials/upload-link.js';
import { assertProject, type Principal } from '../access/principal.js';
import { SignoffError } from '../base/errors.js';
import type { Limits } from '../base/limits.js';
import { readInput } from '../catalog/catalog.js';
import type { Spec } from '../config/spec.js';
import type { Database } from '../db/database.js';
import { bytesOf, commitUpload, discardUpload, type FileRow, receiveUpload } from '../files/store.js';
import type { Runs } from '../runs/runs.js';
import { readableFile } from '../runs/store/run-files.js';
import type { ObjectSchema } from '../schema/json-schema.js';
import { assertStorable } from '../schema/validate.js';
import { servePage } from './console-pages.js';
import type { RequestState } from './context.js';
import { streamBytes } from './request-body.js';

type Names = 'downloadFile' | 'downloadProjectFile' | 'getUploadPage' | 'postUpload';

/** The routes that carry a file's bytes out, or take them in by a link. */
export function fileEndpoints(
  database: Database,
  authenticator: Authenticator,
  runs: Runs,
  spec: Spec,
  limits: Limits,
): Record<Names, RouterMiddleware<RequestState>> {
  const { fileName = {}, mimeType = {} } = spec.operations.get('uploadFile')?.input.properties ?? {};
  const naming: ObjectSchema = { type: 'object', properties: { fileName, mimeType }, required: ['fileName'] };

  /** Whoever holds a link is not told what has become of the key or the user behind it. */
  const holderOfLink = (token: string): Promise<Principal> =>
    authenticator.authenticate({ type: 'uploadLink', token }).catch((error: unknown) => {
      const hasLapsed = error instanceof SignoffError && ['unauthorized', 'forbidden'].includes(error.code);
      throw hasLapsed ? linkIsSpent() : error;
    });

  /** The reader decides how long a download takes, so their key is checked again as it goes. */
  async function* whileAllowed(file: FileRow, principal: Principal): AsyncGenerator<Uint8Array> {
    let sent = 0;
    for await (const chunk of bytesOf(database, file)) {
      if (sent > 0) await authenticator.recheck(principal);
      sent += chunk.length;
      yield chunk;
    }
  }

  const download: RouterMiddleware<RequestState> = async (ctx) => {
    assertStorable(ctx.params, limits.nesting);
    const { principal } = ctx.state;
    const projectId = ctx.params.projectId?.toLowerCase();
    const file = await readableFile(
      await runs.access(database, principal),
      ctx.params.id ?? '',
      projectId,
    ).catch((error: unknown) => {
      if (projectId) assertProject(principal, projectId);
      throw error;
    });
    ctx.attachment(file.name);
    ctx.body = Readable.from(whileAllowed(file, principal), { objectMode: false });
    ctx.set({
      'Content-Type': file.mimeType,
      'Content-Length': String(file.size),
      'Content-Security-Policy': 'sandbox',
    });
  };

  return {
    downloadFile: download,
    downloadProjectFile: download,

    async getUploadPage(ctx) {
      const token = String(ctx.query.token);
      const works = await holderOfLink(token).catch((error: unknown) => {
        if (!(error instanceof SignoffError && error.code === 'not_found')) throw error;
        ctx.status = 404;
      });
      await servePage(ctx, works ? 'upload' : 'spent');
    },

    async postUpload(ctx) {
      const token = String(ctx.query.token);
      await holderOfLink(token);
      ctx.state.afterBody = async () => void (await holderOfLink(token));
      const link = await findLink(database, token);
      const given = readInput(naming, ctx.query, limits.nesting);
      const named = { fileName: String(given.fileName), mimeType: given.mimeType?.toString() };
      const file = await receiveUpload(database, link, named, streamBytes(ctx, limits), limits.uploadBytes);
      const kept = database.transaction(async (tx) => {
        await spendLink(tx, token);
        return commitUpload(tx, { ...file, id: link.fileId });
      });
      ctx.body = { data: [await kept.finally(() => discardUpload(database, file.number))] };
      ctx.status = 201;
    },
  };
}
