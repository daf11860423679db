import { pipeline, type Readable, type Transform } from 'node:stream';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';
import { Dispatcher, getGlobalDispatcher, request } from 'undici';
import { overLimit } from '../base/errors.js';
import { VERSION } from '../base/package.js';
import { own } from '../base/values.js';

const DEFAULT_HEADERS = { accept: '*/*', 'accept-encoding': 'gzip', 'user-agent': `signoff/${VERSION}` };
const BODILESS = [204, 205, 304];

/** An answer may name an encoding and have no bytes. HTTP itself tells of one that is cut off. */
const unzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
const DECODERS: Record<string, () => Transform> = {
  gzip: unzip,
  'x-gzip': unzip,
  deflate: unzip,
  br: () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH }),
};

/**
 * One request with a body of text or none, which follows no redirect. It uses the client beneath `fetch`, whose
 * own copying of each request would slow a workflow of calls by about a sixth. Reading more than `limit` bytes of the
 * unpacked answer fails, and names the `connection`.
 */
export async function send(
  url: URL,
  init: RequestInit & { headers: Headers },
  connection: string,
  limit: number,
  onSending?: () => void,
): Promise<Response> {
  const answer = await request(url, {
    method: init.method ?? 'GET',
    headers: { ...DEFAULT_HEADERS, ...Object.fromEntries(init.headers) },
    body: init.body?.toString(),
    signal: init.signal,
    dispatcher: onSending && new Announcing(onSending),
  });
  const status = answer.statusCode;
  const headers = new Headers();
  for (const [name, value] of Object.entries(answer.headers)) headers.set(name, String(value));
  if (BODILESS.includes(status)) {
    await answer.body.dump();
    return new Response(null, { status, headers });
  }
  const decoder = own(DECODERS, headers.get('Content-Encoding')?.toLowerCase() ?? '');
  const body = decoder ? pipeline(answer.body, decoder(), () => {}) : answer.body;
  return new Response(capped(body, connection, limit), { status, headers });
}

/** Tells when a request has a connected socket, just before it is written to it. */
class Announcing extends Dispatcher {
  constructor(private readonly onSending: () => void) {
    super();
  }

  override dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    // The shared dispatcher may be that of Node's own, older undici, which has only this hook.
    const connect = handler.onConnect?.bind(handler);
    if (!connect) this.onSending();
    else
      handler.onConnect = (abort) => {
        this.onSending();
        connect(abort);
      };
    return getGlobalDispatcher().dispatch(options, handler);
  }
}

function capped(source: Readable, connection: string, limit: number): ReadableStream<Uint8Array> {
  const chunks: AsyncIterator<Uint8Array> = source[Symbol.asyncIterator]();
  let bytes = 0;
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) return controller.close();
      bytes += value.length;
      if (bytes <= limit) return controller.enqueue(value);
      source.destroy();
      throw overLimit('responseBytes', limit, `The size of the answer of ${connection}`);
    },
    cancel() {
      source.destroy();
    },
  });
}
