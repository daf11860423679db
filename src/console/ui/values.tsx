import type { ReactElement, ReactNode } from 'react';
import type { File as StoredFile, Values } from '../api.js';
import { humanize } from './formatting.js';

/** Deeper than this, a value is shown as JSON. */
const MAX_DEPTH = 2;

export function isStoredFile(value: unknown): value is StoredFile {
  const { id, name, size } = Object(value);
  return /^wf_\w+$/.test(id) && typeof name === 'string' && typeof size === 'number';
}

function FileLink({ file: { id, name, size } }: { file: StoredFile }): ReactElement {
  const amount = size < 1e6 ? `${Math.ceil(size / 1e3)} kB` : `${(size / 1e6).toFixed(1)} MB`;
  return (
    <span>
      <a href={`api/files/${id}`} download>
        {name}
      </a>{' '}
      <small>{amount}</small>
    </span>
  );
}

/** A list of labels and values. An entry with no value is left out. */
export function DescriptionList({ of }: { of: [string, ReactNode][] }): ReactElement {
  return (
    <dl className="facts">
      {of.map(([label, value], place) =>
        value === undefined || value === false || value === '' ? null : (
          <div key={place}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ),
      )}
    </dl>
  );
}

export function ValueList({ values, depth = 1 }: { values: Values; depth?: number }): ReactElement {
  return (
    <DescriptionList
      of={Object.entries(values).map(([name, value]) => [humanize(name), renderValue(value, depth)])}
    />
  );
}

export function renderValue(value: unknown, depth: number = MAX_DEPTH): ReactNode {
  if (value === null || value === undefined || value === '') return '–';
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value !== 'object') return String(value);
  if (isStoredFile(value)) return <FileLink file={value} />;
  if (Array.isArray(value) && value.every(isStoredFile)) return <FileLinks files={value} />;
  if (Array.isArray(value) && value.every((item) => typeof item !== 'object')) return value.join('\n');
  if (Array.isArray(value) || depth >= MAX_DEPTH) return <pre>{JSON.stringify(value, null, 2)}</pre>;
  return <ValueList values={{ ...value }} depth={depth + 1} />;
}

export function FileLinks({ files }: { files: StoredFile[] }): ReactElement {
  return (
    <ul className="files">
      {files.map((file) => (
        <li key={file.id}>
          <FileLink file={file} />
        </li>
      ))}
    </ul>
  );
}
