import { filterValues, type Values } from '../../../base/values.js';
import { coerceValues } from '../../../schema/coerce.js';
import { cachedFieldsSchema } from '../../../schema/fields.js';
import { assertValid } from '../../../schema/validate.js';
import type { CommandOf } from '../../model/commands.js';
import type { Decision } from '../../model/graph.js';
import type { Machine } from '../../model/machine.js';
import { APPROVAL_FORM } from '../../model/task.js';
import { assertNotOwnModel, type TaskContext } from '../../rules/people/signers.js';
import { withFiles } from '../variables.js';

/** What a person has given at an `ask` or `approve`. It sets no variable: it becomes the step's result. */
export function readAnswer(
  machine: Machine,
  place: TaskContext,
  { variables = {}, comment, actor }: Omit<CommandOf<'complete'>, 'type'>,
  decision: Decision,
): Values {
  const { node } = place;
  if (!node.task.isApproval) {
    if (decision === 'refused') return {};
    const schema = cachedFieldsSchema(node.task.form);
    const values = coerceValues(schema, variables);
    assertValid(schema, values);
    return withFiles(machine, node.task.form, values);
  }
  assertNotOwnModel(machine, place, actor);
  const given = filterValues(variables, (_, name) => name !== 'approvalStatus');
  const schema = cachedFieldsSchema(APPROVAL_FORM);
  const values = coerceValues(schema, { ...given, approved: decision === 'agreed' });
  assertValid(schema, values);
  return filterValues({ comment: comment ?? values.comment }, (value) => !!value);
}
