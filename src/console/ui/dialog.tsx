import { type ReactElement, type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { Form, type FormProps, Submit } from '../forms/form.js';

interface AskProps extends FormProps {
  /** Of the button that opens the dialog. */
  label: string;
  title?: string;
  /** Of the button that acts. By default, the same. */
  confirm?: string;
  tone?: 'primary' | 'danger';
  children: ReactNode;
}

/** A button that opens a form in a dialog. Closing it keeps what was typed, and success clears it. */
export function Ask({
  label,
  title = label,
  confirm = label,
  tone,
  action,
  blame,
  children,
}: AskProps): ReactElement {
  const dialog = useRef<HTMLDialogElement>(null);
  const [isBuilt, setBuilt] = useState(false);
  const id = useId();
  useEffect(() => {
    if (isBuilt) dialog.current?.showModal();
  }, [isBuilt]);
  const open = (): void => {
    setBuilt(true);
    dialog.current?.showModal();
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
          <Form action={act} blame={blame}>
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
