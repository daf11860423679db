import { StartError } from '../../base/errors.js';
import { quote } from '../../base/wording.js';
import { toolDefinitionOf } from '../../catalog/tool-definitions.js';
import {
  explainWriteErrors,
  type Files,
  listPaths,
  outdated,
  textIn,
  writeFiles,
} from '../../generator/files.js';
import { emitTools, TOOLS_NOTICE } from '../../generator/tool-files.js';
import { type FolderOptions, readConfig, specFor } from '../read-config.js';

interface GenerateOptions extends FolderOptions {
  out: string;
  check?: boolean;
}

export async function generate(options: GenerateOptions): Promise<void> {
  const { out, json } = options;
  const spec = await specFor(options);
  const config = await readConfig(spec, options, { withoutSecrets: true });
  const leftOut = [...config.tools.values()]
    .filter((tool) => !toolDefinitionOf(spec, config, tool))
    .map(({ name }) => name);
  for (const name of leftOut)
    console.error(
      `warning: The tool ${quote(name)} is left out, since the folder does not hold its arguments.`,
    );

  const files = emitTools(spec, config);
  const changed = explainWriteErrors(out, () => {
    const names = outdated(out, files);
    if (!options.check) replace(out, files, names);
    return names;
  });
  if (json) console.log(JSON.stringify({ out, files: Object.keys(files), changed, leftOut }));
  if (options.check && changed.length > 0)
    throw new StartError(`These are out of date. Run "signoff generate".\n${listPaths(out, changed)}`);
  if (!json) console.log(changed.length > 0 ? `Wrote\n${listPaths(out, changed)}` : `${out} is up to date.`);
}

function replace(out: string, files: Files, changed: string[]): void {
  // A JSON file cannot hold the "generated" notice, so the notice in the `.ts` file of the same name counts for it.
  const isOurs = (name: string): boolean =>
    !!textIn(out, name.replace(/\.json$/, '.ts'))?.includes(TOOLS_NOTICE);
  const foreign = changed.filter((name) => textIn(out, name) !== undefined && !isOurs(name));
  if (foreign.length > 0) {
    const cause =
      'Nothing was written, since these are not generated files. Move them, or choose another --out.';
    throw new StartError(`${cause}\n${listPaths(out, foreign)}`);
  }
  writeFiles(out, files);
}
