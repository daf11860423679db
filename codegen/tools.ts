import { publish } from '../src/catalog/publish.js';
import { isOperationTool } from '../src/config/tools.js';
import { type Files, json, type Model, NOTICE } from './emitter.js';
import { typesOf } from './types.js';

/** The tools as an account key sees them. For a key that may act as others, `userId` is required too. */
export async function emitTools({ config }: Model): Promise<Files> {
  const tools = [...config.tools.values()].filter(isOperationTool).map((tool) => publish(tool, false));
  const schemas = Object.fromEntries(
    tools.map(({ name, description, inputSchema, outputSchema }) => {
      const properties = { input: inputSchema, output: outputSchema };
      return [name, { description, type: 'object', required: ['input', 'output'], properties }];
    }),
  );
  const types = await typesOf({
    openapi: '3.1.0',
    info: { title: 'Tools', version: '1' },
    components: { schemas },
  });
  return {
    'tools.json': json(tools),
    'tools.ts': `// ${NOTICE}\n${types}\n/** Each tool's input and output, by name. */\nexport type Tools = components['schemas'];\n`,
  };
}
