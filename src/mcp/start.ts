import type { Logger } from 'pino';
import type { Authenticator } from '../access/authenticator.js';
import type { UserDirectory } from '../access/user-directory.js';
import type { Settings } from '../config/settings.js';
import type { Database } from '../db/database.js';
import { Notifications } from '../db/notifications.js';
import { PROJECTS_TOPIC } from '../projects/projects.js';
import { Calls } from './calls/entrypoint-calls.js';
import type { Surroundings } from './calls/run-watcher.js';
import type { Backend } from './tool-lists.js';
import { Streams } from './transport/event-streams.js';
import { Sessions } from './transport/sessions.js';
import { McpEndpoint } from './transport/streamable-http.js';

interface Needs extends Omit<Backend, 'calls'>, Pick<Surroundings, 'runs' | 'workflows'> {
  database: Database;
  directory: UserDirectory;
  authenticator: Authenticator;
  settings: Settings;
  logger: Logger;
}

/** Puts the parts of the MCP endpoint together. */
export async function startMcp(needs: Needs): Promise<McpEndpoint> {
  const { database, directory, authenticator, settings, logger } = needs;
  const bell = await Notifications.open(database);
  bell.on(PROJECTS_TOPIC, () => needs.toolRegistry.projectsChanged());
  const sessions = new Sessions(
    database,
    directory,
    settings.mcp.sessionIdleSeconds,
    settings.limits.sessionsPerKey,
  );
  const calls = await Calls.open({ ...needs, bell, sessions }, logger);
  const streams = new Streams(database, bell, sessions, authenticator, settings.mcp.keepAliveSeconds, logger);
  return new McpEndpoint({ ...needs, calls }, sessions, streams, authenticator, settings);
}
