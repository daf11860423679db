import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'dotenv';
import { messageOf, StartError } from '../base/errors.js';
import { fileText } from '../base/text-encoding.js';
import type { Environment } from '../config/settings.js';

function readDotEnv(): string {
  try {
    return fileText(readFileSync('.env'));
  } catch (error) {
    throw new StartError(`.env: ${messageOf(error)}`);
  }
}

/** The variables of `.env` and of the process. Those of the process take precedence. */
export function environment(): Environment {
  const text = existsSync('.env') ? readDotEnv() : '';
  const values = parse(text);
  // A shell and Docker keep an unquoted # in the value, but dotenv would cut a password short at it.
  for (const [, name = '', before] of text.matchAll(/^ *(?:export +)?([\w.-]+) *= *([^\s"'`#]+)#/gm)) {
    if (values[name] === before)
      throw new StartError(
        `.env: ${name} has a #. Put quotes around the value, or a space before a comment.`,
      );
  }
  return { ...values, ...process.env };
}
