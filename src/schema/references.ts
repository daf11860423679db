import $RefParser, { type ParserOptions } from '@apidevtools/json-schema-ref-parser';
import type { Values } from '../base/values.js';

/** How the files that a `$ref` names are read and parsed. Paths are absolute. */
export interface ReferencedFiles {
  read(path: string): string;
  parse(path: string, text: string): unknown;
}

/** Loads a file, and replaces each `$ref` with what it refers to. `T` is the shape that the caller knows it has. */
export function dereference<T extends object>(path: string, files: ReferencedFiles): Promise<T> {
  return $RefParser.dereference<T>(path, optionsFor(files));
}

/** Copies into a document what it refers to in other files, so that each `$ref` is internal. */
export function bundle(path: string, document: Values, files: ReferencedFiles): Promise<Values> {
  return $RefParser.bundle<Values>(path, document, optionsFor(files));
}

/** The library has its own HTTP client, file reader, and JSON and YAML parsers. None of them is used. */
function optionsFor({ read, parse }: ReferencedFiles): ParserOptions {
  return {
    resolve: { http: false, file: { read: ({ url }: { url: string }) => read(decodeURIComponent(url)) } },
    parse: {
      json: false,
      yaml: {
        parse: ({ url, data }: { url: string; data: unknown }) =>
          parse(decodeURIComponent(url), String(data)),
      },
    },
  };
}
