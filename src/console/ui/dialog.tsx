import { type ReactElement, type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { Form, type FormProps, Submit } from '../forms/form.js';

interface AskProps extends FormProps {
  /** Of the button that opens the dialog. */
  label: string;
  title?: string;
  /** Of the button that acts. By default, the same. */
  confirm?: string;
  tone?: 'primary' | 'danger';
  /** The form shows the server's state, and so is built anew each time that it is opened. */
  isFresh?: boolean;
  children: ReactNode;
}

/**
 * A button that opens a form in a dialog. Closing it keeps what was typed, success clears it, and a failure
 * opens it again.
 */
export function Ask({
  label,
  title = label,
  confirm = label,
  tone,
  action,
  blame,
  isFresh,
  children,
}: AskProps): ReactElement {
  const dialog = useRef<HTMLDialogElement>(null);
  const [isBuilt, setBuilt] = useState(false);
  const [edition, setEdition] = useState(0);
  const id = useId();
  useEffect(() => {
    if (isBuilt) dialog.current?.showModal();
  }, [isBuilt]);
  const show = (): void => dialog.current?.showModal();
  const open = (): void => {
    if (isFresh) setEdition(edition + 1);
    setBuilt(true);
    show();
  };
  const act: FormProps['action'] = async (...given) => {
    await action(...given);
    dialog.current?.close();
    setBuilt(false);
  };
  return (
    <>
      <button type="button" className={tone === 'primary' ? tone : undefined} onClick={open}>
        {label}
      </button>
      {isBuilt && (
        <dialog ref={dialog} aria-labelledby={id}>
          <h2 id={id}>{title}</h2>
          <Form key={edition} action={act} blame={blame} onFailure={show}>
            {children}
            <div className="actions">
              <Submit tone={tone}>{confirm}</Submit>
              <button type="button" onClick={() => dialog.current?.close()}>
                Close
              </button>
            </div>
          </Form>
        </dialog>
      )}
    </>
  );
}
