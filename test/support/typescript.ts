import ts from 'typescript';

/** The errors that a strict compiler reports for these files and all that they import, including libraries' types. */
export function typeFaults(files, options = {}) {
  const { options: parsed } = ts.convertCompilerOptionsFromJson(
    {
      strict: true,
      module: 'nodenext',
      target: 'es2022',
      lib: ['es2022'],
      types: [],
      noEmit: true,
      ...options,
    },
    '.',
  );
  const program = ts.createProgram(files, parsed);
  // The types of Node and of the language are not ours to check, and take the longest.
  const ours = program
    .getSourceFiles()
    .filter(({ fileName }) => !/node_modules\/(?!signoff-mcp\/)/.test(fileName));
  return [
    ...program.getOptionsDiagnostics(),
    ...ours.flatMap((file) => [
      ...program.getSyntacticDiagnostics(file),
      ...program.getSemanticDiagnostics(file),
    ]),
  ].map(({ file, messageText }) => `${file?.fileName}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`);
}
