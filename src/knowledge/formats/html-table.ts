/** The most columns that are aligned, and the most characters of a cell that are repeated in the rows that it spans. */
const WIDEST = 100;
const LONGEST_REPEAT = 200;

interface Span {
  text: string;
  /** The last row that it reaches. */
  until: number;
}

/**
 * Keeps each cell in its column when cells span rows or columns. Each method returns text to append to the row's line.
 */
export class Table {
  private row = 0;
  private column = 0;
  /** How many columns of the current row have been written. */
  private written = 0;
  private spans: (Span | undefined)[] = [];
  private open?: Span;

  startRow(): void {
    this.row++;
    this.column = 0;
    this.written = 0;
  }

  startCell({ colspan, rowspan }: Record<string, string>): string {
    let text = '';
    while (this.spanAt(this.column)) text += this.repeat(this.column++);
    text += this.bars(this.column);
    const until = rowspan?.trim() === '0' ? Infinity : this.row + (Number(rowspan) || 1) - 1;
    const width = Math.min(Math.max(Math.trunc(Number(colspan)) || 1, 1), WIDEST);
    this.open = { text: '', until };
    for (let offset = 0; offset < width && this.column + offset < WIDEST; offset++)
      this.spans[this.column + offset] = offset === 0 ? this.open : { text: '', until };
    this.column += width;
    return text;
  }

  write(text: string): void {
    if (this.open && this.open.text.length < LONGEST_REPEAT)
      this.open.text = (this.open.text + text).slice(0, LONGEST_REPEAT);
  }

  endRow(): string {
    this.open = undefined;
    let text = '';
    for (; this.column < this.spans.length; this.column++)
      if (this.spanAt(this.column)) text += this.repeat(this.column);
    return text;
  }

  /** Ends a thead, tbody or tfoot. No cell spans from one into the next. */
  endGroup(): void {
    this.spans = [];
  }

  private spanAt(column: number): Span | undefined {
    const span = this.spans[column];
    return span && span.until >= this.row ? span : undefined;
  }

  private repeat(column: number): string {
    return this.bars(column) + (this.spanAt(column)?.text ?? '');
  }

  private bars(column: number): string {
    const count = column - Math.max(this.written - 1, 0);
    this.written = column + 1;
    return ' | '.repeat(count);
  }
}
