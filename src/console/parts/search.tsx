import { type ReactElement, useState } from 'react';
import { answer, type SearchKnowledgeResponse, searchKnowledge } from '../api.js';
import { textOf } from '../forms/entries.js';
import { Field, Select } from '../forms/field.js';
import { Form, Submit } from '../forms/form.js';
import { Card, Notice } from '../ui/page.js';
import { Table } from '../ui/table.js';
import { inWords } from '../ui/words.js';

const MODES: SearchKnowledgeResponse['mode'][] = ['semantic', 'keyword', 'hybrid'];

export function Search(): ReactElement {
  const [found, setFound] = useState<SearchKnowledgeResponse>();
  const search = async (form: FormData): Promise<void> => {
    const query = {
      query: textOf(form, 'query') ?? '',
      mode: MODES.find((mode) => mode === form.get('mode')),
    };
    setFound(await answer(searchKnowledge({ query })));
  };
  return (
    <Card title="Search">
      <Form action={search}>
        <div className="search">
          <Field name="query" label="Question" type="search" />
          <Select
            name="mode"
            label="Mode"
            options={MODES.map((value) => ({ value, label: inWords(value) }))}
          />
          <Submit>Search</Submit>
        </div>
      </Form>
      <div className="stack" aria-live="polite">
        {found && <Findings {...found} />}
      </div>
    </Card>
  );
}

function Findings({ note, data, nearest }: SearchKnowledgeResponse): ReactElement {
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
