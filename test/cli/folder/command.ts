import { Command } from 'commander';
import { vi } from 'vitest';
import { StartError } from '../../../src/base/errors.js';
import { addFolderCommands } from '../../../src/cli/folder/commands.js';

/** Runs a folder command in this process, and gives the output and exit code that the binary would. */
export async function signoff(...args) {
  const [out, err] = [[], []];
  const spies = [
    vi.spyOn(console, 'log').mockImplementation((line) => out.push(line)),
    vi.spyOn(console, 'error').mockImplementation((line) => err.push(line)),
  ];
  const program = new Command().exitOverride();
  addFolderCommands(program);
  let code = 0;
  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof StartError)) throw error;
    err.push(error.message);
    code = 1;
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
  const json = args.includes('--json') ? JSON.parse(out.join('\n')) : undefined;
  return { code, out: out.join('\n'), err: err.join('\n'), json };
}
