import { type Context, createContext, type ReactElement, type ReactNode, useEffect, useState } from 'react';
import { Notice } from './page.js';

type Tell = (message: string | undefined) => void;

/** Where a failure goes whose form is no longer there to show it. */
export const PageFailure: Context<Tell> = createContext<Tell>(() => {});

export function WithFailure({ children }: { children: ReactNode }): ReactElement {
  const [message, setMessage] = useState<string>();
  useEffect(() => {
    if (message) scrollTo(0, 0);
  }, [message]);
  return (
    <PageFailure value={setMessage}>
      {message && <Notice tone="bad">{message}</Notice>}
      {children}
    </PageFailure>
  );
}
