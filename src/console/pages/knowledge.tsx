import { useQuery } from '@tanstack/react-query';
import { type ReactElement, useEffect } from 'react';
import {
  answer,
  deleteKnowledgeDocument,
  type GetKnowledgeStatusResponse,
  getKnowledgeStatus,
  listKnowledgeDocuments,
  queries,
  saveKnowledgeDocument,
} from '../api.js';
import { ApiError } from '../api-error.js';
import { filesOf } from '../forms/entries.js';
import { Field } from '../forms/field.js';
import { fileOf } from '../forms/files.js';
import { Search } from '../parts/search.js';
import { useMe } from '../session.js';
import { Ask } from '../ui/dialog.js';
import { Loaded, Paged } from '../ui/loaded.js';
import { Card, Notice, Page } from '../ui/page.js';
import { Table } from '../ui/table.js';
import { counted, Status, Time } from '../ui/words.js';

const REFRESH_MS = { ready: false, indexing: 3000, delayed: 15_000 } as const;

async function upload(form: FormData): Promise<void> {
  fileOf(form, 'files');
  const faults: string[] = [];
  for (const body of filesOf(form, 'files')) {
    await answer(saveKnowledgeDocument({ path: { source: body.name }, body })).catch(({ message }: Error) =>
      faults.push(message.includes(body.name) ? message : `${body.name}: ${message}`),
    );
  }
  if (faults.length === 0) return;
  await queries.invalidateQueries();
  const others = faults.length < filesOf(form, 'files').length ? ['The other files are stored.'] : [];
  throw new ApiError(400, { detail: [...faults, ...others].join('\n') });
}

export function KnowledgePage(): ReactElement {
  const me = useMe();
  const status = useQuery({
    queryKey: ['indexing'],
    queryFn: () => answer(getKnowledgeStatus()),
    refetchInterval: ({ state }) => REFRESH_MS[state.data?.state ?? 'ready'],
  });
  const unread = status.data?.documentsToRead;
  useEffect(() => {
    if (unread !== undefined)
      void queries.invalidateQueries({ queryKey: ['documents'] }, { cancelRefetch: false });
  }, [unread]);
  const add = (
    <Ask label="Upload" title="Upload documents" tone="primary" action={upload} blame="files">
      <Field
        name="files"
        label="Files"
        type="file"
        multiple
        required
        hint="Markdown, text, HTML, PDF, Word, CSV or JSON Lines. A file replaces one of the same name."
      />
    </Ask>
  );
  return (
    <Page title="Knowledge" actions={me.can('knowledge.write') && add}>
      <Loaded query={status}>{(loaded) => <Indexing {...loaded} />}</Loaded>
      {me.can('knowledge.read') && <Search />}
      {me.can('knowledge.read') && <Documents />}
    </Page>
  );
}

function Indexing({
  state,
  documents,
  documentsToRead,
  passages,
  passagesToEmbed,
  model,
  note,
  problems,
}: GetKnowledgeStatusResponse): ReactElement {
  const left = [
    documentsToRead > 0 && `${counted(documentsToRead, 'document')} to read`,
    passagesToEmbed > 0 && `${counted(passagesToEmbed, 'passage')} to embed`,
  ];
  return (
    <>
      <Card title="Index" actions={<Status of={state} />}>
        <p>
          {counted(documents, 'document')} in {counted(passages, 'passage')}, searched{' '}
          {model ? `with ${model}` : 'by keyword'}.
        </p>
        {state !== 'ready' && (
          <label className="field">
            <progress max={passages} value={documentsToRead > 0 ? undefined : passages - passagesToEmbed} />
            <small>
              {left.filter(Boolean).join(', and ')}. {note}
            </small>
          </label>
        )}
      </Card>
      {problems.length > 0 && (
        <Notice tone="warn">
          <ul aria-label="Problems">
            {problems.map(({ source, problem }) => (
              <li key={source}>
                <b>{source}</b>: {problem}
              </li>
            ))}
          </ul>
        </Notice>
      )}
    </>
  );
}

function Documents(): ReactElement {
  const mayWrite = useMe().can('knowledge.write');
  const remove = (source: string): ReactElement => (
    <Ask
      label="Delete"
      title={`Delete ${source}`}
      tone="danger"
      action={() => answer(deleteKnowledgeDocument({ path: { source } }))}
    >
      <p>Searches will no longer find it.</p>
    </Ask>
  );
  return (
    <Card title="Documents">
      <Paged
        name={['documents']}
        load={(query) => listKnowledgeDocuments({ query })}
        empty="There are no documents. Upload some, or put them in the config folder."
      >
        {(documents) => (
          <Table
            rows={documents}
            keyOf={(document) => document.documentId}
            columns={[
              {
                title: 'Document',
                cell: ({ title, source }) => (
                  <>
                    {title}
                    <small>{source}</small>
                  </>
                ),
              },
              { title: 'Updated', kind: 'wide', cell: ({ updatedAt }) => <Time at={updatedAt} /> },
              {
                title: 'Actions',
                kind: 'end',
                cell: ({ source, owner }) =>
                  owner === 'folder' ? <small>Config folder</small> : mayWrite && remove(source),
              },
            ]}
          />
        )}
      </Paged>
    </Card>
  );
}
