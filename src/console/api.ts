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
export const CALLER: string[] = ['caller'];
const ACTING = 'signoff.actingAs';

let lastUserId: string | undefined;

const isPassing = (error: unknown): boolean =>
  error instanceof ApiError && [0, 502, 503].includes(error.status);

export const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    // What the server now withholds must not stay on the page from an earlier answer.
    onError(error, query) {
      if (error instanceof ApiError && [403, 404].includes(error.status)) query.setState({ data: undefined });
    },
  }),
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
  // A user who has been deleted or made inactive is forbidden everything.
  const mayHaveLeft = response?.status === 401 || (response?.status === 403 && !!actingAs());
  if (mayHaveLeft && wasSignedIn)
    void queries.invalidateQueries({ queryKey: CALLER }, { cancelRefetch: false });
  throw new ApiError(response?.status ?? 0, Object(error));
}

/** Who is signed in. All that was loaded for someone else is forgotten before the new user is shown. */
export async function loadCaller(): Promise<GetCallerResponse> {
  const caller = await answer(getCaller());
  if (lastUserId !== undefined && lastUserId !== caller.userId)
    void queries.resetQueries({ predicate: ({ queryKey }) => queryKey[0] !== CALLER[0] });
  lastUserId = caller.userId;
  return caller;
}

/**
 * Tabs share the cookie, so another may have signed in as someone else. Sending `userId` is not enough: some
 * operations take none, and an administrator's key would act for the user that it names.
 */
export async function assertSameCaller(): Promise<void> {
  const { data: shown, error } = queries.getQueryState<GetCallerResponse>(CALLER) ?? {};
  if (!shown || (error instanceof ApiError && error.status === 401)) return;
  const { userId } = await answer(getCaller());
  if (userId !== shown.userId)
    throw new Error(`Nothing was sent: this browser is now signed in as ${userId}. Reload the page.`);
}

/** In development mode, makes this tab act as a user. */
export function actAs(userId: string): Promise<void> {
  sessionStorage.setItem(ACTING, userId);
  return queries.invalidateQueries();
}

export function actingAs(): string | undefined {
  return sessionStorage.getItem(ACTING) || undefined;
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
