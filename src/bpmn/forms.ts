import { isValues, own } from '../base/values.js';
import { coerceValues } from '../schema/coerce.js';
import { type Field, type Fields, type FieldType, fieldsSchema } from '../schema/fields.js';
import { violations } from '../schema/validate.js';
import type { Diagram } from './diagram.js';
import type { Element } from './element.js';

const TYPES: Record<string, FieldType> = {
  string: 'string',
  textfield: 'string',
  textarea: 'string',
  enum: 'string',
  long: 'integer',
  integer: 'integer',
  double: 'number',
  number: 'number',
  boolean: 'boolean',
  checkbox: 'boolean',
  date: 'date',
};

/** The form of a task or a start event, in any dialect. */
export function formOf(element: Element, diagram: Diagram): Fields {
  const properties = [
    ...element.extensions('camunda', 'formProperty'),
    ...element.extensions('camunda', 'formField'),
  ];
  const entries = [...properties.map(propertyField), ...embeddedForm(element, diagram)];
  return Object.fromEntries(entries.filter(([name]) => name && name !== '__proto__'));
}

function propertyField(property: Element): [string, Field] {
  const constraints = property.extensions('camunda', 'constraint');
  const constraint = (name: string): Element | undefined => constraints.find((entry) => entry.name === name);
  const bound = (name: string): number | undefined => {
    const value = Number((constraint(name) ?? constraint(`${name}length`))?.text('config'));
    return Number.isFinite(value) ? value : undefined;
  };
  const field: Field = {
    type: own(TYPES, property.text('type') ?? 'string') ?? 'any',
    title: property.text('label') ?? property.text('name'),
    required: property.flag('required') || !!constraint('required') || undefined,
    readOnly: property.text('writable') === 'false' || !!constraint('readonly') || undefined,
    min: bound('min'),
    max: bound('max'),
  };
  if (field.type === 'date' && /h/i.test(property.text('datePattern') ?? '')) field.type = 'datetime';
  const options = property.extensions('camunda', 'value').map(({ id, name }) => ({ value: id, label: name }));
  if (options.length > 1 && options.every(({ value }) => /^(true|false)$/.test(value)))
    field.type = 'boolean';
  else if (options.length > 0) Object.assign(field, { type: 'string', options });
  field.default = defaultOf(field, property.text('defaultValue') ?? property.text('default'));
  return [property.text('variable') ?? property.id, field];
}

/** Converts a default to the field's type. Returns undefined if it is an expression or does not fit. */
function defaultOf(field: Field, text: string | undefined): unknown {
  if (text === undefined || /[$#]\{/.test(text)) return undefined;
  const schema = fieldsSchema({ value: field });
  const values = coerceValues(schema, { value: text });
  return violations(schema, values).length === 0 ? values.value : undefined;
}

/** Camunda 8 keeps a form as JSON inside the process. */
function embeddedForm(element: Element, diagram: Diagram): [string, Field][] {
  const id = element
    .extension('zeebe', 'formDefinition')
    ?.text('formKey')
    ?.replace(/^camunda-forms:bpmn:/, '');
  let owner = element.child('$parent');
  while (owner && owner.kind !== 'process') owner = owner.child('$parent');
  const json = owner?.extensions('zeebe', 'userTaskForm').find((form) => form.id === id)?.body;
  try {
    return json ? componentFields(JSON.parse(json)) : [];
  } catch {
    diagram.warn(element, 'has a form that is not JSON, and is dropped.');
    return [];
  }
}

function componentFields(component: unknown): [string, Field][] {
  if (!isValues(component)) return [];
  const { key, type, label, validate, disabled, readonly, components } = component;
  if (typeof key !== 'string') return Array.isArray(components) ? components.flatMap(componentFields) : [];
  if (type === 'button') return [];
  const field: Field = {
    type: own(TYPES, String(type)) ?? 'any',
    title: typeof label === 'string' ? label : undefined,
    required: (isValues(validate) && validate.required === true) || undefined,
    readOnly: disabled === true || readonly === true || undefined,
  };
  return [[key, field]];
}
