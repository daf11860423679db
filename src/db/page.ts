import { SignoffError } from '../base/errors.js';

export interface Paging {
  limit: number;
  cursor?: string;
}

export interface Page<Item> {
  data: Item[];
  nextCursor?: string;
}

/** Decodes a cursor into the key of the previous page's last item. Null on the first page. */
export function cursorKey({ cursor }: Paging, type: 'number' | 'text'): string | null {
  if (!cursor) return null;
  const [, key] =
    Buffer.from(cursor, 'base64url')
      .toString()
      .match(type === 'number' ? /^#(\d{1,15})$/ : /^>([^\0]+)$/) ?? [];
  if (key !== undefined) return key;
  throw new SignoffError(
    'invalid_arguments',
    'cursor is not a nextCursor of this list. Leave it out to start again.',
  );
}

/** Makes a page of rows that were fetched with `limit + 1`. */
export function pageOf<Row, Item>(
  rows: Row[],
  { limit }: Paging,
  keyOf: (row: Row) => number | string,
  view: (row: Row) => Item,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  const data = rows.slice(0, limit).map(view);
  if (last === undefined) return { data };
  const key = keyOf(last);
  return {
    data,
    nextCursor: Buffer.from(typeof key === 'number' ? `#${key}` : `>${key}`).toString('base64url'),
  };
}
