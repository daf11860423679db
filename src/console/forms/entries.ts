export function textOf(form: FormData, name: string): string | undefined {
  return form.get(name)?.toString().trim() || undefined;
}

export function listOf(form: FormData, name: string): string[] {
  return (textOf(form, name) ?? '').split(/\s*[,，;]\s*/).filter(Boolean);
}

export function filesOf(form: FormData, name: string): File[] {
  return form.getAll(name).filter((entry): entry is File => entry instanceof File && entry.name !== '');
}

/** Whether a control holds something else than it did when its form was `first` shown. */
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
