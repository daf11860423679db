import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, StartError } from '../../base/errors.js';
import { withOperations } from '../../catalog/code-operations.js';
import type { Config } from '../../config/load.js';
import { loadSpec, type Spec } from '../../config/spec.js';
import type { ConfigOptions } from '../setup.js';

export interface FolderOptions extends ConfigOptions {
  operations?: string;
  json?: boolean;
}

type Contents = Record<'tools' | 'processes' | 'projects' | 'users' | 'documents', number>;

/** The spec, with the operations that an app adds in code. Their functions are not called. */
export async function specFor({ operations: file }: FolderOptions): Promise<Spec> {
  const spec = await loadSpec();
  if (file === undefined) return spec;
  const { default: operations } = await import(pathToFileURL(resolve(file)).href).catch((error: unknown) => {
    throw new StartError(`${file} cannot be loaded: ${messageOf(error)}`);
  });
  if (!Array.isArray(operations))
    throw new StartError(`The default export of ${file} must be a list of operations.`);
  return withOperations(spec, operations);
}

export function contentsOf({ tools, processes, projects, people, documents }: Config): Contents {
  return {
    tools: tools.size,
    processes: processes.length,
    projects: projects.length,
    users: people.length,
    documents: documents.length,
  };
}

export function inWords(contents: Contents): string {
  return Object.entries(contents)
    .map(([part, count]) => `${part}: ${count}`)
    .join(', ');
}
