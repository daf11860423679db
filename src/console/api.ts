import { QueryCache, QueryClient } from '@tanstack/react-query';
import { client } from '../../generated/client/client.gen.js';
import { type GetCallerResponse, getCaller, type Task } from '../../generated/client/index.js';
import { ApiError } from './api-error.js';

export * from '../../generated/client/index.js';

export type Values = Record<string, unknown>;
export type Refusal = NonNullable<Task['refusal']>;
export type Shown = NonNullable<Task['shown']>;

/** Every page is served from the root of the API, whatever prefix that has. */
export const BASE_URL: string = new URL('.', location.href).href.slice(0, -1);
export const CALLER_QUERY: string[] = ['caller'];
const ACTING_USER_KEY = 'signoff.actingAs';

let lastUserId: string | undefined;

const isTransient = (error: unknown): boolean =>
  error instanceof ApiError && [0, 502, 503].includes(error.status);

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    // When access is lost, data from an earlier response must not stay on the page.
    onError(error, query) {
      if (error instanceof ApiError && [403, 404].includes(error.status)) query.setState({ data: undefined });
    },
  }),
  defaultOptions: {
    queries: { networkMode: 'always', retry: (failures, error) => failures < 1 && isTransient(error) },
    mutations: { networkMode: 'always', gcTime: 0 },
  },
});

/** Awaits a call of the generated client. Returns its data, or throws an `ApiError`. */
export async function dataOf<Data>(
  call: Promise<{ data: Data | undefined; error?: unknown; response?: Response }>,
): Promise<Data> {
  const { data, error, response } = await call;
  if (data !== undefined) return data;
  const wasSignedIn = queryClient.getQueryState(CALLER_QUERY)?.status === 'success';
  // A user who has been deleted or made inactive is forbidden everything.
  const mayBeSignedOut = response?.status === 401 || (response?.status === 403 && !!actingAs());
  if (mayBeSignedOut && wasSignedIn)
    void queryClient.invalidateQueries({ queryKey: CALLER_QUERY }, { cancelRefetch: false });
  throw new ApiError(response?.status ?? 0, Object(error));
}

/** Loads the signed-in user. If that has changed, the cached data of the previous user is dropped first. */
export async function loadCaller(): Promise<GetCallerResponse> {
  const caller = await dataOf(getCaller());
  if (lastUserId !== undefined && lastUserId !== caller.userId)
    void queryClient.resetQueries({ predicate: ({ queryKey }) => queryKey[0] !== CALLER_QUERY[0] });
  lastUserId = caller.userId;
  return caller;
}

/**
 * Throws if another tab, which shares the cookie, has signed in as someone else. Sending `userId` would not be enough:
 * some operations take none, and an administrator's key would simply act as that user.
 */
export async function assertSameCaller(): Promise<void> {
  const { data: shown, error } = queryClient.getQueryState<GetCallerResponse>(CALLER_QUERY) ?? {};
  if (!shown || (error instanceof ApiError && error.status === 401)) return;
  const { userId } = await dataOf(getCaller());
  if (userId !== shown.userId)
    throw new Error(`Nothing was sent: this browser is now signed in as ${userId}. Reload the page.`);
}

/** In development mode, makes this tab act as a user. */
export function actAs(userId: string): Promise<void> {
  sessionStorage.setItem(ACTING_USER_KEY, userId);
  return queryClient.invalidateQueries();
}

export function actingAs(): string | undefined {
  return sessionStorage.getItem(ACTING_USER_KEY) || undefined;
}

/** `crypto.randomUUID` is missing on a page that is served without HTTPS. */
export function newRequestId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

client.setConfig({ baseUrl: BASE_URL, headers: { 'X-Signoff-Console': '1' } });
client.interceptors.request.use((request) => {
  const userId = actingAs();
  if (userId) request.headers.set('X-Signoff-User', encodeURIComponent(userId));
  return request;
});
