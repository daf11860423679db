import type { Values } from './api.js';

/** An error response from the API. A `status` of 0 means that there was no response. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly problem: Values,
  ) {
    const unreachable = 'The server cannot be reached. Check your connection, and try again.';
    super(String(problem.detail ?? (status ? `The server answered ${status}. Try again.` : unreachable)));
  }
}

/** A validation error that the console raises itself, in the same shape as the server's. */
export function badField(field: string, message: string): ApiError {
  return new ApiError(400, { problems: [{ field, message }] });
}
