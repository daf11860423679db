export function textOf(form: FormData, name: string): string | undefined {
  return form.get(name)?.toString().trim() || undefined;
}

export function listOf(form: FormData, name: string): string[] {
  return (textOf(form, name) ?? '').split(/\s*[,，;]\s*/).filter(Boolean);
}

export function filesOf(form: FormData, name: string): File[] {
  return form.getAll(name).filter((entry): entry is File => entry instanceof File && entry.name !== '');
}

/** Whether a control's value differs from the one that it had in `first`, when the form was first shown. */
export function isChanged(form: FormData, first: FormData, name: string): boolean {
  const textsIn = (entries: FormData): string =>
    JSON.stringify(
      entries
        .getAll(name)
        .map((entry) => (entry instanceof File ? entry.name : entry.trim()))
        .filter(Boolean),
    );
  return textsIn(form) !== textsIn(first);
}

const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"?|[\d.eE+-]+/g;

/** An integer that is too long for a number is an id. It is kept as a string, as the server keeps it. */
function quotedIfLong(token: string): string {
  return /^-?[1-9]\d*$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
}

/**
 * Parses JSON without rounding long integers. Returns undefined for invalid JSON, or a number so large that it would be
 * sent as null.
 */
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
