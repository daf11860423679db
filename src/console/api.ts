import { QueryClient } from '@tanstack/react-query';
import { client } from '../../generated/client/client.gen.js';

export * from '../../generated/client/index.js';

export type Values = Record<string, unknown>;

/** Every page is served from the root of the API, whatever prefix that has. */
export const BASE_URL: string = new URL('.', location.href).href.slice(0, -1);
export const CALLER: string[] = ['caller'];
const ACTING = 'signoff.actingAs';

/** What the API said against a request. A `status` of 0 means that it never answered. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly problem: Values,
  ) {
    const silence = 'The server cannot be reached. Check your connection, and try again.';
    super(String(problem.detail ?? (status ? `The server answered ${status}. Try again.` : silence)));
  }
}

const isPassing = (error: unknown): boolean =>
  error instanceof Refusal && [0, 502, 503].includes(error.status);

export const queries: QueryClient = new QueryClient({
  defaultOptions: {
    queries: { networkMode: 'always', retry: (failures, error) => failures < 1 && isPassing(error) },
    mutations: { networkMode: 'always', gcTime: 0 },
  },
});

/** The result of a call of the generated client. */
export async function answer<Data>(
  call: Promise<{ data: Data | undefined; error?: unknown; response?: Response }>,
): Promise<Data> {
  const { data, error, response } = await call;
  if (data !== undefined) return data;
  const wasSignedIn = queries.getQueryState(CALLER)?.status === 'success';
  if (response?.status === 401 && wasSignedIn)
    void queries.invalidateQueries({ queryKey: CALLER }, { cancelRefetch: false });
  throw new Refusal(response?.status ?? 0, Object(error));
}

/** In development mode, makes this tab act as a user. */
export function actAs(userId: string): Promise<void> {
  sessionStorage.setItem(ACTING, userId);
  return queries.invalidateQueries();
}

export function isActing(): boolean {
  return !!sessionStorage.getItem(ACTING);
}

/** `crypto.randomUUID` is missing on a page that is served without HTTPS. */
export function newRequestId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

client.setConfig({ baseUrl: BASE_URL, headers: { 'X-Signoff-Console': '1' } });
client.interceptors.request.use((request) => {
  const userId = sessionStorage.getItem(ACTING);
  if (userId) request.headers.set('X-Signoff-User', encodeURIComponent(userId));
  return request;
});
