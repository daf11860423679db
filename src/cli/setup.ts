import { existsSync } from 'node:fs';
import { formatProblem } from '../base/problems.js';
import { type Config, loadConfig, loadSettings, PACKAGED_CONFIG } from '../config/load.js';
import type { Settings, Sources } from '../config/settings.js';
import { loadSpec, type Spec } from '../config/spec.js';
import { environment } from './environment.js';

export interface ConfigOptions {
  config?: string;
  port?: string;
  host?: string;
}

function folderOf({ config }: ConfigOptions): string {
  return config ?? (existsSync('config') ? 'config' : PACKAGED_CONFIG);
}

export async function readServerSettings(options: ConfigOptions): Promise<Settings> {
  return loadSettings(folderOf(options), await loadSpec(), { env: environment() });
}

export async function readConfig(
  spec: Spec,
  options: ConfigOptions,
  more: Partial<Sources> = {},
): Promise<Config> {
  const config = await loadConfig(folderOf(options), spec, {
    env: environment(),
    flags: { port: options.port, host: options.host },
    ...more,
  });
  for (const warning of config.warnings)
    console.error(formatProblem({ ...warning, message: `warning: ${warning.message}` }));
  return config;
}
