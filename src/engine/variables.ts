import { isDeepStrictEqual } from 'node:util';
import { SignoffError } from '../base/errors.js';
import { filterValues, mapValues, own, type Values } from '../base/values.js';
import { quote, quoteAll } from '../base/wording.js';
import { evaluateLeniently, type Scope } from '../expressions/expression.js';
import { coerceValues } from '../schema/coerce.js';
import { type Fields, fieldsSchema } from '../schema/fields.js';
import { fileFields, mapFiles } from '../schema/files.js';
import type { JsonSchema } from '../schema/json-schema.js';
import { assertValid } from '../schema/validate.js';
import { type Mapping, RESUBMIT } from './graph.js';
import type { Machine } from './machine.js';
import { isResubmitting } from './resubmitting.js';
import { ROOT, type Visit, type Write } from './state.js';

export function applyMapping(mapping: Mapping, scope: Scope): Values {
  return mapValues(mapping, (expression) => evaluateLeniently(expression, scope));
}

export function write(machine: Machine, values: Values, visit?: Visit, userId?: string): void {
  for (const [name, value] of Object.entries(values)) {
    if (value === undefined || isDeepStrictEqual(own(machine.variables, name), value)) continue;
    const entry: Write = { visit: visit?.id ?? ROOT, node: visit?.node, userId, name, value };
    if (userId && visit && isUnasked(machine, visit, name)) entry.unasked = true;
    machine.state.writes.push(entry);
    machine.variables[name] = value;
  }
}

function isUnasked(machine: Machine, visit: Visit, name: string): boolean {
  const node = machine.nodeOf(visit);
  if (node.kind === 'task' && own(node.form, name)) return false;
  const last = machine.state.writes.findLast((entry) => entry.name === name);
  return !last || !!last.unasked;
}

const schemas = new WeakMap<Fields, JsonSchema>();

function formSchema(form: Fields): JsonSchema {
  const schema = schemas.get(form) ?? { ...fieldsSchema(form), required: [], additionalProperties: true };
  schemas.set(form, schema);
  return schema;
}

/** A caller's variables, converted and checked by a form. Null is absent, and a default fills what is unset. */
export function readForm(machine: Machine, form: Fields, given: Values = {}): Values {
  const present = filterValues(given, (value) => value !== null);
  const values = filterValues(
    coerceValues(formSchema(form), present),
    (_, name) => Object.hasOwn(present, name) || own(machine.variables, name) === undefined,
  );
  if (Object.keys(form).length > 0) assertValid(formSchema(form), values, ['variables']);
  const { steps, initiators } = machine.topology.graph;
  const reserved = steps ? [] : ['run', 'starter', ...initiators];
  const taken = changedNames(machine, values).filter((name) => reserved.includes(name));
  if (taken.length > 0) {
    const message = `${quoteAll(taken)} is set by the server, and tells who started the run. Leave it out.`;
    throw new SignoffError('forbidden', message, { variables: taken });
  }
  return withFiles(machine, form, values);
}

/** Puts the server's own record in place of each file's id. */
export function withFiles({ context, files }: Machine, form: Fields, values: Values): Values {
  return mapFiles(form, values, (given, path) => {
    const { id } = Object(given);
    const record = context.files?.get(id);
    if (record) files.add(id);
    if (record) return record;
    const message = `names ${quote(id)}, which is no file that you can use here. Upload it first, to this project.`;
    throw new SignoffError('invalid_arguments', `${path} ${message}`, {
      problems: [{ field: path, message }],
    });
  });
}

/** YAML steps take no variable but their parameters: any other could pose as the result of a step. */
export function assertDeclared(form: Fields, given: Values = {}): void {
  const names = mapValues(form, () => ({}));
  const unknown = filterValues(given, (_, name) => !own(form, name));
  if (Object.keys(unknown).length > 0)
    assertValid({ properties: names, additionalProperties: false }, unknown, ['variables']);
}

/** What a task agrees to must fit its form, also where a value was set before the task and not at it. */
export function assertFits(form: Fields, names: Values): void {
  const files = fileFields(form);
  const present = filterValues(
    names,
    (value, name) => value !== null && !!own(form, name) && !form[name]?.readOnly && !own(files, name),
  );
  if (Object.keys(present).length > 0)
    assertValid(formSchema(form), coerceValues(formSchema(form), present), ['variables']);
}

export function assertFilled(form: Fields, names: Values): void {
  const missing = Object.keys(form).filter(
    (name) => form[name]?.required && !form[name].readOnly && own(names, name) === undefined,
  );
  if (missing.length === 0) return;
  const problems = missing.map((name) => ({ field: `variables.${name}`, message: 'is required.' }));
  const message = `The form requires ${quoteAll(missing)}. Supply ${missing.length > 1 ? 'them' : 'it'} in variables.`;
  throw new SignoffError('invalid_arguments', message, { problems });
}

function changedNames(machine: Machine, values: Values): string[] {
  return Object.keys(values).filter((name) => !isDeepStrictEqual(own(machine.variables, name), values[name]));
}

/** Whether a step may give a variable a new value: it is unset, writable on the form, or the step's own. */
export function mayChange(machine: Machine, visit: Visit, form: Fields, name: string): boolean {
  const field = own(form, name);
  if (field && visit.node !== RESUBMIT) return !field.readOnly;
  const last = machine.state.writes.findLast((entry) => entry.name === name);
  return !last || last.node === visit.node;
}

export function assertMayChange(
  machine: Machine,
  visit: Visit,
  form: Fields,
  values: Values,
  userId: string,
): void {
  let locked = changedNames(machine, values).filter((name) => !mayChange(machine, visit, form, name));
  if (locked.length > 0 && isResubmitting(machine, visit, userId)) {
    locked = locked.filter((name) => cameFromParent(machine, name));
  }
  if (locked.length === 0) return;
  const current = locked.map((name) => `${name} is ${quote(own(machine.variables, name))}`).join(', ');
  const remedy = locked.some((name) => cameFromParent(machine, name))
    ? 'It comes from the run that called this one: to change it, cancel that run and start it again.'
    : 'Or use reject_process, so that the starter can resubmit with a new value.';
  throw new SignoffError(
    'forbidden',
    `${machine.label(visit.node)} may not change ${quoteAll(locked)} (${current}). Leave it out. ${remedy}`,
    { variables: locked },
  );
}

/** A child run's input may rest on approvals in its parent, which going back inside the child does not undo. */
function cameFromParent(machine: Machine, name: string): boolean {
  const { run, writes } = machine.state;
  if (run.depth === 0) return false;
  machine.assertWhole();
  return writes.some((entry) => entry.name === name && entry.visit === ROOT);
}
