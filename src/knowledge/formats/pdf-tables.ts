/** A stretch of a line with no wide gap in it. */
interface Cell {
  text: string;
  left: number;
  right: number;
}

export interface Line {
  text: string;
  size: number;
  y: number;
  cells: Cell[];
  isInMargin: boolean;
  isTable?: boolean;
}

/** Makes one line of each table on a page: two or more lines in a row that have wide gaps. */
export function withTables(lines: Line[]): Line[] {
  const groups: Line[][] = [];
  for (const line of lines) {
    const last = groups.at(-1);
    if (last?.[0] && isRow(last[0]) && isRow(line)) last.push(line);
    else groups.push([line]);
  }
  return groups.flatMap((rows) =>
    rows[0] && rows[1] ? [{ ...rows[0], text: textOf(rows), isTable: true }] : rows,
  );
}

/** A bullet or a number before a gap makes an item of a list, and not a row. */
function isRow({ cells }: Line): boolean {
  const isItem = cells.length === 2 && /^([^\p{L}\d]|\(?\w{1,2}[.)])\s*$/u.test(cells[0]?.text ?? '');
  return cells.length > 1 && !isItem;
}

/** The fullest row gives the columns, and a row with fewer cells leaves the others empty. */
function textOf(rows: Line[]): string {
  const columns = rows.reduce<Cell[]>((most, { cells }) => (cells.length > most.length ? cells : most), []);
  const line = ({ cells }: Line): string => {
    const texts = columns.map(() => '');
    let column = -1;
    for (const [index, cell] of cells.entries()) {
      const last = columns.length - (cells.length - index);
      column++;
      while (column < last && overlap(cell, columns[column + 1]) > overlap(cell, columns[column])) column++;
      texts[column] = cell.text.trim();
    }
    return texts.join(' | ').replace(/ {2,}/g, ' ').trim();
  };
  return rows.map(line).join('\n');
}

/** It is negative, by their distance, for two that do not overlap. */
function overlap(cell: Cell, column: Cell | undefined): number {
  return column ? Math.min(cell.right, column.right) - Math.max(cell.left, column.left) : -Infinity;
}
