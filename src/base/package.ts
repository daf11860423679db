import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);
const MANIFEST = 'signoff-mcp/package.json';

export const VERSION: string = require(MANIFEST).version;

/** A path inside the installed package, the same from `src/` and from `dist/`. */
export function packagePath(...segments: string[]): string {
  return join(dirname(require.resolve(MANIFEST)), ...segments);
}
