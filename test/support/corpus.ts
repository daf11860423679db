import { readdirSync } from 'node:fs';
import { join } from 'node:path';

export const CORPUS = process.env.BPMN_CORPUS;

export function corpusFiles() {
  const all = CORPUS ? readdirSync(CORPUS, { recursive: true, encoding: 'utf8' }) : [];
  return all.filter((name) => /\.bpmn(20\.xml)?$/.test(name)).sort();
}

export const corpusPath = (name) => join(CORPUS, name);
