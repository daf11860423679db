import { DEFAULT_LIMITS } from '../src/base/limits.js';
import { own } from '../src/base/values.js';
import { VARIABLES } from '../src/config/settings.js';
import { CONFIG_FILES } from '../src/config/spec.js';
import type { Files } from '../src/generator/files.js';
import { code, type Property, page, propertiesOf, propertyTable, table } from '../src/generator/markdown.js';
import type { JsonSchema } from '../src/schema/json-schema.js';
import { type Model, NOTICE } from './emitter.js';

const LEAD =
  'Every key of the files in a [config folder](../../docs/configuration.md). An asterisk marks a required key. ' +
  '`[]` stands for an item of a list, and `ID` for a name or id of your own.';

/** The reference of the config files: a section for each file, and one for each part that several keys share. */
export function emitConfigDocs({ spec }: Model): Files {
  const { server, bind, process } = spec.files;
  const sections = [
    ...CONFIG_FILES.flatMap((name) => fileSection(name, spec.files[name])),
    ...hookSection(server.properties?.on?.properties?.['task.created'] ?? {}),
    ...stepSection(process.properties?.steps?.items ?? {}),
    ...fieldSection(bind.properties?.parameters ?? {}),
    ...variableSection(),
  ];
  return { 'docs/config.md': page(NOTICE, 'Config reference', LEAD, ...sections) };
}

function fileSection(file: string, schema: JsonSchema): string[] {
  // A hook's key is its event, such as task.created. In a bind file, `steps` is not a list of YAML steps.
  const hasOwnSection = (key: string): boolean =>
    holdsFields(key) || key.includes('.') || (key === 'steps' && file !== 'bind');
  const keys = propertiesOf(schema, 3, hasOwnSection).map(withDefaultLimit);
  return [`## ${schema.title}`, schema.description ?? '', keyTable(keys)];
}

function hookSection(hook: JsonSchema): string[] {
  return [
    '## A hook',
    'The keys of each event under `on` in `server.yaml`.',
    keyTable(propertiesOf(hook, 1)),
  ];
}

function stepSection(step: JsonSchema): string[] {
  const isLeaf = (key: string): boolean => ['fields', 'parallel', 'approve', 'output'].includes(key);
  return [
    '## A step',
    'The keys of each item under `steps`, in an entrypoint or a YAML process.',
    keyTable(propertiesOf(step, 2, isLeaf)),
  ];
}

function fieldSection(fields: JsonSchema): string[] {
  const field = typeof fields.additionalProperties === 'object' ? fields.additionalProperties : {};
  return [
    '## A field',
    'The keys of each field under `parameters` or `fields`.',
    keyTable(propertiesOf(field, 1)),
  ];
}

function variableSection(): string[] {
  const rows = Object.entries(VARIABLES).map(([key, names]) => [names.map(code).join(', '), code(key)]);
  return [
    '## Environment variables',
    'A variable overrides its key in [`server.yaml`](#serveryaml). If a key has several, the first that is set wins.',
    table(['Variable', 'Key'], rows),
  ];
}

function holdsFields(key: string): boolean {
  return key === 'fields' || key === 'parameters';
}

/** A key with no description, such as `rateLimit`, only groups other keys and gets no row. */
function keyTable(keys: Property[]): string {
  return propertyTable(
    'Key',
    keys.filter((key) => key.schema.description),
  );
}

/** The defaults of `limits` are in the code, and not in the schema. */
function withDefaultLimit(key: Property): Property {
  const limit = own(DEFAULT_LIMITS, key.path.replace(/^limits\./, ''));
  return { ...key, schema: { ...key.schema, default: limit ?? key.schema.default } };
}
