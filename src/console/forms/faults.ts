import { ApiError } from '../api-error.js';
import { VALUES } from './definition.js';

export interface Faults {
  byName: Map<string, string>;
  /** What belongs to no control. */
  rest?: string;
}

interface Named {
  field: string;
  message: string;
}

/** Shares an error out among the controls of these names. */
export function faultsOf(error: Error, names: (string | null)[], blame?: string): Faults {
  if (error instanceof ApiError && error.problem.code === 'route_required')
    return { byName: new Map([['nextActivityId', 'Choose what comes next, and send it again.']]) };
  const overtaken = overtakenBy(error);
  if (overtaken) return { byName: new Map(), rest: overtaken };
  const named = error instanceof ApiError ? namedIn(error) : [];
  const byName = new Map<string, string>();
  const rest: string[] = [];
  for (const { field, message } of named) {
    const name = controlsFor(field).find((candidate) => names.includes(candidate));
    if (name) byName.set(name, `This ${message}`);
    else rest.push(`${field} ${message}`);
  }
  if (named.length > 0) return { byName, rest: rest.join(' ') };
  const isCallers = error instanceof ApiError && error.status >= 400 && error.status < 429;
  const message = (error instanceof ApiError && linesOf(error)) || error.message;
  return blame && isCallers ? { byName: byName.set(blame, message) } : { byName, rest: message };
}

/** What had happened before a request came, if that is why it failed. The API's own words are for a model. */
export function overtakenBy(error: Error): string | undefined {
  if (!(error instanceof ApiError)) return undefined;
  if (error.problem.code === 'task_closed')
    return `What you sent was not recorded. ${error.message.replace(/ Call \w+_\w+ .*$/, '')}`;
  if (error.problem.code === 'conflict' && error.message.startsWith('The requestId'))
    return 'Your earlier try did reach the server, and it stands. What you sent after it was not recorded.';
  return undefined;
}

function namedIn({ problem: { code, problems, variables } }: ApiError): Named[] {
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

/** The control of a value, and then those of the values that hold it. */
function controlsFor(field: string): string[] {
  const path = field.split('.');
  const within = (parts: string[]): string[] =>
    parts.map((_, cut) => parts.slice(0, parts.length - cut).join('.'));
  const isNested = ['variables', 'input', 'values'].includes(path[0] ?? '');
  const asValue = within([VALUES, ...path.slice(isNested ? 1 : 0)]);
  return isNested ? [...asValue, ...within(path)] : [...within(path), ...asValue];
}
