import { useInfiniteQuery } from '@tanstack/react-query';
import type { ReactElement, ReactNode } from 'react';
import { dataOf } from '../api.js';
import { ApiError } from '../api-error.js';
import { Notice } from './notices.js';

const PAGE_SIZE = 50;

interface Query<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch(): unknown;
}

export function Loading(): ReactElement {
  return (
    <p className="empty loading" role="status">
      Loading…
    </p>
  );
}

interface LoadedProps<Data> {
  query: Query<Data>;
  /** Replaces the API's message for a 404, which is written for a model. */
  missing?: string;
  children(data: Data): ReactNode;
}

/**
 * Shows a query as loading, failed or loaded. If a refresh fails, the earlier data stays below the error, unless access
 * was lost.
 */
export function Loaded<Data>({ query, missing, children }: LoadedProps<Data>): ReactElement {
  const { data, error } = query;
  return (
    <>
      {error && (
        <Notice tone="bad">
          <span>{(error instanceof ApiError && error.status === 404 && missing) || error.message}</span>
          <button type="button" onClick={() => query.refetch()}>
            Try again
          </button>
        </Notice>
      )}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}

interface PagedProps<Item> {
  name: unknown[];
  load(paging: {
    limit: number;
    cursor?: string;
  }): Promise<{ data: { data: Item[]; nextCursor?: string } | undefined }>;
  /** What to say when there is no item. */
  empty: ReactNode;
  refreshMs?: number;
  children(items: Item[]): ReactNode;
}

/** Shows a paged list from the API, with a button that loads more. */
export function Paged<Item>({ name, load, empty, refreshMs, children }: PagedProps<Item>): ReactElement {
  const query = useInfiniteQuery({
    queryKey: name,
    queryFn: ({ pageParam }) => dataOf(load({ limit: PAGE_SIZE, cursor: pageParam || undefined })),
    initialPageParam: '',
    getNextPageParam: (page) => page.nextCursor,
    // A refresh asks for every page again, which would soon use up the rate limit.
    refetchInterval: ({ state }) => (state.data?.pages.length ?? 1) === 1 && refreshMs,
    refetchOnWindowFocus: ({ state }) => (state.data?.pages.length ?? 1) === 1,
    gcTime: 0,
  });
  return (
    <Loaded query={query}>
      {({ pages }) => {
        const items = pages.flatMap((page) => page.data);
        return (
          <>
            {items.length > 0 ? children(items) : <p className="empty">{empty}</p>}
            {query.hasNextPage && (
              <button
                type="button"
                className="more"
                onClick={() => query.fetchNextPage({ cancelRefetch: false })}
              >
                {query.isFetchingNextPage ? 'Loading…' : 'Show more'}
              </button>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
