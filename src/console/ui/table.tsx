import type { ReactElement, ReactNode } from 'react';

export interface Column<Row> {
  title: string;
  cell(row: Row): ReactNode;
  /** A `wide` column is hidden on a phone. `end` holds a row's buttons, and `value` holds text that a user entered. */
  kind?: 'wide' | 'end' | 'value';
}

interface TableProps<Row> {
  rows: Row[];
  keyOf(row: Row, index: number): string | number;
  columns: Column<Row>[];
}

export function Table<Row>({ rows, keyOf, columns }: TableProps<Row>): ReactElement {
  return (
    <table className="list">
      <thead>
        <tr>
          {columns.map(({ title, kind }) => (
            <th key={title} scope="col" className={kind}>
              <span className={kind === 'end' ? 'unseen' : undefined}>{title}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={keyOf(row, index)}>
            {columns.map(({ title, cell, kind }) => (
              <td key={title} className={kind}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
