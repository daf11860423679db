import type { ClockReading } from '../base/dates.js';
import { SignoffError } from '../base/errors.js';
import { LONGEST_ID } from '../base/limits.js';
import type { Person } from '../base/people.js';
import { digest, type Values } from '../base/values.js';
import { quote } from '../base/wording.js';
import type { Sql } from '../db/database.js';
import { inputOf } from '../engine/model/state.js';
import { asText, evaluateLeniently } from '../expressions/expression.js';
import {
  type Definition,
  type Entrypoint,
  findEntrypoint,
  findProject,
  type ProjectVersion,
  type ProjectVersions,
} from '../projects/projects.js';
import type { Runnable } from './store/run-rows.js';

/**
 * An entrypoint runs as a process with the code `project/entrypoint`. A draft has a code of its own, so that its runs
 * never block a release's run with the same `key`.
 */
export function runnableOf(version: ProjectVersion, entrypoint: Entrypoint): Runnable {
  const projectId = version.definition.id;
  return {
    graphId: entrypoint.graphId,
    processCode: `${projectId}/${entrypoint.id}${version.target === 'draft' ? '@draft' : ''}`,
    version: version.number,
    projectId,
    projectVersionId: version.id,
    entrypointId: entrypoint.id,
  };
}

/** Evaluates an entrypoint's `key`, if it has one. Only one run with the same result can be unfinished at a time. */
export function appInstanceIdOf(
  { key, parameters }: Pick<Entrypoint, 'key' | 'parameters'>,
  input: Values,
  starter: Person,
  { now, timeZone }: ClockReading,
): string | undefined {
  const names = { input: inputOf(parameters, input), starter };
  const fields = { input: { type: 'object' as const, fields: parameters } };
  const value = key && evaluateLeniently(key, { names, fields, now, timeZone });
  const text = value === undefined || value === null ? '' : asText(value);
  return text.length > LONGEST_ID ? digest(text) : text || undefined;
}

/** The entrypoint that a step of one project calls in another, if both drafts still list each other. */
export async function relatedEntrypoint(
  sql: Sql,
  versions: ProjectVersions,
  callerId: string,
  calleeId: string,
  entrypointId: string,
): Promise<Runnable> {
  const [caller, callee] = [await findProject(sql, callerId), await findProject(sql, calleeId)];
  for (const [one, other] of [
    [caller, callee],
    [callee, caller],
  ] as const)
    assertRelated((await versions.of(sql, one.draftId)).definition, other.id);
  const version = await versions.resolve(sql, callee, 'latest');
  return runnableOf(version, findEntrypoint(version, entrypointId));
}

export function assertRelated({ id, related }: Pick<Definition, 'id' | 'related'>, otherId: string): void {
  if (Object.values(related).includes(otherId)) return;
  throw new SignoffError('forbidden', `The project ${quote(id)} does not list ${quote(otherId)} as related.`);
}
