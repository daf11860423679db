import type { Values } from '../../base/values.js';
import type { Archive } from './archives.js';

/**
 * Gives a state or an archive of format 1 the key names of today. That is all that a run which has ended needs in order to be
 * shown. Any other is returned as it is.
 */
export function withCurrentNames<Part extends Archive>(stored: Part): Part {
  if (stored.updates) return stored;
  const { writes, ...rest } = Object(stored);
  return { ...rest, updates: writes, visits: stored.visits.map(renameInVisit) };
}

function renameInVisit(stored: object): Values {
  const { round, incident, ...visit } = Object(stored);
  const { seats, ...signing } = round ?? {};
  const { signal, ...cause } = incident ?? {};
  return {
    ...visit,
    ...(round && { signing: { ...signing, signers: seats } }),
    ...(incident && { incident: { ...cause, jobResult: signal } }),
  };
}
