import Papa from 'papaparse';
import { entryOf } from './entries.js';
import type { Outline } from './outline.js';

const SEPARATORS = [',', ';', '\t', '|'];
/** How many rows decide the separator and the header. */
const SAMPLE = 50;

const filledIn = (row: string[]): number => row.filter((cell) => cell.trim()).length;

/** The header is the first row that fills most of the table's width. Titles and notes above it are left out. */
export function readCsv(file: string): Outline {
  const [declaration = '', declared] = file.match(/^"?sep=(.)"?\n/i) ?? [];
  const text = file.slice(declaration.length);
  const delimiter = declared ?? separatorOf(text);
  const { data, errors } = Papa.parse<string[]>(text, { delimiter: delimiter ?? '\x1f', newline: '\n' });
  const [fault] = errors;
  if (fault && delimiter)
    throw new Error(`Row ${(fault.row ?? 0) + 1} has a quote that is not closed or not doubled. Correct it.`);
  const rows = (fault ? text.split('\n').map((line) => [line]) : data).filter(filledIn);
  const widths = rows
    .slice(0, SAMPLE)
    .map(filledIn)
    .sort((a, b) => a - b);
  const usual = widths[widths.length >> 1] ?? 0;
  const start = rows.findIndex((row) => filledIn(row) > usual / 2 && filledIn(row) >= Math.min(usual, 2));
  const [header = [], ...entries] = rows.slice(start);
  if (rows.length > 0 && entries.length === 0) throw new Error('The table has a header and no rows.');
  return {
    blocks: entries.flatMap((row) => entryOf(row.map((cell, column) => [header[column] ?? '', cell]))),
  };
}

/**
 * The separator that gives the most rows one width, from a header down. A table of one column has none.
 * Papa's own guess is misled by titles, and by commas in prose.
 */
function separatorOf(text: string): string | undefined {
  const fits = SEPARATORS.map((delimiter) => {
    const { data } = Papa.parse<string[]>(text, { delimiter, newline: '\n', preview: SAMPLE });
    const rows = data.filter(filledIn);
    const start = rows.findIndex((row) => filledIn(row) > 1);
    const width = rows[start]?.length ?? 0;
    const below = rows.slice(start);
    const even = below.filter((row) => row.length === width).length;
    const split = rows.filter((row) => row.length > 1).length;
    return {
      delimiter,
      width,
      even,
      isTable: start >= 0 && (split > rows.length / 2 || (even === below.length && even > 1)),
    };
  });
  return fits.filter((fit) => fit.isTable).sort((a, b) => b.even - a.even || b.width - a.width)[0]?.delimiter;
}
