import { createHash } from 'node:crypto';

const STYLE = `:root{color-scheme:light dark}body{font:18px/1.5 system-ui,sans-serif;max-width:32rem;margin:15vh auto;padding:0 1rem}
input{box-sizing:border-box;width:100%;padding:4rem 1rem;border:2px dashed #888;border-radius:.5rem;font:inherit}`;

const SCRIPT = `const [input, note] = [document.querySelector('input'), document.querySelector('[role=status]')];
input.onchange = async () => {
  const [file] = input.files;
  if (!file) return;
  const url = new URL(location.href);
  url.searchParams.set('fileName', file.name);
  url.searchParams.set('mimeType', file.type);
  input.disabled = true;
  note.textContent = 'Uploading…';
  try {
    const response = await fetch(url, { method: 'POST', body: file });
    if (!response.ok) throw new Error((await response.json()).detail);
    input.hidden = true;
    note.textContent = file.name + ' is uploaded. Go back to your chat, and say so.';
  } catch (error) {
    Object.assign(input, { disabled: false, value: '' });
    note.textContent = error.message;
  }
};`;

const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

const page = (body: string): string => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>Upload a file</title>
<style>${STYLE}</style>
<h1>Upload a file</h1>
${body}`;

export const UPLOAD_POLICY: string = `default-src 'none'; style-src ${hashOf(STYLE)}; script-src ${hashOf(SCRIPT)}; connect-src 'self'; frame-ancestors 'none'`;

export const UPLOAD_PAGE: string = page(`<input type="file" aria-label="The file">
<p role="status">Drop it in the box, or choose it. This link works once.</p>
<script>${SCRIPT}</script>`);

export const SPENT_PAGE: string = page('<p>This link has been used or has expired. Ask for a new one.</p>');
