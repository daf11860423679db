import { EventSourceParserStream } from 'eventsource-parser/stream';
import { messageOf, SignoffError } from '../base/errors.js';
import { isValues, type Values } from '../base/values.js';
import { retryDuringOutage } from '../base/waiting.js';
import { FILES_META } from '../catalog/tool-schemas.js';
import type { FileAccess, FilePolicy } from './allowed-files.js';
import { Roots, RootsRequired, withoutRoots } from './client-roots.js';
import { holdsPath, uploadPaths } from './file-uploads.js';
import type { Upstream } from './upstream.js';

const REVISION_META = 'io.modelcontextprotocol/protocolVersion';

type Write = (message: Values) => void;

/** Carries one stdio client's messages to an MCP endpoint and back, so both have the one catalog and validation. */
export class Relay {
  private readonly path: string;
  /** The requests of 2026-07-28, which are cancelled by hanging up. */
  private readonly hangUps = new Map<unknown, AbortController>();
  private readonly closing = new AbortController();
  private readonly roots: Roots;
  private initialize?: Values;
  /** The session's id, once it is known. Every later message waits for it. */
  private session: Promise<string | undefined> = Promise.resolve(undefined);

  constructor(
    private readonly upstream: Upstream,
    private readonly write: Write,
    private readonly files: FilePolicy,
    private readonly project?: { id: string; target: string },
  ) {
    this.roots = new Roots(write);
    this.path = project
      ? `/api/workflows/${encodeURIComponent(project.id)}/mcp?target=${encodeURIComponent(project.target)}`
      : '/mcp';
  }

  /** Never rejects: a request that cannot be delivered is answered with the cause. */
  async receive(line: string): Promise<void> {
    let parsed: unknown;
    try {
      parsed = JSON.parse(line);
    } catch {
      this.write({ jsonrpc: '2.0', id: null, error: { code: -32700, message: 'The line is not JSON.' } });
      return;
    }
    for (const message of [parsed].flat()) await this.carry(Object(message));
  }

  /** With `endSession`, nothing is in flight that ending the session would cancel. */
  async close(endSession: boolean): Promise<void> {
    const id = endSession && (await this.session);
    this.closing.abort();
    if (id)
      await this.upstream
        .fetch(this.path, { method: 'DELETE', headers: { 'Mcp-Session-Id': id } })
        .catch(() => {});
  }

  private async carry(message: Values): Promise<void> {
    if (this.roots.takeResponse(message)) return;
    const { id, method, params } = message;
    const hangUp = method === 'notifications/cancelled' && this.hangUps.get(Object(params).requestId);
    if (hangUp) return hangUp.abort();
    const controller = new AbortController();
    if (revisionOf(message) && id !== undefined) this.hangUps.set(id, controller);
    let isAnswered = id === undefined || method === undefined;
    const write: Write = (answer) => {
      const isResponse = !('method' in answer);
      // An HTTP error is not about any one request, and has no id.
      if (!isResponse || !isAnswered) this.write(isResponse ? { ...answer, id } : answer);
      isAnswered ||= isResponse;
    };
    try {
      if (method === 'initialize') await this.open(message, write);
      else if (method === undefined && id !== undefined) await this.answer(message);
      else await this.send(await this.withUploads(message), write, controller.signal);
      if (!isAnswered) throw new Error('Signoff closed the connection before it answered.');
    } catch (error) {
      if (error instanceof RootsRequired) return write({ jsonrpc: '2.0', result: error.result });
      const code = error instanceof SignoffError ? -32602 : -32603;
      if (!controller.signal.aborted) write({ jsonrpc: '2.0', error: { code, message: messageOf(error) } });
    } finally {
      if (this.hangUps.get(id) === controller) this.hangUps.delete(id);
    }
  }

  private open(initialize: Values, write: Write): Promise<unknown> {
    this.initialize = initialize;
    const opening = this.post(initialize).then(async (response) => {
      const id = response.headers.get('Mcp-Session-Id') ?? undefined;
      await deliver(response, write);
      if (id && !this.project) this.listen(id).catch(() => {});
      return id;
    });
    const before = this.session;
    this.session = opening.then(
      (id) => id ?? before,
      () => before,
    );
    return opening;
  }

  private async listen(id: string): Promise<void> {
    const response = await this.upstream.fetch(this.path, {
      headers: { 'Mcp-Session-Id': id },
      signal: this.closing.signal,
    });
    if (response.ok) await deliver(response, this.write);
  }

  /** A stdio client cannot reconnect, so a session that has ended is opened again for it. */
  private async send(message: Values, write: Write, signal?: AbortSignal): Promise<void> {
    const tried = this.session;
    const response = await this.post(message, await tried, signal);
    if (response.status !== 404 || !this.initialize) return deliver(response, write);
    await response.body?.cancel();
    if (this.session === tried) {
      await this.open(this.initialize, () => {});
      this.write({ jsonrpc: '2.0', method: 'notifications/tools/list_changed' });
    }
    return deliver(await this.post(message, await this.session, signal), write);
  }

  /** The host cannot be told that a form's answer was lost, and the server takes one only once. */
  private answer(message: Values): Promise<void> {
    const post = async (): Promise<void> => {
      const { status, body } = await this.post(message, await this.session);
      await body?.cancel();
      if (status >= 500 || status === 429) throw new Error(`Signoff answered ${status}.`);
    };
    return retryDuringOutage(post, () => !this.closing.signal.aborted);
  }

  private post(message: Values, session?: string, signal?: AbortSignal): Promise<Response> {
    const headers: Record<string, string> = {
      Accept: 'application/json, text/event-stream',
      'Content-Type': 'application/json',
    };
    const [revision, { name }] = [revisionOf(message), Object(message.params)];
    if (session) headers['Mcp-Session-Id'] = session;
    if (revision) Object.assign(headers, { 'MCP-Protocol-Version': revision, 'Mcp-Method': message.method });
    if (revision && typeof name === 'string')
      headers['Mcp-Name'] = `=?base64?${Buffer.from(name).toString('base64')}?=`;
    return this.upstream.fetch(this.path, { method: 'POST', headers, body: JSON.stringify(message), signal });
  }

  private async withUploads(message: Values): Promise<Values> {
    const call = isValues(message.params) ? message.params : {};
    const params = withoutRoots(call);
    const { name, arguments: args, requestState, _meta } = params;
    if (message.method !== 'tools/call' || requestState || !isValues(args) || !holdsPath(args))
      return message;
    let tools: Values[] = [];
    await this.send({ jsonrpc: '2.0', id: 'files', method: 'tools/list', params: { _meta } }, (answer) => {
      tools = Object(answer.result).tools ?? tools;
    });
    const fields = Object(tools.find((tool) => tool.name === name)?._meta)[FILES_META] ?? {};
    let roots: Promise<string[]> | undefined;
    const judge = (path: string): Promise<FileAccess> =>
      this.files.judge(path, () => {
        roots ??= this.roots.list(call, this.initialize);
        return roots;
      });
    return {
      ...message,
      params: {
        ...params,
        arguments: await uploadPaths(this.upstream, fields, args, judge, this.project?.id),
      },
    };
  }
}

function revisionOf(message: Values): string | undefined {
  return Object(Object(message.params)._meta)[REVISION_META];
}

async function deliver(response: Response, write: Write): Promise<void> {
  const type = response.headers.get('Content-Type') ?? '';
  if (response.body && type.startsWith('text/event-stream')) {
    const events = response.body
      .pipeThrough(new TextDecoderStream('utf-8', { fatal: true }))
      .pipeThrough(new EventSourceParserStream());
    for await (const { data } of events) write(JSON.parse(data));
  } else if (type.startsWith('application/json')) {
    write(await response.json());
  } else if (response.status !== 202) {
    throw new Error(`${response.url} answered ${response.status}, and not with MCP. Check --url.`);
  }
}
