/** `Retry-After`, which is seconds or a date, as an error's details. */
export function retryAfterOf(headers: Headers): { retryAfter?: number } {
  const asked = headers.get('Retry-After') ?? '';
  const seconds = /^[\d.]+$/.test(asked) ? Number(asked) : Math.ceil((Date.parse(asked) - Date.now()) / 1000);
  return seconds > 0 ? { retryAfter: seconds } : {};
}
