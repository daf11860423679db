import { useMutation } from '@tanstack/react-query';
import {
  createContext,
  type ReactElement,
  type ReactNode,
  type SubmitEvent,
  useContext,
  useEffect,
  useRef,
  useState,
} from 'react';
import { newRequestId, queries, Refusal } from '../api.js';
import { Notice } from '../ui/page.js';
import { type Faults, faultsOf } from './faults.js';

export interface FormProps {
  /** `requestId` stays the same until the form succeeds, so sending it again after a lost answer acts once. */
  action(form: FormData, requestId: string): Promise<unknown>;
  /** The control that an error belongs to when it names none. */
  blame?: string;
}

interface FormState extends Faults {
  isBusy: boolean;
  refusal?: Refusal;
}

const FormContext = createContext<FormState>({ isBusy: false, byName: new Map() });

export function useForm(): FormState {
  return useContext(FormContext);
}

export function textOf(form: FormData, name: string): string | undefined {
  return form.get(name)?.toString().trim() || undefined;
}

export function listOf(form: FormData, name: string): string[] {
  return (textOf(form, name) ?? '').split(/\s*[,，;]\s*/).filter(Boolean);
}

/** The controls keep their own values, so no failure can clear them. The server does all the checking. */
export function Form({ action, blame, children }: FormProps & { children: ReactNode }): ReactElement {
  const element = useRef<HTMLFormElement>(null);
  const [requestId, setRequestId] = useState(newRequestId);
  const [faults, setFaults] = useState<Faults>({ byName: new Map() });
  const { mutate, isPending, error } = useMutation({
    mutationFn: (form: FormData) => action(form, requestId),
    onSuccess() {
      setFaults({ byName: new Map() });
      setRequestId(newRequestId());
      return queries.invalidateQueries();
    },
    onError(failure) {
      const names = [...(element.current?.querySelectorAll('[data-field]') ?? [])].map((field) =>
        field.getAttribute('data-field'),
      );
      setFaults(faultsOf(failure, names, blame));
    },
  });
  useEffect(() => {
    if (faults.byName.size === 0) return;
    element.current?.querySelector<HTMLElement>('.invalid :is(input, select, textarea)')?.focus();
  }, [faults]);
  const submit = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    if (!isPending) mutate(new FormData(event.currentTarget, event.nativeEvent.submitter));
  };
  const refusal = error instanceof Refusal ? error : undefined;
  return (
    <form ref={element} onSubmit={submit} noValidate aria-busy={isPending}>
      <FormContext value={{ ...faults, isBusy: isPending, refusal }}>{children}</FormContext>
      {faults.rest && <Notice tone="bad">{faults.rest}</Notice>}
    </form>
  );
}

interface SubmitProps {
  tone?: 'primary' | 'danger';
  /** Sent as `choice`, where a form has several buttons. */
  value?: string;
  children: string;
}

export function Submit({ tone = 'primary', value, children }: SubmitProps): ReactElement {
  return (
    <button type="submit" className={tone} name="choice" value={value} aria-disabled={useForm().isBusy}>
      {children}
    </button>
  );
}
