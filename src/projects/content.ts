import { digest } from '../base/values.js';
import type { FolderProject, ProjectDefinition } from '../config/projects.js';

/**
 * A digest of what a project compiled to, whatever its version and exemptions. It changes with the compiler, so a stored one tells
 * whether a draft must be saved again, and never whether a file has changed.
 */
export function compiledHash(project: ProjectDefinition): string {
  const { entrypoints, source: _, version: __, exemptions: ___, ...rest } = project;
  // As text, since the order of fields is the order of a form.
  return digest([rest, JSON.stringify(entrypoints)]);
}

/**
 * Whether a file says the same as the source of a release. Both go through today's compiler, so neither the one that
 * made the release matters, nor do comments, layout or defaults that are written out.
 */
export function hasContentOf({ file, ...project }: FolderProject, releasedSource: string): boolean {
  if (releasedSource === project.source) return true;
  const released = file.compile(releasedSource);
  return released !== undefined && compiledHash(released) === compiledHash(project);
}
