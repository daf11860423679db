import { useMutation } from '@tanstack/react-query';
import type { ReactElement } from 'react';
import { sendFile } from './forms/uploads.js';
import { mount } from './mount.js';

function UploadPage(): ReactElement {
  const { mutate, data, error, isPending } = useMutation({
    mutationFn: (file: File) => sendFile(location.href, file),
  });
  const invitation = isPending ? 'Uploading…' : 'Drop it in the box, or choose it. This link works once.';
  return (
    <main className="alone card">
      <h1>Upload a file</h1>
      <p role="status">{data ? `${data.name} is uploaded. Go back to your chat, and say so.` : invitation}</p>
      {!data && (
        <input
          type="file"
          className="drop"
          aria-label="The file"
          disabled={isPending}
          onChange={({ target }) => {
            const [file] = target.files ?? [];
            if (file) mutate(file);
            target.value = '';
          }}
        />
      )}
      {error && (
        <p role="alert" className="error">
          {error.message}
        </p>
      )}
    </main>
  );
}

mount(<UploadPage />);
