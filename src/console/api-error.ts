import type { Values } from './api.js';

/** What the API said against a request. A `status` of 0 means that it never answered. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly problem: Values,
  ) {
    const silence = 'The server cannot be reached. Check your connection, and try again.';
    super(String(problem.detail ?? (status ? `The server answered ${status}. Try again.` : silence)));
  }
}

/** An error that the console makes itself, in the server's shape. */
export function badField(field: string, message: string): ApiError {
  return new ApiError(400, { problems: [{ field, message }] });
}
