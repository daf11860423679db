import type { ReactElement, ReactNode } from 'react';
import type { File as StoredFile, Values } from '../api.js';
import { inWords } from './words.js';

/** Deeper than this, a value is shown as JSON. */
const DEEPEST = 2;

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

/** Labels and what they stand for. One with nothing to show is left out. */
export function Facts({ of }: { of: [string, ReactNode][] }): ReactElement {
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

export function Data({ values, depth = 1 }: { values: Values; depth?: number }): ReactElement {
  return <Facts of={Object.entries(values).map(([name, value]) => [inWords(name), shown(value, depth)])} />;
}

export function shown(value: unknown, depth: number = DEEPEST): ReactNode {
  if (value === null || value === undefined || value === '') return '–';
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value !== 'object') return String(value);
  if (isStoredFile(value)) return <FileLink file={value} />;
  if (Array.isArray(value) && value.every(isStoredFile)) return <Files files={value} />;
  if (Array.isArray(value) && value.every((item) => typeof item !== 'object')) return value.join('\n');
  if (Array.isArray(value) || depth >= DEEPEST) return <pre>{JSON.stringify(value, null, 2)}</pre>;
  return <Data values={{ ...value }} depth={depth + 1} />;
}

export function Files({ files }: { files: StoredFile[] }): ReactElement {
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
