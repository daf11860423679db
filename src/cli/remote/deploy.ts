import { parseDocument } from 'yaml';
import { deployProcess, type FileProblem, saveDraft } from '../../../generated/client/index.js';
import { formatProblem } from '../../base/problems.js';
import type { Remote } from './api-client.js';
import { BadFile, readBytes, sendEach, textOf } from './local-files.js';
import { retiredLines } from './release.js';

interface Deployed {
  file: string;
  processes?: { processCode: string; version: number; retires?: number[] }[];
  projectId?: string;
  warnings: FileProblem[];
}

export async function deploy(remote: Remote, paths: string[]): Promise<void> {
  const { terminal } = remote;
  // A project is checked against the processes that it calls, so those go first.
  const files = paths.toSorted((a, b) => Number(isYaml(a)) - Number(isYaml(b))).map((path) => ({ path }));
  const deployed = await sendEach(terminal, files, ({ path }) => (isYaml(path) ? draft : bpmn)(remote, path));
  for (const { file, warnings } of deployed)
    for (const warning of warnings)
      terminal.note(formatProblem({ ...warning, file, message: `warning: ${warning.message}` }));
  terminal.result(deployed, deployed.flatMap(linesOf));
}

function isYaml(path: string): boolean {
  return /\.ya?ml$/i.test(path);
}

/** Sends the bytes undecoded, since XML declares its own encoding. */
async function bpmn({ api }: Remote, file: string): Promise<Deployed> {
  const { data } = await deployProcess({ ...api, body: new Blob([readBytes(file)]) });
  return { file, processes: data.data, warnings: data.warnings };
}

async function draft({ api }: Remote, file: string): Promise<Deployed> {
  const text = textOf(file, readBytes(file));
  // Only the id is needed here. The server reports any other error, with its line.
  const projectId = parseDocument(text, { schema: 'failsafe' }).get('id');
  if (typeof projectId !== 'string' || !projectId) {
    const cause = 'The file has no id, so it is no project. Other YAML belongs in the config folder.';
    throw new BadFile(file, cause);
  }
  const { data } = await saveDraft({ ...api, path: { projectId }, body: new Blob([text]) });
  return { file, ...data };
}

function linesOf({ file, processes, projectId }: Deployed): string[] {
  return (
    processes?.flatMap(({ processCode, version, retires }) => [
      `${file}: ${processCode} is at version ${version}.`,
      ...retiredLines(retires),
    ]) ?? [
      `${file}: the draft of ${projectId} is saved. Release it with: signoff release ${projectId} <version>`,
    ]
  );
}
