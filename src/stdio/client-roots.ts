import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import type { Values } from '../base/values.js';
import { waitAtMost } from '../base/waiting.js';

const CAPABILITIES_META = 'io.modelcontextprotocol/clientCapabilities';
const LIST_ROOTS = { method: 'roots/list' };
/** Marks the relay's own requests and rounds, which the server must not see. */
const OURS = 'signoff-roots';
const ANSWER_MS = 10_000;

/** On 2026-07-28 a server cannot send a request. It answers the call with `result`, and the client calls again. */
export class RootsRequired extends Error {
  readonly result: Values = {
    resultType: 'input_required',
    inputRequests: { [OURS]: LIST_ROOTS },
    requestState: OURS,
  };
}

/** Asks the client for its roots. It is asked for each call, so a root that it has withdrawn is never used. */
export class Roots {
  private readonly waiting = new Map<unknown, (result: unknown) => void>();

  constructor(private readonly write: (message: Values) => void) {}

  /** Takes a client's response, if it is to one of these requests. */
  takeResponse({ id, method, result }: Values): boolean {
    if (method !== undefined || !String(id).startsWith(OURS)) return false;
    this.waiting.get(id)?.(result);
    return true;
  }

  /** The folders that the client offers. `initialize` is absent on 2026-07-28, where the call itself says what it can do. */
  async list(call: Values, initialize: Values | undefined): Promise<string[]> {
    const declared = Object(call._meta)[CAPABILITIES_META];
    if (!Object(declared ?? Object(initialize?.params).capabilities).roots) return [];
    if (!declared) return foldersOf(await this.request());
    if (call.requestState !== OURS) throw new RootsRequired();
    return foldersOf(Object(call.inputResponses)[OURS]);
  }

  private async request(): Promise<unknown> {
    const id = `${OURS}-${randomUUID()}`;
    let result: unknown;
    const answered = new Promise((resolve) => this.waiting.set(id, resolve)).then((given) => {
      result = given;
    });
    this.write({ jsonrpc: '2.0', id, ...LIST_ROOTS });
    await waitAtMost(ANSWER_MS, answered);
    this.waiting.delete(id);
    return result;
  }
}

/** The params of a call as the server is to see them. A round that only brought the roots is the first for it. */
export function withoutRoots(call: Values): Values {
  return call.requestState === OURS ? { ...call, requestState: undefined, inputResponses: undefined } : call;
}

function foldersOf(result: unknown): string[] {
  return [Object(result).roots].flat().flatMap((root) => {
    try {
      return [fileURLToPath(Object(root).uri)];
    } catch {
      // It is not a place on this machine.
      return [];
    }
  });
}
