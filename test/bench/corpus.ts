import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

const read = (name) => parse(readFileSync(new URL(`corpus/${name}.yaml`, import.meta.url), 'utf8'));

/** Passages by heading, in documents by title. */
export const DOCUMENTS = { ...read('english'), ...read('chinese') };
/** The heading that answers each question, in groups. */
export const QUESTIONS = read('questions');
