import { publish } from '../src/catalog/publish.js';
import { isOperationTool, type Tool } from '../src/config/tools.js';
import type { Files, Model } from './emitter.js';
import { code, page, propertiesOf, propertyTable, shapeOf, table } from './markdown.js';

export function emitToolDocs({ config }: Model): Files {
  const tools = [...config.tools.values()].filter(isOperationTool);
  const index = table(
    ['Tool', 'Does'],
    tools.map(({ name, title }) => [`[${code(name)}](#${name})`, title]),
  );
  const lead =
    'An asterisk marks what is required. `userId` is required only for a key that may act as others. ' +
    'The [API reference](api.md#schemas) describes the fields of each result.';
  return { 'docs/tools.md': page('Tool reference', lead, index, ...tools.flatMap(section)) };
}

function section(tool: Tool): string[] {
  const { name, description, inputSchema, outputSchema } = publish(tool, true);
  const permissions = tool.operation.permissions.map(code).join(' or ');
  return [
    `## ${name}`,
    description,
    `Calls ${code(tool.operation.name)}. Needs ${permissions}.${tool.readOnly ? ' Changes nothing.' : ''}`,
    propertyTable('Argument', propertiesOf(inputSchema, 1)),
    `Returns ${code(shapeOf(outputSchema))}.`,
  ];
}
