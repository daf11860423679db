import { type CallToolResult, ProtocolError, ProtocolErrorCode, Server } from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import { mayNameUser, type Principal } from '../access/principal.js';
import { asSignoffError } from '../base/errors.js';
import { VERSION } from '../base/package.js';
import type { Values } from '../base/values.js';
import { quote, suggest } from '../base/wording.js';
import { publish } from '../catalog/publish.js';
import type { Toolbox } from '../catalog/toolbox.js';

const INSTRUCTIONS =
  'Signoff runs approval processes. Look up the policy, start a process, and tell the person who must act next. ' +
  'Complete a task only with a decision that its holder has given you. An error says what to change.';

/** A server holds nothing, so each HTTP request gets a new one, for the key that it came with. */
export function createServer(toolbox: Toolbox, principal: Principal, logger: Logger): Server {
  const capabilities = { tools: { listChanged: true } };
  const server = new Server(
    { name: 'signoff', version: VERSION },
    { capabilities, instructions: INSTRUCTIONS },
  );
  server.setRequestHandler('tools/list', () => ({
    tools: toolbox
      .list(principal)
      .map((tool) => JSON.parse(JSON.stringify(publish(tool, mayNameUser(principal))))),
  }));
  server.setRequestHandler('tools/call', ({ params }) =>
    callTool(toolbox, params.name, params.arguments ?? {}, principal, logger),
  );
  return server;
}

async function callTool(
  toolbox: Toolbox,
  name: string,
  args: Values,
  principal: Principal,
  logger: Logger,
): Promise<CallToolResult> {
  const tool = toolbox.find(name);
  if (!tool) {
    const hint = suggest(
      name,
      toolbox.list(principal).map((known) => known.name),
    );
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${quote(name)}.${hint}`);
  }
  try {
    const text = JSON.stringify(await toolbox.call(tool, args, principal));
    logger.info({ tool: name, keyId: principal.keyId }, 'tool call');
    return { content: [{ type: 'text', text }], structuredContent: JSON.parse(text) };
  } catch (thrown) {
    const { code, message, details } = asSignoffError(thrown, (err) =>
      logger.error({ err, tool: name }, 'a tool failed'),
    );
    logger.info({ tool: name, keyId: principal.keyId, code }, 'tool call');
    // No structuredContent: clients of the 1.x SDK would hold it against the outputSchema.
    return {
      isError: true,
      content: [{ type: 'text', text: JSON.stringify({ error: { code, message, ...details } }) }],
    };
  }
}
