import { Readable } from 'node:stream';
import type { RouterMiddleware } from '@koa/router';
import { assertProject } from '../access/principal.js';
import type { Limits } from '../base/limits.js';
import { readInput } from '../catalog/catalog.js';
import type { Spec } from '../config/spec.js';
import type { Database } from '../db/database.js';
import { bytesOf, discard, findLink, keep, linkIsSpent, receive, spendLink } from '../files/store.js';
import { readableFile } from '../runs/files.js';
import type { Runs } from '../runs/runs.js';
import type { ObjectSchema } from '../schema/json-schema.js';
import { assertStorable } from '../schema/storable.js';
import { streamBytes } from './body.js';
import { servePage } from './pages.js';
import type { State } from './state.js';

type Names = 'downloadFile' | 'downloadProjectFile' | 'getUploadPage' | 'postUpload';

/** The routes that carry a file's bytes out, or take them in by a link. */
export function fileEndpoints(
  database: Database,
  runs: Runs,
  spec: Spec,
  limits: Limits,
): Record<Names, RouterMiddleware<State>> {
  const { fileName = {}, mimeType = {} } = spec.operations.get('uploadFile')?.input.properties ?? {};
  const naming: ObjectSchema = { type: 'object', properties: { fileName, mimeType }, required: ['fileName'] };

  const download: RouterMiddleware<State> = async (ctx) => {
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
    ctx.body = Readable.from(bytesOf(database, file), { objectMode: false });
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
      const link = await findLink(database, String(ctx.query.token));
      if (!link) ctx.status = 404;
      await servePage(ctx, link ? 'upload' : 'spent');
    },

    async postUpload(ctx) {
      const token = String(ctx.query.token);
      const owner = await findLink(database, token);
      if (!owner) throw linkIsSpent();
      const given = readInput(naming, ctx.query, limits.nesting);
      const named = { fileName: String(given.fileName), mimeType: given.mimeType?.toString() };
      const file = await receive(database, owner, named, streamBytes(ctx, limits), limits.uploadBytes);
      const kept = database.transaction(async (tx) => keep(tx, { ...file, id: await spendLink(tx, token) }));
      ctx.body = { data: [await kept.finally(() => discard(database, file.number))] };
      ctx.status = 201;
    },
  };
}
