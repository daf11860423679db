import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'dotenv';
import { type Logger, pino } from 'pino';
import { StartError } from '../base/errors.js';
import { formatProblem } from '../base/problems.js';
import { utf8Text } from '../base/text.js';
import { type Config, loadConfig, loadSettings, PACKAGED_CONFIG } from '../config/load.js';
import type { Environment, Settings, Sources } from '../config/settings.js';
import { loadSpec, type Spec } from '../config/spec.js';

export interface ConfigOptions {
  config?: string;
  port?: string;
  host?: string;
}

/** The process's own environment beats `.env`. */
export function environment(): Environment {
  const text = existsSync('.env') ? utf8Text(readFileSync('.env')) : '';
  if (text === undefined) throw new StartError('.env is not UTF-8 text. Save it as UTF-8.');
  return { ...parse(text), ...process.env };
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

/** JSON lines on standard error. An error is logged without the fields in which a driver repeats its data. */
export function createLogger(level: string): Logger {
  const err = ({ name, message, stack }: Error): object => ({ name, message, stack });
  const formatters = { level: (label: string): object => ({ level: label }) };
  return pino(
    { level, serializers: { err }, formatters, timestamp: pino.stdTimeFunctions.isoTime },
    pino.destination(2),
  );
}
