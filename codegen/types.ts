import openapiTS, { astToString } from 'openapi-typescript';
import { type Files, json, type Model, NOTICE } from './emitter.js';

export async function typesOf(document: object): Promise<string> {
  return astToString(await openapiTS(JSON.stringify(document), { silent: true, defaultNonNullable: false }));
}

export async function emitTypes({ document }: Model): Promise<Files> {
  return { 'openapi.json': json(document), 'api.ts': `// ${NOTICE}\n${await typesOf(document)}` };
}
