import type { Logger } from 'pino';
import type { Authenticator } from '../access/authenticator.js';
import type { Directory } from '../access/directory.js';
import type { Settings } from '../config/settings.js';
import type { Database } from '../db/database.js';
import { Notifications } from '../db/notifications.js';
import { PROJECTS_TOPIC } from '../projects/publishing.js';
import { Calls } from './calls.js';
import { McpEndpoint } from './endpoint.js';
import type { Surroundings } from './following.js';
import type { Backend } from './menu.js';
import { Sessions } from './sessions.js';
import { Streams } from './streams.js';

interface Needs extends Omit<Backend, 'calls'>, Pick<Surroundings, 'runs' | 'workflows'> {
  database: Database;
  directory: Directory;
  authenticator: Authenticator;
  settings: Settings;
  logger: Logger;
}

/** Puts the parts of the MCP endpoint together. */
export async function openMcp(needs: Needs): Promise<McpEndpoint> {
  const { database, directory, authenticator, settings, logger } = needs;
  const bell = await Notifications.open(database);
  bell.on(PROJECTS_TOPIC, () => needs.toolbox.projectsChanged());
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
