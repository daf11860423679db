import openapiTS, { astToString } from 'openapi-typescript';
import { type Files, json } from '../src/generator/files.js';
import { type Model, NOTICE } from './emitter.js';

export async function emitTypes({ document }: Model): Promise<Files> {
  const types = await openapiTS(JSON.stringify(document), { silent: true, defaultNonNullable: false });
  return { 'openapi.json': json(document), 'api.ts': `// ${NOTICE}\n${astToString(types)}` };
}
