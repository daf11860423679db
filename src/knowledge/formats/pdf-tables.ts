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

/** Merges each table on a page into one entry. A table is two or more consecutive lines with wide gaps in them. */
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

/** The row with the most cells defines the columns. A row with fewer cells leaves some of them empty. */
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

/** The width of the overlap. For two that do not overlap, it is the negative of their distance. */
function overlap(cell: Cell, column: Cell | undefined): number {
  return column ? Math.min(cell.right, column.right) - Math.max(cell.left, column.left) : -Infinity;
}
