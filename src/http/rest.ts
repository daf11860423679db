import type { RouterMiddleware } from '@koa/router';
import type { Binding } from '../../generated/routes.js';
import { SignoffError } from '../base/errors.js';
import type { Limits } from '../base/limits.js';
import { refusedFile } from '../base/problems.js';
import { utf8Text } from '../base/text.js';
import { isValues, own, type Values } from '../base/values.js';
import { decodeXml } from '../bpmn/decode.js';
import type { Catalog } from '../catalog/catalog.js';
import { readBytes, readJson, streamBytes } from './body.js';
import type { HttpContext, State } from './state.js';

/** Serves an operation: its path, query and body become one flat input, and `invoke` does the rest. */
export function serveOperation(
  catalog: Catalog,
  limits: Limits,
  { operation, status, body }: Binding,
): RouterMiddleware<State> {
  return async (ctx) => {
    const { principal } = ctx.state;
    catalog.authorize(catalog.find(operation), principal);
    const input = { ...ctx.query, ...(await bodyOf(ctx, body, limits)) };
    const clash = Object.keys(ctx.params).find(
      (name) => String(own(input, name) ?? ctx.params[name]) !== ctx.params[name],
    );
    if (clash)
      throw new SignoffError('invalid_arguments', `${clash} differs from the one in the path. Leave it out.`);
    const bytes = body === 'application/octet-stream' ? streamBytes(ctx, limits) : undefined;
    ctx.body = await catalog.invoke(operation, { ...input, ...ctx.params }, principal, bytes);
    ctx.status = status;
  };
}

async function bodyOf(ctx: HttpContext, type: Binding['body'], limits: Limits): Promise<Values> {
  if (!type || type === 'application/octet-stream') return {};
  if (type === 'application/yaml') {
    const body = utf8Text(await readBytes(ctx, limits, 'yamlBytes'));
    if (body === undefined)
      throw refusedFile([{ line: 1, column: 1, message: 'The file is not UTF-8 text. Save it as UTF-8.' }]);
    return { body };
  }
  if (type === 'application/xml') return { body: decodeXml(await readBytes(ctx, limits, 'bpmnBytes')) };
  const json = (await readJson(ctx, limits)) ?? {};
  if (!isValues(json)) throw new SignoffError('invalid_arguments', 'The body must be a JSON object.');
  return json;
}
