import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { SignoffError } from '../../base/errors.js';
import type { Values } from '../../base/values.js';
import { quoteLongIntegers, stringifyExactly } from '../../schema/long-integers.js';
import type { OutgoingCall } from '../connection.js';
import type { ConnectionClient } from '../connection-client.js';

/**
 * The `fetch` that the SDK uses for one session. It makes up for two things. The SDK rounds long integers, so this
 * writes the arguments itself and quotes such integers in responses. And after most failures the SDK just waits for its
 * timeout, so `lost` rejects as soon as no response can come.
 */
export class McpSessionHttp {
  readonly lost: Promise<never>;
  private lose: (cause: unknown) => void = () => {};

  constructor(
    private readonly client: ConnectionClient,
    private readonly isLegacy: boolean,
    private readonly call?: OutgoingCall,
  ) {
    this.lost = new Promise((_, reject) => {
      this.lose = reject;
    });
    this.lost.catch(() => {});
  }

  readonly fetch = async (url: string | URL, init: RequestInit = {}): Promise<Response> => {
    const headers = new Headers(init.headers);
    const call = isToolCall(init.body) ? this.call : undefined;
    if (call) headers.set('Idempotency-Key', call.idempotencyKey);
    const request = {
      ...init,
      headers,
      body: call ? withArguments(String(init.body), call.input) : init.body,
    };
    const isNeeded = this.isLegacy || init.method === 'POST' || headers.has('Last-Event-ID');
    if (!isNeeded) return this.client.fetch(url, request);
    try {
      const response = await this.client.fetch(url, request, call?.delivery);
      if (!response.ok) throw await this.client.statusError(response);
      if (response.status === 202 || !response.body) return response;
      const isStream = /event-stream/i.test(response.headers.get('Content-Type') ?? '');
      const body = isStream ? this.events(response.body) : this.exact(await this.client.text(response));
      return new Response(body, response);
    } catch (error) {
      this.lose(error);
      throw error;
    }
  };

  /**
   * Quotes long integers only in a tool's result. In a list of tools they are the bounds of schemas, and must stay
   * numbers.
   */
  private exact(json: string): string {
    return this.call ? quoteLongIntegers(json) : json;
  }

  private events(body: ReadableStream): ReadableStream<Uint8Array> {
    /** Whether the stream may end without an error: the response has arrived, or the SDK can resume the stream. */
    let mayEnd = false;
    let pending = '';
    const parser = createParser({
      onRetry: (milliseconds) => {
        pending += `retry: ${milliseconds}\n`;
      },
      onEvent: (event) => {
        mayEnd ||= !this.isLegacy && (!!event.id || isAnswer(event.data));
        pending += this.framed(event);
      },
    });
    const { readable, writable } = new TransformStream<string, string>({
      transform: (chunk, controller) => {
        parser.feed(chunk);
        controller.enqueue(pending);
        pending = '';
      },
    });
    const ended = (cause: unknown): void => {
      // Deferred, so that a response that arrived just before the end is delivered first.
      if (!mayEnd || cause instanceof SignoffError) setImmediate(this.lose, cause ?? this.brokenOff());
    };
    body
      .pipeThrough(new TextDecoderStream('utf-8', { fatal: true }))
      .pipeTo(writable)
      .then(ended, ended);
    return readable.pipeThrough(new TextEncoderStream());
  }

  private framed({ id, event = 'message', data }: EventSourceMessage): string {
    const lines = (event === 'message' ? this.exact(data) : data).replaceAll('\n', '\ndata: ');
    return `${id ? `id: ${id}\n` : ''}event: ${event}\ndata: ${lines}\n\n`;
  }

  private brokenOff(): SignoffError {
    return this.client.failure('broke off before it answered, and may or may not have acted');
  }
}

function isToolCall(body: RequestInit['body']): boolean {
  return typeof body === 'string' && JSON.parse(body).method === 'tools/call';
}

function withArguments(body: string, input: Values): string {
  const message = JSON.parse(body);
  return stringifyExactly({ ...message, params: { ...message.params, arguments: input } });
}

function isAnswer(data: string): boolean {
  try {
    return !('method' in JSON.parse(data));
  } catch {
    return false;
  }
}
