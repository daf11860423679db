import { join } from 'node:path';
import { messageOf, StartError } from '../../base/errors.js';

/** A folder that the system will not let us use is for the user to put right, and needs no stack. */
export function writingTo<T>(folder: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!Object(error).syscall) throw error;
    throw new StartError(`Cannot write to ${folder}: ${messageOf(error)}.`);
  }
}

export function listOf(folder: string, names: string[]): string {
  return names.map((name) => `  ${join(folder, name)}`).join('\n');
}
