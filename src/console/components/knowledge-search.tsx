import { type ReactElement, useState } from 'react';
import { dataOf, type SearchKnowledgeResponse, searchKnowledge } from '../api.js';
import { Form, Submit } from '../forms/form.js';
import { textOf } from '../forms/form-data.js';
import { Field, Select } from '../forms/inputs.js';
import { humanize } from '../ui/formatting.js';
import { Notice } from '../ui/notices.js';
import { Card } from '../ui/page.js';
import { Table } from '../ui/table.js';

const MODES: SearchKnowledgeResponse['mode'][] = ['semantic', 'keyword', 'hybrid'];

export function KnowledgeSearch(): ReactElement {
  const [found, setFound] = useState<SearchKnowledgeResponse>();
  const search = async (form: FormData): Promise<void> => {
    const query = {
      query: textOf(form, 'query') ?? '',
      mode: MODES.find((mode) => mode === form.get('mode')),
    };
    setFound(await dataOf(searchKnowledge({ query })));
  };
  return (
    <Card title="Search">
      <Form action={search}>
        <div className="search">
          <Field name="query" label="Question" type="search" />
          <Select
            name="mode"
            label="Mode"
            options={MODES.map((value) => ({ value, label: humanize(value) }))}
          />
          <Submit>Search</Submit>
        </div>
      </Form>
      <div className="stack" aria-live="polite">
        {found && <SearchResults {...found} />}
      </div>
    </Card>
  );
}

function SearchResults({ note, data, nearest }: SearchKnowledgeResponse): ReactElement {
  const passages = nearest ?? data;
  return (
    <>
      {note && <Notice tone="warn">{note}</Notice>}
      {data.length === 0 && (
        <p>
          {passages.length > 0
            ? 'Nothing reaches the threshold. These are the nearest.'
            : 'Nothing was found.'}
        </p>
      )}
      {passages.length > 0 && (
        <Table
          rows={passages}
          keyOf={(_, place) => place}
          columns={[
            {
              title: 'Passage',
              cell: ({ heading, source, content }) => (
                <>
                  <b>{heading}</b>
                  <small>{source}</small>
                  <p className="prose">{content}</p>
                </>
              ),
            },
            { title: 'Score', cell: ({ score }) => <code>{score.toFixed(2)}</code> },
          ]}
        />
      )}
    </>
  );
}
