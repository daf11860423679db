import { ProtocolError, Server } from '@modelcontextprotocol/server';
import { asSignoffError } from '../base/errors.js';
import { VERSION } from '../base/package.js';
import { type Caller, lineOf } from './line.js';
import type { Backend, Menu } from './menu.js';
import { toolError } from './results.js';

/** A server holds nothing, so each HTTP request gets a new one, for the key that it came with. */
export function createServer({ calls, logger }: Backend, menu: Menu, caller: Caller): Server {
  const { projectId, instructions } = menu;
  const { principal } = caller;
  const capabilities = { tools: { listChanged: !projectId } };
  const server = new Server({ name: 'signoff', version: VERSION }, { capabilities, instructions });
  server.setRequestHandler('tools/list', async () => ({
    tools: JSON.parse(JSON.stringify(await menu.list(principal))),
  }));
  server.setRequestHandler('tools/call', async ({ params }, context) => {
    const [tool, line] = [params.name, lineOf(caller, context)];
    const entry = { tool, projectId, keyId: principal.keyId };
    try {
      // A later round goes on with its run, whatever has become of the tool since.
      const answer = await (line.requestState === undefined
        ? menu.call(tool, params.arguments ?? {}, line)
        : calls.resume(line, { tool, projectId }, line.requestState));
      logger.info(entry, 'tool call');
      return answer;
    } catch (thrown) {
      if (thrown instanceof ProtocolError) throw thrown;
      const error = asSignoffError(thrown, (err) => logger.error({ err, tool }, 'a tool failed'));
      logger.info({ ...entry, code: error.code }, 'tool call');
      return toolError(error);
    }
  });
  return server;
}
