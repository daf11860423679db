import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'dotenv';
import { StartError } from '../base/errors.js';
import { utf8Text } from '../base/text.js';
import type { Environment } from '../config/settings.js';

/** The process's own environment beats `.env`. */
export function environment(): Environment {
  const text = existsSync('.env') ? utf8Text(readFileSync('.env')) : '';
  if (text === undefined) throw new StartError('.env is not UTF-8 text. Save it as UTF-8.');
  return { ...parse(text), ...process.env };
}
