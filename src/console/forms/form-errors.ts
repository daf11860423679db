import { ApiError } from '../api-error.js';
import { VALUES } from './field-definitions.js';

export interface FormErrors {
  byName: Map<string, string>;
  /** The errors that belong to no control. */
  rest?: string;
}

interface FieldError {
  field: string;
  message: string;
}

/** Assigns the parts of an error to the controls with these names. */
export function formErrorsOf(error: Error, names: (string | null)[], defaultErrorField?: string): FormErrors {
  if (error instanceof ApiError && error.problem.code === 'route_required')
    return { byName: new Map([['nextActivityId', 'Choose what comes next, and send it again.']]) };
  const conflict = conflictMessageOf(error);
  if (conflict) return { byName: new Map(), rest: conflict };
  const named = error instanceof ApiError ? fieldErrorsOf(error) : [];
  const byName = new Map<string, string>();
  const rest: string[] = [];
  for (const { field, message } of named) {
    const name = controlsFor(field).find((candidate) => names.includes(candidate));
    if (name) byName.set(name, `This ${message}`);
    else rest.push(`${field} ${message}`);
  }
  if (named.length > 0) return { byName, rest: rest.join(' ') };
  const isClientError = error instanceof ApiError && error.status >= 400 && error.status < 429;
  const message = (error instanceof ApiError && linesOf(error)) || error.message;
  return defaultErrorField && isClientError
    ? { byName: byName.set(defaultErrorField, message) }
    : { byName, rest: message };
}

/** Explains a failure that an earlier action caused. The API's own message for it is written for a model. */
export function conflictMessageOf(error: Error): string | undefined {
  if (!(error instanceof ApiError)) return undefined;
  if (error.problem.code === 'task_closed')
    return `What you sent was not recorded. ${error.message.replace(/ Call \w+_\w+ .*$/, '')}`;
  if (error.problem.code === 'conflict' && error.message.startsWith('The requestId'))
    return 'Your earlier try did reach the server, and it stands. What you sent after it was not recorded.';
  return undefined;
}

function fieldErrorsOf({ problem: { code, problems, variables } }: ApiError): FieldError[] {
  if (code === 'missing_variable' && Array.isArray(variables))
    return variables.map((name) => ({
      field: `variables.${name}`,
      message: 'is needed for what comes next.',
    }));
  return Array.isArray(problems) ? problems.filter((entry) => entry.field) : [];
}

/** The problems of a file, one a line. */
function linesOf({ problem: { problems } }: ApiError): string | undefined {
  if (!Array.isArray(problems)) return undefined;
  return problems.map(({ line, message }) => (line ? `Line ${line}: ${message}` : message)).join('\n');
}

/**
 * The names of the controls that could show an error about this field: its own first, and then those of its parents.
 */
function controlsFor(field: string): string[] {
  const path = field.split('.');
  const within = (parts: string[]): string[] =>
    parts.map((_, cut) => parts.slice(0, parts.length - cut).join('.'));
  const isNested = ['variables', 'input', 'values'].includes(path[0] ?? '');
  const asValue = within([VALUES, ...path.slice(isNested ? 1 : 0)]);
  return isNested ? [...asValue, ...within(path)] : [...within(path), ...asValue];
}
