import { type ComponentProps, type ReactElement, type ReactNode, useId } from 'react';
import { useForm } from './form.js';

export interface LabelProps {
  name: string;
  label: string;
  hint?: ReactNode;
  required?: boolean;
}

export interface Option {
  value: string;
  label: string;
}

type ControlProps = Pick<
  ComponentProps<'input'>,
  'id' | 'name' | 'required' | 'aria-invalid' | 'aria-describedby'
>;

function Notes({ id, hint, fault }: { id: string; hint?: ReactNode; fault?: string }): ReactElement {
  return (
    <div id={id}>
      {hint && <small>{hint}</small>}
      {fault && (
        <p className="error" role="alert">
          {fault}
        </p>
      )}
    </div>
  );
}

function Caption({ label, required }: Pick<LabelProps, 'label' | 'required'>): ReactElement {
  return (
    <>
      {label}
      {required && <span aria-hidden="true"> *</span>}
    </>
  );
}

/** One control, with its label above and its hint and error below. */
function Labelled({
  name,
  hint,
  children,
  ...caption
}: LabelProps & { children(controlProps: ControlProps): ReactNode }): ReactElement {
  const id = useId();
  const fault = useForm().byName.get(name);
  return (
    <div className={fault ? 'field invalid' : 'field'} data-field={name}>
      <label htmlFor={id}>
        <Caption {...caption} />
      </label>
      {children({
        id,
        name,
        required: caption.required,
        'aria-invalid': !!fault,
        'aria-describedby': `${id}notes`,
      })}
      <Notes id={`${id}notes`} hint={hint} fault={fault} />
    </div>
  );
}

/** Several controls that make one value. */
export function Group({
  name,
  hint,
  children,
  ...caption
}: LabelProps & { children: ReactNode }): ReactElement {
  const id = useId();
  const fault = useForm().byName.get(name);
  return (
    <fieldset className={fault ? 'field invalid' : 'field'} data-field={name} aria-describedby={id}>
      <legend>
        <Caption {...caption} />
      </legend>
      {children}
      <Notes id={id} hint={hint} fault={fault} />
    </fieldset>
  );
}

export function Field({
  name,
  label,
  hint,
  required,
  ...input
}: LabelProps & ComponentProps<'input'>): ReactElement {
  return (
    <Labelled {...{ name, label, hint, required }}>
      {(controlProps) => <input autoComplete="off" {...input} {...controlProps} />}
    </Labelled>
  );
}

export function TextArea({
  name,
  label,
  hint,
  required,
  ...area
}: LabelProps & ComponentProps<'textarea'>): ReactElement {
  return (
    <Labelled {...{ name, label, hint, required }}>
      {(controlProps) => <textarea rows={2} {...area} {...controlProps} />}
    </Labelled>
  );
}

export function Select({
  name,
  label,
  hint,
  required,
  options,
  ...select
}: LabelProps & { options: Option[] } & ComponentProps<'select'>): ReactElement {
  return (
    <Labelled {...{ name, label, hint, required }}>
      {(controlProps) => (
        <select {...select} {...controlProps}>
          {options.map((option) => (
            <option key={option.value} value={option.value}>
              {option.label}
            </option>
          ))}
        </select>
      )}
    </Labelled>
  );
}

export function Checkbox({ name, label, hint }: LabelProps): ReactElement {
  const id = useId();
  const fault = useForm().byName.get(name);
  return (
    <div className={fault ? 'field invalid' : 'field'} data-field={name}>
      <label className="check">
        <input type="checkbox" name={name} aria-invalid={!!fault} aria-describedby={id} />
        {label}
      </label>
      <Notes id={id} hint={hint} fault={fault} />
    </div>
  );
}

interface ChoicesProps extends LabelProps {
  type: 'radio' | 'checkbox';
  options: Option[];
  chosen?: string[];
}

export function Choices({ type, options, chosen = [], ...labelProps }: ChoicesProps): ReactElement {
  return (
    <Group {...labelProps}>
      <div className="choices">
        {options.map(({ value, label }) => (
          <label key={value}>
            <input type={type} name={labelProps.name} value={value} defaultChecked={chosen.includes(value)} />
            {label}
          </label>
        ))}
      </div>
    </Group>
  );
}
