import { type JSONRPCMessage, ProtocolError, Server } from '@modelcontextprotocol/server';
import { asSignoffError } from '../base/errors.js';
import { VERSION } from '../base/package.js';
import { isValues, type Values } from '../base/values.js';
import { type CallChannel, type Caller, roundLine, sessionLine } from './calls/call-channel.js';
import type { Answer } from './calls/entrypoint-calls.js';
import { toolError } from './calls/tool-results.js';
import type { Backend, ToolList } from './tool-lists.js';

interface CallParams {
  name: string;
  arguments?: Values;
  _meta?: Values;
}

interface PlainCall {
  jsonrpc: '2.0';
  id: string | number;
  method: 'tools/call';
  params: CallParams & Values;
}

/** A server holds nothing, so each HTTP request gets a new one, for the key that it came with. */
export function createServer(backend: Backend, menu: ToolList, caller: Caller): Server {
  const { projectId, instructions } = menu;
  const capabilities = { tools: { listChanged: !projectId } };
  const server = new Server({ name: 'signoff', version: VERSION }, { capabilities, instructions });
  server.setRequestHandler('tools/list', async () => ({
    tools: JSON.parse(JSON.stringify(await menu.list(caller.principal))),
  }));
  server.setRequestHandler('tools/call', ({ params }, context) => {
    const { id, _meta } = context.mcpReq;
    const line = caller.inRounds ? roundLine(caller, context) : sessionLine(caller, id, _meta?.progressToken);
    return callTool(backend, menu, params, line);
  });
  return server;
}

/**
 * A well-formed tool call of a revision with sessions, with nothing that the SDK would act on. Making a server for
 * it, and parsing it there, would cost a fifth of the whole call. Whatever else comes is the SDK's to judge.
 */
export function isPlainCall(message: unknown): message is PlainCall {
  if (!isValues(message) || !isValues(message.params)) return false;
  const { jsonrpc, id, method, params: _, ...extra } = message;
  const { name, arguments: args = {}, _meta: meta = {}, ...more } = message.params;
  const isId = (value: unknown): boolean => typeof value === 'string' || Number.isSafeInteger(value);
  return (
    jsonrpc === '2.0' &&
    method === 'tools/call' &&
    isId(id) &&
    typeof name === 'string' &&
    isValues(args) &&
    isValues(meta) &&
    isId(meta.progressToken ?? 0) &&
    !Object.keys(meta).some((key) => key.startsWith('io.modelcontextprotocol/')) &&
    Object.keys({ ...extra, ...more }).length === 0
  );
}

export async function answerPlainCall(
  backend: Backend,
  menu: ToolList,
  caller: Caller,
  { id, params }: PlainCall,
): Promise<JSONRPCMessage> {
  const line = sessionLine(caller, id, params._meta?.progressToken ?? undefined);
  try {
    return { jsonrpc: '2.0', id, result: await callTool(backend, menu, params, line) };
  } catch (error) {
    if (!(error instanceof ProtocolError)) throw error;
    return { jsonrpc: '2.0', id, error: { code: error.code, message: error.message, data: error.data } };
  }
}

async function callTool(
  { calls, logger, metrics }: Backend,
  menu: ToolList,
  params: CallParams,
  line: CallChannel,
): Promise<Answer> {
  const [tool, { projectId }, { keyId, traceId }] = [params.name, menu, line.principal];
  const record = (code?: string): void => {
    logger.info({ tool, projectId, keyId, traceId, code }, 'tool call');
    metrics.toolCalls.inc({ tool, outcome: code ?? 'ok' });
  };
  try {
    // A later round goes on with its run, whatever has become of the tool since.
    const answer = await (line.round
      ? calls.resume(line, { tool, projectId }, line.round)
      : menu.call(tool, params.arguments ?? {}, line));
    record(answer.isError ? Object(answer.structuredContent).error?.code : undefined);
    return answer;
  } catch (thrown) {
    if (thrown instanceof ProtocolError) throw thrown;
    const error = asSignoffError(thrown, (err) => logger.error({ err, tool, traceId }, 'a tool failed'));
    record(error.code);
    return toolError(error, traceId);
  }
}
