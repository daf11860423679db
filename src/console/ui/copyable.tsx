import { type ReactElement, useRef, useState } from 'react';

export function Copyable({ label, text }: { label: string; text: string }): ReactElement {
  const block = useRef<HTMLPreElement>(null);
  const [copied, setCopied] = useState<string>();
  const copy = async (): Promise<void> => {
    // A page that is served without HTTPS has no clipboard, and can only copy its selection.
    if (navigator.clipboard) await navigator.clipboard.writeText(text);
    else if (block.current) {
      getSelection()?.selectAllChildren(block.current);
      document.execCommand('copy');
    }
    setCopied(text);
  };
  return (
    <figure className="copyable" aria-label={label}>
      <figcaption>
        <span>{label}</span>
        <button type="button" onClick={copy} onBlur={() => setCopied(undefined)} aria-live="polite">
          {copied === text ? 'Copied' : 'Copy'}
          <span className="unseen"> {label}</span>
        </button>
      </figcaption>
      <pre ref={block}>{text}</pre>
    </figure>
  );
}
