import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import type { Values } from '../base/values.js';
import { waitAtMost } from '../base/waiting.js';

const CAPABILITIES_META = 'io.modelcontextprotocol/clientCapabilities';
const LIST_ROOTS = { method: 'roots/list' };
/** Marks the relay's own requests for roots, so that their responses are not passed on to the server. */
const ROOTS_MARKER = 'signoff-roots';
const ANSWER_MS = 10_000;

/**
 * Thrown on 2026-07-28, where a server cannot send requests. The call is answered with `result`, and the client repeats
 * it.
 */
export class RootsRequired extends Error {
  readonly result: Values = {
    resultType: 'input_required',
    inputRequests: { [ROOTS_MARKER]: LIST_ROOTS },
    requestState: ROOTS_MARKER,
  };
}

/** Asks the client for its roots. It is asked for each call, so a root that it has withdrawn is never used. */
export class ClientRoots {
  private readonly waiting = new Map<unknown, (result: unknown) => void>();

  constructor(private readonly write: (message: Values) => void) {}

  /** Returns true if the message is the response to a request for roots, and consumes it. */
  takeResponse({ id, method, result }: Values): boolean {
    if (method !== undefined || !String(id).startsWith(ROOTS_MARKER)) return false;
    this.waiting.get(id)?.(result);
    return true;
  }

  /** The folders that the client offers. `initialize` is absent on 2026-07-28, where the call itself says what it can do. */
  async list(call: Values, initialize: Values | undefined): Promise<string[]> {
    const declared = Object(call._meta)[CAPABILITIES_META];
    if (!Object(declared ?? Object(initialize?.params).capabilities).roots) return [];
    if (!declared) return foldersOf(await this.request());
    if (call.requestState !== ROOTS_MARKER) throw new RootsRequired();
    return foldersOf(Object(call.inputResponses)[ROOTS_MARKER]);
  }

  private async request(): Promise<unknown> {
    const id = `${ROOTS_MARKER}-${randomUUID()}`;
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

/** Removes the exchange about roots from a repeated call, so that the server sees it as a new one. */
export function withoutRoots(call: Values): Values {
  return call.requestState === ROOTS_MARKER
    ? { ...call, requestState: undefined, inputResponses: undefined }
    : call;
}

function foldersOf(result: unknown): string[] {
  return [Object(result).roots].flat().flatMap((root) => {
    try {
      return [fileURLToPath(Object(root).uri)];
    } catch {
      // The root is not a local file URL.
      return [];
    }
  });
}
