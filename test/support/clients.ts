import * as current from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { cleanUp } from './cleanups.js';

const info = { name: 'test', version: '1' };

const WAYS = {
  'Streamable HTTP': (url, options) => [
    new Client(info),
    new StreamableHTTPClientTransport(new URL(`${url}/mcp`), options),
  ],
  'legacy SSE': (url, options) => [
    new Client(info),
    new SSEClientTransport(new URL(`${url}/mcp/sse`), options),
  ],
  '2026-07-28': (url, options) => [
    new current.Client(info, { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
    new current.StreamableHTTPClientTransport(new URL(`${url}/mcp`), options),
  ],
};

export const TRANSPORTS = Object.keys(WAYS);

/** A real MCP client. It has listed the tools, so it validates every result against the tool's outputSchema. */
export async function connect(way, { url, headers }) {
  const [client, transport] = WAYS[way](url, { requestInit: { headers } });
  await client.connect(transport);
  cleanUp(() => client.close());
  await client.listTools();
  const call = async (name, args) => {
    const result = await client.callTool({ name, arguments: args });
    return result.isError ? JSON.parse(result.content[0].text) : result.structuredContent;
  };
  return { client, call };
}
