import getRawBody from 'raw-body';
import { overLimit, SignoffError } from '../base/errors.js';
import type { Limits } from '../base/limits.js';
import type { HttpContext } from './state.js';

export async function readBytes(ctx: HttpContext, limits: Limits, limit: keyof Limits): Promise<Buffer> {
  try {
    return await getRawBody(ctx.req, { limit: limits[limit], length: ctx.request.length });
  } catch (error) {
    // The rest is thrown away, not kept, so that a client that is still sending gets to read the answer.
    ctx.req.resume();
    if (Object(error).type === 'entity.too.large')
      throw overLimit(limit, limits[limit], 'The size of the body');
    throw cutOff();
  }
}

/** Undefined for an empty body. */
export async function readJson(ctx: HttpContext, limits: Limits): Promise<unknown> {
  const bytes = await readBytes(ctx, limits, 'bodyBytes');
  try {
    return bytes.length > 0 ? JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes)) : undefined;
  } catch (error) {
    const position = String(error).match(/at position \d+/)?.[0];
    const message = `The body is not JSON in UTF-8${position ? `: there is a fault ${position}` : ''}.`;
    throw new SignoffError('invalid_arguments', message, { unparsable: true });
  }
}

/** The body as it comes. One that declares too great a length is refused before any of it is read. */
export function streamBytes(ctx: HttpContext, { uploadBytes }: Limits): AsyncIterable<Buffer> {
  if (ctx.request.length > uploadBytes) throw overLimit('uploadBytes', uploadBytes, 'The size of the file');
  return {
    async *[Symbol.asyncIterator]() {
      try {
        yield* ctx.req.iterator({ destroyOnReturn: false });
      } catch {
        throw cutOff();
      } finally {
        ctx.req.resume();
      }
    },
  };
}

function cutOff(): SignoffError {
  return new SignoffError('invalid_arguments', 'The body was cut off. Send the request again.');
}
