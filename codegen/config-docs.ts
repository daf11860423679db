import { DEFAULT_LIMITS } from '../src/base/limits.js';
import { own } from '../src/base/values.js';
import { VARIABLES } from '../src/config/settings.js';
import { CONFIG_FILES } from '../src/config/spec.js';
import type { Files } from '../src/generator/files.js';
import { code, type Property, page, propertiesOf, propertyTable } from '../src/generator/markdown.js';
import { type Model, NOTICE } from './emitter.js';

const isFields = (name: string): boolean => name === 'fields' || name === 'parameters';

const isSteps = (file: string, name: string): boolean => name === 'steps' && file !== 'bind';

export function emitConfigDocs({ spec }: Model): Files {
  const files = CONFIG_FILES.flatMap((name) => {
    const schema = spec.files[name];
    const described = propertiesOf(
      schema,
      3,
      (key) => isFields(key) || key.includes('.') || isSteps(name, key),
    ).filter((key) => key.schema.description);
    return [`## ${schema.title}`, schema.description ?? '', propertyTable('Key', described.map(annotate))];
  });
  const field = propertiesOf(spec.files.bind.properties?.parameters ?? {}, 2, isFields, 'fields.').slice(1);
  const keys = field.map((key) => ({ ...key, path: key.path.replace('fields.ID.', '') }));
  const isLeaf = (key: string): boolean => ['fields', 'parallel', 'approve', 'output'].includes(key);
  const step = propertiesOf(spec.files.process.properties?.steps?.items ?? {}, 2, isLeaf);
  const steps = [
    '## A step',
    propertyTable(
      'Key',
      step.filter((key) => key.schema.description),
    ),
  ];
  const lead = 'An asterisk marks what is required, and ID stands for the id of a BPMN element.';
  return {
    'docs/config.md': page(
      NOTICE,
      'Config reference',
      lead,
      ...files,
      ...steps,
      '## A field',
      propertyTable('Key', keys),
    ),
  };
}

function annotate(key: Property): Property {
  const variables = own(VARIABLES, key.path)?.map(code).join(' or ');
  const description = variables
    ? `${key.schema.description} Variable: ${variables}.`
    : key.schema.description;
  const limit = own(DEFAULT_LIMITS, key.path.replace(/^limits\./, ''));
  return { ...key, schema: { ...key.schema, description, default: limit ?? key.schema.default } };
}
