import { useQuery } from '@tanstack/react-query';
import { type ReactElement, useEffect } from 'react';
import {
  dataOf,
  deleteKnowledgeDocument,
  type GetKnowledgeStatusResponse,
  getKnowledgeStatus,
  listKnowledgeDocuments,
  queryClient,
  saveKnowledgeDocument,
} from '../api.js';
import { ApiError } from '../api-error.js';
import { KnowledgeSearch } from '../components/knowledge-search.js';
import { filesOf } from '../forms/form-data.js';
import { Field } from '../forms/inputs.js';
import { fileOf } from '../forms/uploads.js';
import { useMe } from '../sign-in.js';
import { FormDialog } from '../ui/form-dialog.js';
import { pluralize, Status, Time } from '../ui/formatting.js';
import { Loaded, Paged } from '../ui/loading.js';
import { Notice } from '../ui/notices.js';
import { Card, Page } from '../ui/page.js';
import { Table } from '../ui/table.js';

const REFRESH_MS = { ready: false, indexing: 3000, delayed: 15_000 } as const;

async function upload(form: FormData): Promise<void> {
  fileOf(form, 'files');
  const faults: string[] = [];
  for (const body of filesOf(form, 'files')) {
    await dataOf(saveKnowledgeDocument({ path: { source: body.name }, body })).catch(({ message }: Error) =>
      faults.push(message.includes(body.name) ? message : `${body.name}: ${message}`),
    );
  }
  if (faults.length === 0) return;
  await queryClient.invalidateQueries();
  const others = faults.length < filesOf(form, 'files').length ? ['The other files are stored.'] : [];
  throw new ApiError(400, { detail: [...faults, ...others].join('\n') });
}

export function KnowledgePage(): ReactElement {
  const me = useMe();
  const status = useQuery({
    queryKey: ['indexing'],
    queryFn: () => dataOf(getKnowledgeStatus()),
    refetchInterval: ({ state }) => REFRESH_MS[state.data?.state ?? 'ready'],
  });
  const unread = status.data?.documentsToRead;
  useEffect(() => {
    if (unread !== undefined)
      void queryClient.invalidateQueries({ queryKey: ['documents'] }, { cancelRefetch: false });
  }, [unread]);
  const add = (
    <FormDialog
      label="Upload"
      title="Upload documents"
      tone="primary"
      action={upload}
      defaultErrorField="files"
    >
      <Field
        name="files"
        label="Files"
        type="file"
        multiple
        required
        hint="Markdown, text, HTML, PDF, Word, CSV or JSON Lines. A file replaces one of the same name."
      />
    </FormDialog>
  );
  return (
    <Page title="Knowledge" actions={me.can('knowledge.write') && add}>
      <Loaded query={status}>{(loaded) => <Indexing {...loaded} />}</Loaded>
      {me.can('knowledge.read') && <KnowledgeSearch />}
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
    documentsToRead > 0 && `${pluralize(documentsToRead, 'document')} to read`,
    passagesToEmbed > 0 && `${pluralize(passagesToEmbed, 'passage')} to embed`,
  ];
  return (
    <>
      <Card title="Index" actions={<Status of={state} />}>
        <p>
          {pluralize(documents, 'document')} in {pluralize(passages, 'passage')}, searched{' '}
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
    <FormDialog
      label="Delete"
      title={`Delete ${source}`}
      tone="danger"
      action={() => dataOf(deleteKnowledgeDocument({ path: { source } }))}
    >
      <p>Searches will no longer find it.</p>
    </FormDialog>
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
