import { quote } from '../base/wording.js';
import { type FieldChange, inputChanges } from '../schema/compatibility.js';
import { type Fields, fieldsSchema } from '../schema/fields.js';
import type { Definition, Entrypoint } from './projects.js';

/** The part of a project that its callers depend on. Both a stored and a freshly compiled project have it. */
interface ProjectInterface extends Pick<Definition, 'projectType' | 'runTools'> {
  entrypoints: Pick<Entrypoint, 'id' | 'parameters' | 'outputs' | 'async'>[];
}

/** Each way in which a caller that was written against `before` would fail against `after`. */
export function breakingChanges(before: ProjectInterface, after: ProjectInterface): string[] {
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
      ...fieldChanges('parameter', old.parameters, next.parameters),
      ...old.outputs
        .filter((key) => !next.outputs.includes(key))
        .map((key) => `the output ${key} is removed`),
      ...(old.async === next.async ? [] : [`async is now ${next.async}`]),
    ];
    return changes.map((change) => `In ${quote(old.id)}, ${change}.`);
  });
  return [...whole.filter((change) => change !== false), ...parts];
}

export function fieldChanges(noun: string, before: Fields, after: Fields): string[] {
  return describeChanges(noun, inputChanges(fieldsSchema(before), fieldsSchema(after)));
}

export function describeChanges(noun: string, changes: FieldChange[]): string[] {
  return changes.map(({ path, change }) => ['the', noun, path, change].filter(Boolean).join(' '));
}
