import { createUpload, dataOf, postUpload, type File as StoredFile } from '../api.js';
import { ApiError } from '../api-error.js';
import { filesOf } from './form-data.js';

const sent = new WeakMap<File, StoredFile>();

/** Sends a file through an upload link. */
export async function sendFile(link: string, file: File): Promise<StoredFile> {
  const token = new URL(link).searchParams.get('token') ?? '';
  const query = { token, fileName: file.name, mimeType: file.type || undefined };
  const [stored] = (await dataOf(postUpload({ query, body: file }))).data;
  if (!stored) throw new Error('The server did not keep the file.');
  return stored;
}

/** Uploads a file only once, however often its form is submitted. */
export async function upload(file: File): Promise<StoredFile> {
  const stored = sent.get(file) ?? (await sendFile((await dataOf(createUpload())).url, file));
  sent.set(file, stored);
  return stored;
}

export function fileOf(form: FormData, name: string): File {
  const [file] = filesOf(form, name);
  if (!file) throw new ApiError(400, { detail: 'Choose a file.' });
  return file;
}
