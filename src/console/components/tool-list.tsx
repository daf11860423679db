import { useQuery } from '@tanstack/react-query';
import { type ReactElement, useState } from 'react';
import { dataOf, listTools, type Tool } from '../api.js';
import { Copyable } from '../ui/copyable.js';
import { pluralize } from '../ui/formatting.js';
import { Loaded } from '../ui/loading.js';
import { Card } from '../ui/page.js';
import { Table } from '../ui/table.js';
import { prettyJson } from './mcp-client-settings.js';

interface Property {
  type?: string;
  description?: string;
  enum?: unknown[];
}

export function ServerTools(): ReactElement {
  const query = useQuery({ queryKey: ['tools'], queryFn: () => dataOf(listTools()) });
  return <Loaded query={query}>{({ data }) => <ToolList tools={data} />}</Loaded>;
}

export function ToolList({ tools }: { tools: Tool[] }): ReactElement {
  return (
    <Card title={pluralize(tools.length, 'tool')}>
      {tools.length === 0 && <p className="empty">Your key may call no tool.</p>}
      <div>
        {tools.map((tool) => (
          <ToolEntry key={tool.name} tool={tool} />
        ))}
      </div>
    </Card>
  );
}

function ToolEntry({ tool }: { tool: Tool }): ReactElement {
  const [isOpen, setOpen] = useState(false);
  const { name, title, description, inputSchema, outputSchema } = tool;
  const properties = Object.entries<Property>(Object(inputSchema.properties));
  const required = [inputSchema.required].flat();
  return (
    <details
      className="tool"
      onToggle={(event) => event.target === event.currentTarget && setOpen(event.currentTarget.open)}
    >
      <summary>
        <code>{name}</code> {title !== name && title}
      </summary>
      {isOpen && (
        <div className="stack">
          <p>{description}</p>
          {properties.length > 0 && (
            <Table
              rows={properties}
              keyOf={([key]) => key}
              columns={[
                {
                  title: 'Argument',
                  cell: ([key, { type }]) => (
                    <>
                      <code>{key}</code>
                      <small>{[type, required.includes(key) && 'required'].filter(Boolean).join(', ')}</small>
                    </>
                  ),
                },
                {
                  title: 'Meaning',
                  cell: ([, property]) => (
                    <>
                      {property.description}
                      <small>{property.enum?.join(', ')}</small>
                    </>
                  ),
                },
              ]}
            />
          )}
          <details>
            <summary>Schemas</summary>
            <div className="stack">
              <Copyable label="Input schema" text={prettyJson(inputSchema)} />
              <Copyable label="Output schema" text={prettyJson(outputSchema)} />
            </div>
          </details>
        </div>
      )}
    </details>
  );
}
