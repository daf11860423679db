import type { Logger } from 'pino';
import { SYSTEM } from '../access/principal.js';
import { applyPeople, suspendedKeyHolders } from '../access/users.js';
import { StartError } from '../base/errors.js';
import { formatProblem, type Problem } from '../base/problems.js';
import { quote } from '../base/wording.js';
import { type Config, PACKAGED_CONFIG } from '../config/load.js';
import { type Database, lockFor } from '../db/database.js';
import { applyDocuments } from '../knowledge/folder-sync.js';
import { Graphs } from '../processes/graphs.js';
import { applyProcesses } from '../processes/store.js';
import { Callees } from '../projects/callees.js';
import { ProjectVersions } from '../projects/projects.js';
import { Publisher } from '../projects/releases.js';
import { Retirements, retirementNotes } from '../projects/retirements.js';

/** Makes the database hold what the folder says, all or nothing. */
export async function applyConfig(database: Database, config: Config, logger: Logger): Promise<void> {
  const warnings = await database.transaction(async (tx) => {
    await lockFor(tx, 'definitions');
    const origin = config.path === PACKAGED_CONFIG ? 'packaged' : 'own';
    const [before] = await tx.query<{ value: string }>(
      `select value from signoff.facts where name = 'folder'`,
    );
    // A start from the wrong directory falls back on the example, and must unpublish nothing.
    if (origin === 'packaged' && before?.value === 'own') {
      const cause =
        'This database holds the data of another config folder, and the packaged example would replace it.';
      throw new StartError(`${cause} Pass --config with that folder, or serve with --no-apply.`);
    }
    await tx.query(
      `insert into signoff.facts values ('folder', $1) on conflict (name) do update set value = $1`,
      [origin],
    );
    // A file that was left out of an image, or is being moved, must not revoke keys for good.
    const suspended = config.hasPeopleFile ? [] : await suspendedKeyHolders(tx);
    const deleted = await applyPeople(tx, [...config.people, ...suspended]);
    const [graphs, versions] = [new Graphs(), new ProjectVersions()];
    const retirements = new Retirements(graphs, versions, new Callees(config.operations, graphs, versions));
    let problems: Problem[] = [];
    const retired = await retirements.during(tx, SYSTEM, async () => {
      await applyProcesses(tx, config.processes);
      problems = await new Publisher(versions, graphs).apply(tx, config.projects);
    });
    const unreadable = await applyDocuments(tx, config.documents);
    return [
      ...deleted.map(
        (id) => `The user ${quote(id)} is no longer in the folder: they are deleted, and their keys revoked.`,
      ),
      ...suspended.map(
        ({ id }) =>
          `The folder has no people.yaml, so the user ${quote(id)} is inactive until it is back. To delete them, write "users: []" in it.`,
      ),
      ...unreadable,
      ...problems.map(formatProblem),
      ...retirementNotes(retired),
      ...(await retirements.stalePins(
        tx,
        config.processes.map(({ processCode }) => processCode),
      )),
    ];
  });
  for (const warning of warnings) logger.warn(warning);
}
