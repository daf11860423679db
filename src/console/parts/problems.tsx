import type { ReactElement } from 'react';
import type { FileProblem } from '../api.js';
import { Notice } from '../ui/page.js';

export function Warnings({ warnings }: { warnings: FileProblem[] }): ReactElement | undefined {
  const lines = new Set(
    warnings.map(({ line, message }) => (line > 1 ? `Line ${line}: ${message}` : message)),
  );
  if (lines.size === 0) return undefined;
  return (
    <Notice tone="warn">
      <ul aria-label="Warnings">
        {[...lines].map((text) => (
          <li key={text}>{text}</li>
        ))}
      </ul>
    </Notice>
  );
}
