import { own } from '../base/values.js';
import { quote } from '../base/wording.js';
import type { Field, Fields } from '../schema/fields.js';
import type { Definition } from './projects.js';

/** Each way in which a caller that was written against `before` would fail against `after`. */
export function breakingChanges(before: Definition, after: Definition): string[] {
  const whole = [
    before.projectType === 'workflow' &&
      after.projectType !== 'workflow' &&
      'The project is no longer a workflow.',
    before.runTools && !after.runTools && 'The run tools are removed.',
  ];
  const parts = before.entrypoints.flatMap((old) => {
    const next = after.entrypoints.find(({ id }) => id === old.id);
    if (!next) return [`The entrypoint ${quote(old.id)} is removed.`];
    const changes = [
      ...fieldChanges(old.parameters, next.parameters, ''),
      ...old.outputs
        .filter((key) => !next.outputs.includes(key))
        .map((key) => `the output ${key} is removed`),
      ...(old.async === next.async ? [] : [`async is now ${next.async}`]),
    ];
    return changes.map((change) => `In ${quote(old.id)}, ${change}.`);
  });
  return [...whole.filter((change) => change !== false), ...parts];
}

function fieldChanges(before: Fields, after: Fields, within: string): string[] {
  const removed = Object.keys(before).filter((name) => !own(after, name));
  const changed = Object.entries(after).flatMap(([name, field]) => {
    const old = own(before, name);
    const demanded = isDemanded(field) && !(old && isDemanded(old)) ? ['is now required'] : [];
    const here = [...demanded, ...(old ? narrowings(old, field) : [])];
    const inner =
      old?.fields && field.fields ? fieldChanges(old.fields, field.fields, `${within}${name}.`) : [];
    return [...here.map((change) => `the parameter ${within}${name} ${change}`), ...inner];
  });
  return [...removed.map((name) => `the parameter ${within}${name} is removed`), ...changed];
}

function isDemanded(field: Field): boolean {
  return !!field.required && field.default === undefined;
}

function narrowings(old: Field, next: Field): string[] {
  const values = ({ options }: Field): unknown[] | undefined =>
    options?.map((option) => (typeof option === 'object' ? option.value : option));
  const [was, is] = [values(old), values(next)];
  const widens = old.type === 'integer' && next.type === 'number';
  return [
    old.type !== next.type && !widens && `is now of the type ${next.type}`,
    !old.multiple !== !next.multiple && (next.multiple ? 'is now a list' : 'is no longer a list'),
    !!is && (!was || was.some((value) => !is.includes(value))) && 'has fewer options',
    (next.min ?? -Infinity) > (old.min ?? -Infinity) && 'has a higher min',
    (next.max ?? Infinity) < (old.max ?? Infinity) && 'has a lower max',
    old.type === 'object' && !old.fields && !!next.fields && 'now takes only the fields that it lists',
  ].filter((change) => change !== false);
}
