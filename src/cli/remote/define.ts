import { type Command, InvalidArgumentError } from 'commander';
import type { Remote } from './remote.js';
import type { Terminal } from './screen.js';

/** `Given` is what commander hands to an action: the command's arguments, and then its options. */
type Action<Given extends unknown[]> = (remote: Remote, ...given: Given) => Promise<void>;

/** Completes a command with an example, the options that all share, and an action that is loaded on use. */
export type Define = <Given extends unknown[]>(
  command: Command,
  example: string,
  load: () => Promise<Action<Given>>,
) => void;

export function definer(terminal: Terminal): Define {
  return <Given extends unknown[]>(command: Command, example: string, load: () => Promise<Action<Given>>) => {
    command
      .option('--json', 'print the result as JSON')
      .optionsGroup('Connection:')
      .option('--url <url>', 'the server (default: SIGNOFF_URL, else the one on this machine)')
      .option('--key <key>', 'the key (default: MCP_API_KEY, else that of the data folder)')
      .option('--user <id>', 'the user to act as')
      .option('--data <dir>', 'without a URL, use the server that holds this folder', './.signoff')
      .addHelpText('after', `\nExample:\n  signoff ${example}`)
      .action(async (...given: Given) => {
        const [{ withRemote }, action] = await Promise.all([import('./remote.js'), load()]);
        await withRemote(command.opts(), terminal, (remote) => action(remote, ...given));
      });
  };
}

/** For an option that is repeated, or holds a list with commas. */
export function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())];
}

export function count(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number above 0.');
}
