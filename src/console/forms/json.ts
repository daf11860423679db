const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"?|[\d.eE+-]+/g;

/** An integer that no number holds is an id. The server keeps it as text, and so does this. */
function quotedIfLong(token: string): string {
  return /^-?[1-9]\d*$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
}

/** Undefined where the text is not JSON, or holds a number so large that it would be sent as null. */
export function parseExactly(json: string): unknown {
  try {
    return JSON.parse(json.replace(TOKENS, quotedIfLong), (_, value: unknown) => {
      if (typeof value === 'number' && !Number.isFinite(value)) throw new RangeError('Too large a number.');
      return value;
    });
  } catch {
    return undefined;
  }
}
