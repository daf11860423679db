import type { ConnectionKind } from '../connection.js';
import type { ConnectionClient } from '../connection-client.js';
import type { McpClient } from '../mcp-client/client.js';

/** Shorter than a call may take, because one of our own clients is waiting for its list of tools meanwhile. */
const DISCOVERY_SECONDS = 10;

/** An MCP server, whose tools are its operations. */
export const mcp: ConnectionKind = {
  requiredKeys: [],
  defaultTimeoutSeconds: 30,
  discover: async (client) =>
    (await mcpClientOf(client)).discover(Math.min(client.connection.timeoutSeconds, DISCOVERY_SECONDS)),
  call: async (client, call) => (await mcpClientOf(client)).call(call),
};

const mcpClients = new WeakMap<ConnectionClient, Promise<McpClient>>();

/** The SDK is loaded on first use, so that it does not slow the start. */
function mcpClientOf(client: ConnectionClient): Promise<McpClient> {
  const mcpClient =
    mcpClients.get(client) ??
    import('../mcp-client/client.js').then((loaded) => new loaded.McpClient(client));
  mcpClients.set(client, mcpClient);
  return mcpClient;
}
