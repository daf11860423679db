import { StartError } from '../../base/errors.js';
import { formatProblem } from '../../base/problems.js';
import type { Values } from '../../base/values.js';

/** An error from the server, whether it came over REST or MCP. */
export class ApiError extends StartError {
  constructor(readonly problem: Values) {
    super(String(problem.message ?? 'The server refused, and not as Signoff does. Check --url.'));
  }

  /** With `file`, it is about that one file of several. */
  lines(file?: string): string[] {
    const { code, problems } = this.problem;
    if (file && code === 'invalid_definition' && Array.isArray(problems))
      return problems.map((problem) => formatProblem({ ...problem, file }));
    return [file ? `${file}: ${this.message}` : this.message, ...adviceOn(this.problem)];
  }
}

/** What to do next, in the words of the command line, which the server does not know. */
function adviceOn({ code, breaks, problems }: Values): string[] {
  if (code === 'missing_variable') return ['Give each value as key=value.'];
  if (breaks) return ['To release it all the same, add --force.'];
  if (code === 'unauthorized')
    return ['Give the key with --key, or as MCP_API_KEY in the environment or in .env.'];
  const lacksUser =
    Array.isArray(problems) &&
    problems.some(({ field, message }) => field === 'userId' && /^is required/.test(message));
  return lacksUser ? ['Name the user with --user.'] : [];
}
