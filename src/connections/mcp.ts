import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import {
  CallToolResultSchema,
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import { SignoffError } from '../base/errors.js';
import { VERSION } from '../base/package.js';
import type { Values } from '../base/values.js';
import { foreignOperation } from '../config/openapi.js';
import type { Operation } from '../config/spec.js';
import { plainSchema } from '../schema/foreign.js';
import type { Wire } from './wire.js';

const MOST_PAGES = 1000;
/** What a server of the 2024 transport answers to a POST on the URL of its stream. */
const NOT_STREAMABLE = [400, 404, 405];

/** The one file that uses the SDK's older line. Each call has a session of its own, so none is ever stale. */
export class McpServer {
  private isLegacy = false;

  constructor(private readonly wire: Wire) {}

  discover(seconds: number): Promise<Operation[]> {
    return this.inSession(seconds, undefined, async (client, options) => {
      const tools: Tool[] = [];
      let cursor: string | undefined;
      for (let page = 0; page < MOST_PAGES; page++) {
        const listed = await client.request(
          { method: 'tools/list', params: { cursor } },
          ListToolsResultSchema,
          options,
        );
        tools.push(...listed.tools);
        if (!listed.nextCursor) return tools.map((tool) => this.operationOf(tool));
        cursor = listed.nextCursor;
      }
      throw this.wire.failure(`lists more than ${MOST_PAGES} pages of tools`);
    });
  }

  /** Gives the structured result, or else the JSON that its text holds, or else `{ text }`. */
  call(name: string, input: Values, key: string): Promise<unknown> {
    const { wire } = this;
    return this.inSession(wire.connection.timeoutSeconds, key, async (client, options) => {
      const result = await client.request(
        { method: 'tools/call', params: { name, arguments: input } },
        CallToolResultSchema,
        options,
      );
      const text = result.content
        .map((part) => (part.type === 'text' ? part.text : `[${part.type}]`))
        .join('\n');
      if (result.isError) throw wire.failure(`reports an error: ${wire.excerpt(text)}`);
      if (result.structuredContent) return wire.parse(JSON.stringify(result.structuredContent));
      return wire.parse(holdsJson(text) ? text : JSON.stringify({ text }));
    });
  }

  private operationOf({ name, title, description, inputSchema, annotations }: Tool): Operation {
    const {
      properties = {},
      required = [],
      additionalProperties = false,
    } = plainSchema(inputSchema, inputSchema);
    const readOnly = annotations?.readOnlyHint ?? false;
    return {
      ...foreignOperation(this.wire.connection.name, name, title ?? annotations?.title, description),
      input: {
        type: 'object',
        properties,
        required,
        additionalProperties: additionalProperties || Object.keys(properties).length === 0,
      },
      readOnly,
      destructive: !readOnly && (annotations?.destructiveHint ?? true),
    };
  }

  private inSession<T>(
    seconds: number,
    key: string | undefined,
    work: (client: Client, options: { timeout: number }) => Promise<T>,
  ): Promise<T> {
    const { wire } = this;
    return wire.call(async (signal) => {
      // The SDK wraps or swallows what its fetch throws, so the first cause is kept here.
      let fault: unknown;
      const fetch = async (url: string | URL, init: RequestInit = {}): Promise<Response> => {
        const headers = new Headers(init.headers);
        if (key && String(init.body).includes('"tools/call"')) headers.set('Idempotency-Key', key);
        try {
          const response = await wire.fetch(url, { ...init, headers });
          const isOptional = !this.isLegacy && init.method !== 'POST';
          if (response.ok || isOptional) return response;
          throw await wire.refusal(response);
        } catch (error) {
          fault = error;
          throw error;
        }
      };
      const options = { timeout: seconds * 1000 };
      const { client, close } = await this.connect(fetch, signal).catch((error: unknown) =>
        Promise.reject(fault ?? error),
      );
      try {
        fault = undefined;
        return await work(client, options);
      } catch (error) {
        const isAnswer =
          error instanceof McpError &&
          ![ErrorCode.ConnectionClosed, ErrorCode.RequestTimeout].includes(error.code);
        throw isAnswer ? wire.failure(`refused: ${wire.excerpt(error.message)}`) : (fault ?? error);
      } finally {
        close();
      }
    }, seconds);
  }

  private async connect(
    fetch: (url: string | URL, init?: RequestInit) => Promise<Response>,
    signal: AbortSignal,
  ): Promise<{ client: Client; close(): void }> {
    const client = new Client({ name: 'signoff', version: VERSION });
    const transport = this.isLegacy
      ? new SSEClientTransport(this.wire.url, { fetch })
      : new StreamableHTTPClientTransport(this.wire.url, { fetch });
    const hangUp = (): Promise<void> => client.close().catch(() => {});
    signal.addEventListener('abort', hangUp);
    try {
      await client.connect(transport);
    } catch (error) {
      await hangUp();
      const status = error instanceof SignoffError && Number(error.details.upstreamStatus);
      const mayBeLegacy = !this.isLegacy && status && NOT_STREAMABLE.includes(status);
      this.isLegacy = !!mayBeLegacy;
      if (mayBeLegacy) return this.connect(fetch, signal);
      throw error;
    }
    const end = async (): Promise<unknown> =>
      transport instanceof StreamableHTTPClientTransport && transport.terminateSession();
    return { client, close: () => void end().then(hangUp, hangUp) };
  }
}

function holdsJson(text: string): boolean {
  try {
    return typeof (JSON.parse(text) ?? 0) === 'object';
  } catch {
    return false;
  }
}
