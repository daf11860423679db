import { Refusal } from '../api.js';

export interface Faults {
  byName: Map<string, string>;
  /** What belongs to no control. */
  rest?: string;
}

interface Named {
  field: string;
  message: string;
}

/** The controls of a workflow's own fields are named below this. */
export const VALUES = 'values';

/** Shares an error out among the controls of these names. */
export function faultsOf(error: Error, names: (string | null)[], blame?: string): Faults {
  if (error instanceof Refusal && error.problem.code === 'route_required')
    return { byName: new Map([['nextActivityId', 'Choose what comes next, and send it again.']]) };
  const named = error instanceof Refusal ? namedIn(error) : [];
  const byName = new Map<string, string>();
  const rest: string[] = [];
  for (const { field, message } of named) {
    const name = controlsFor(field).find((candidate) => names.includes(candidate));
    if (name) byName.set(name, `This ${message}`);
    else rest.push(`${field} ${message}`);
  }
  if (named.length > 0) return { byName, rest: rest.join(' ') };
  const isCallers = error instanceof Refusal && error.status >= 400 && error.status < 429;
  const message = (error instanceof Refusal && linesOf(error)) || error.message;
  return blame && isCallers ? { byName: byName.set(blame, message) } : { byName, rest: message };
}

function namedIn({ problem: { problems, variables } }: Refusal): Named[] {
  if (Array.isArray(variables))
    return variables.map((name) => ({
      field: `variables.${name}`,
      message: 'is needed for what comes next.',
    }));
  return Array.isArray(problems) ? problems.filter((entry) => entry.field) : [];
}

/** The problems of a file, one a line. */
function linesOf({ problem: { problems } }: Refusal): string | undefined {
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
