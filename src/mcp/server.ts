import { ProtocolError, Server } from '@modelcontextprotocol/server';
import { asSignoffError } from '../base/errors.js';
import { VERSION } from '../base/package.js';
import { type Caller, lineOf } from './line.js';
import type { Backend, Menu } from './menu.js';
import { toolError } from './results.js';

/** A server holds nothing, so each HTTP request gets a new one, for the key that it came with. */
export function createServer({ calls, logger, metrics }: Backend, menu: Menu, caller: Caller): Server {
  const { projectId, instructions } = menu;
  const { principal } = caller;
  const { keyId, traceId } = principal;
  const capabilities = { tools: { listChanged: !projectId } };
  const server = new Server({ name: 'signoff', version: VERSION }, { capabilities, instructions });
  server.setRequestHandler('tools/list', async () => ({
    tools: JSON.parse(JSON.stringify(await menu.list(principal))),
  }));
  server.setRequestHandler('tools/call', async ({ params }, context) => {
    const [tool, line] = [params.name, lineOf(caller, context)];
    const record = (code?: string): void => {
      logger.info({ tool, projectId, keyId, traceId, code }, 'tool call');
      metrics.toolCalls.inc({ tool, outcome: code ?? 'ok' });
    };
    try {
      // A later round goes on with its run, whatever has become of the tool since.
      const answer = await (line.requestState === undefined
        ? menu.call(tool, params.arguments ?? {}, line)
        : calls.resume(line, { tool, projectId }, line.requestState));
      record(answer.isError ? Object(answer.structuredContent).error?.code : undefined);
      return answer;
    } catch (thrown) {
      if (thrown instanceof ProtocolError) throw thrown;
      const error = asSignoffError(thrown, (err) => logger.error({ err, tool, traceId }, 'a tool failed'));
      record(error.code);
      return toolError(error, traceId);
    }
  });
  return server;
}
