import type { Handlers } from '../../generated/handlers.js';
import type { Directory } from '../access/directory.js';
import type { Call } from '../catalog/catalog.js';
import type { Database } from '../db/database.js';
import type { Embedder } from '../knowledge/embedder.js';
import type { Graphs } from '../processes/store.js';
import type { Runs } from '../runs/runs.js';

export interface Services {
  database: Database;
  directory: Directory;
  graphs: Graphs;
  runs: Runs;
  embedder?: Embedder;
}

/** Some of the spec's handlers. */
export type Area<Name extends keyof Handlers<Call>> = Pick<Handlers<Call>, Name>;
