import { Document, HeadingLevel, Packer, Paragraph, Table, TableCell, TableRow } from 'docx';
import { PDFDocument } from 'pdf-lib';

/**
 * Makes a PDF with a page for each list of lines. A line is a text, a size and a text, or `{ cells, y }`. An empty
 * list makes a page with only a drawing.
 */
export async function pdfOf(...pages) {
  const pdf = await PDFDocument.create();
  for (const lines of pages) {
    const page = pdf.addPage();
    if (lines.length === 0) page.drawRectangle({ x: 50, y: 50, width: 400, height: 600 });
    let y = 780;
    for (const line of lines) {
      const [size, text] = Array.isArray(line) ? line : [10, line];
      y -= size * 1.3;
      for (const [column, cell] of (line.cells ?? [text]).entries())
        page.drawText(cell, { x: 50 + 150 * column, y: line.y ?? y, size });
    }
  }
  return Buffer.from(await pdf.save());
}

/** A part is a paragraph's text, a style and a text, or `{ rows }`. */
export function docxOf(...parts) {
  const cell = (text) => new TableCell({ children: [new Paragraph(text)] });
  const children = parts.map((part) => {
    if (part.rows)
      return new Table({ rows: part.rows.map((row) => new TableRow({ children: row.map(cell) })) });
    return new Paragraph(Array.isArray(part) ? { heading: HeadingLevel[part[0]], text: part[1] } : part);
  });
  return Packer.toBuffer(new Document({ sections: [{ children }] }));
}
