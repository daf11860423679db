import type { IncomingMessage } from 'node:http';
import getRawBody from 'raw-body';
import { overLimit, SignoffError } from '../base/errors.js';
import type { Limits } from '../base/limits.js';
import { charsetOf, decodeText } from '../base/text-encoding.js';
import { cut } from '../base/wording.js';
import type { RawBody } from '../catalog/catalog.js';
import type { HttpContext } from './context.js';

/** What a host app's body parser has left of each body that it read first. */
const parsed = new WeakMap<IncomingMessage, { body?: unknown; rawBody?: unknown }>();

export function adoptBody(request: IncomingMessage, hostsRequest: object): void {
  parsed.set(request, hostsRequest);
}

/** Only JSON can be had back, since a parser may have changed the bytes of anything else. */
function parsedJson(ctx: HttpContext, { bodyBytes }: Limits): Buffer | undefined {
  const left = parsed.get(ctx.req);
  if (!left) return undefined;
  if (!ctx.req.readableDidRead) return Buffer.alloc(0);
  const text = typeof left.rawBody === 'string' ? left.rawBody : ctx.is('json') && JSON.stringify(left.body);
  if (typeof text !== 'string') throw readByHost();
  if (Buffer.byteLength(text) > bodyBytes) throw overLimit('bodyBytes', bodyBytes, 'The size of the body');
  return Buffer.from(text);
}

export async function readBytes(ctx: HttpContext, limits: Limits, limit: keyof Limits): Promise<Buffer> {
  if (parsed.has(ctx.req)) throw readByHost();
  const options = { limit: limits[limit], length: ctx.request.length };
  const bytes = await getRawBody(ctx.req, options).catch((error: unknown) => {
    // The rest is thrown away, not kept, so that a client that is still sending gets to read the answer.
    ctx.req.resume();
    if (Object(error).type === 'entity.too.large')
      throw overLimit(limit, limits[limit], 'The size of the body');
    throw cutOff();
  });
  await ctx.state.afterBody?.();
  return bytes;
}

/** Undefined for an empty body. */
export async function readJson(ctx: HttpContext, limits: Limits): Promise<unknown> {
  const fromHost = parsedJson(ctx, limits);
  const bytes = fromHost ?? (await readBytes(ctx, limits, 'bodyBytes'));
  // A host app's parser has decoded the body already.
  const charset = fromHost ? undefined : charsetOf(ctx.get('Content-Type'));
  try {
    return bytes.length > 0 ? JSON.parse(decodeText(bytes, charset)) : undefined;
  } catch (error) {
    const position = String(error).match(/at position \d+/)?.[0];
    const message = `The body is not JSON in ${cut(charset ?? 'UTF-8', 40).toUpperCase()}${position ? `: there is a fault ${position}` : ''}.`;
    throw new SignoffError('invalid_arguments', message, { unparsable: true });
  }
}

/** The body as it comes. One that declares too great a length is refused before any of it is read. */
export function streamBytes(ctx: HttpContext, { uploadBytes }: Limits): RawBody {
  if (parsed.has(ctx.req)) throw readByHost();
  if (ctx.request.length > uploadBytes) throw overLimit('uploadBytes', uploadBytes, 'The size of the file');
  return {
    charset: charsetOf(ctx.get('Content-Type')),
    async *[Symbol.asyncIterator]() {
      try {
        yield* ctx.req.iterator({ destroyOnReturn: false });
      } catch {
        throw cutOff();
      } finally {
        ctx.req.resume();
      }
      await ctx.state.afterBody?.();
    },
  };
}

function cutOff(): SignoffError {
  return new SignoffError('invalid_arguments', 'The body was cut off. Send the request again.');
}

function readByHost(): SignoffError {
  const cause = 'The app that Signoff is mounted in has read the body first.';
  const remedy = 'Send a file as application/octet-stream, or mount Signoff before the body parser.';
  return new SignoffError('invalid_arguments', `${cause} ${remedy}`);
}
