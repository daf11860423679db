import {
  Composer,
  CST,
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  type ParsedNode,
  Parser,
  type YAMLMap,
} from 'yaml';
import { isValues, type Values } from './values.js';

const OPTIONS = { schema: 'core', resolveKnownTags: false, uniqueKeys: false, keepSourceTokens: true };
/** A collection of at least this many characters is converted to data as soon as it ends. */
const CONVERT_EARLY_FROM = 256;

/** A text is not valid YAML. `offset` is the index of the character at fault. */
export class YamlSyntaxError extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/**
 * Parses YAML into plain data, for the spec and for OpenAPI documents, which can be tens of megabytes. Config files
 * need the position of each key, and are parsed by `config/yaml-file.ts`.
 *
 * The library's own `parse` keeps two syntax trees of the whole text, about 50 times its size, and takes quadratic
 * time to check keys and resolve aliases. This uses the same lexer, parser and composer, but converts each part of
 * the tree as soon as it is complete.
 */
export function parseYamlData(text: string): unknown {
  const converter = new Converter();
  const [document, second] = new Composer(OPTIONS).compose(tokensOf(text, converter), true, text.length);
  const [error] = document?.errors ?? [];
  if (error) throw new YamlSyntaxError(error.message.slice(0, 200), error.pos[0]);
  if (second) throw new YamlSyntaxError('The file must hold only one YAML document', second.range[0]);
  return converter.finish(document);
}

/** Runs the parser, and hands each collection to the converter when the parser has taken it off its stack. */
function* tokensOf(text: string, converter: Converter): Generator<CST.Token> {
  const parser = new Parser();
  const open: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    while (open.length > 0 && open.at(-1) !== parser.stack[open.length - 1]) {
      const closed = open.pop();
      if (CST.isCollection(closed) && parser.offset - closed.offset >= CONVERT_EARLY_FROM)
        converter.convertEarly(closed);
    }
    if (open.length < parser.stack.length) open.push(...parser.stack.slice(open.length));
  }
  yield* parser.end();
}

class Converter {
  /** The data of the collections that were converted early, and have been emptied in the syntax tree. */
  private readonly converted = new WeakMap<CST.Token, unknown>();
  private readonly anchors = new Map<string, unknown>();
  /** Anchors, aliases and merges. Parts are converted out of order, so these run last, in the order of the text. */
  private readonly deferred: { offset: number; run(): void }[] = [];

  convertEarly(collection: CST.BlockMap | CST.BlockSequence | CST.FlowCollection): void {
    const alone: CST.Document = { type: 'document', offset: collection.offset, start: [], value: collection };
    const [document] = new Composer(OPTIONS).compose([alone]);
    // A part with an error stays in the tree, so that the first error of the whole text is the one reported.
    if (!document?.contents || document.errors.length > 0) return;
    this.converted.set(collection, this.dataOf(document.contents));
    // The composer measures the next key from where this collection ends, so an empty token marks that place.
    const end: CST.SourceToken = { type: 'space', offset: document.contents.range[2], indent: 0, source: '' };
    collection.items = collection.type === 'flow-collection' ? [] : [{ start: [end] }];
  }

  finish(document: Document.Parsed | undefined): unknown {
    const root: Values = {};
    this.assign(root, 'value', document?.contents ?? null);
    for (const { run } of this.deferred.sort((a, b) => a.offset - b.offset)) run();
    return root.value;
  }

  private dataOf(node: ParsedNode | null): unknown {
    if (node?.srcToken && this.converted.has(node.srcToken)) return this.converted.get(node.srcToken);
    if (isMap(node)) return this.objectOf(node);
    if (!isSeq(node)) return isScalar(node) ? node.value : null;
    const list: unknown[] = [];
    for (const [index, item] of node.items.entries()) this.assign(list, index, item);
    return list;
  }

  private objectOf({ items }: YAMLMap.Parsed): Values {
    const object: Values = {};
    for (const { key, value } of items) {
      const [offset] = key.range;
      if (!isScalar(key)) throw new YamlSyntaxError('A key must be text. Put quotes around it', offset);
      const name = String(this.anchored(key));
      if (Object.hasOwn(object, name)) throw new YamlSyntaxError('duplicated mapping key', offset);
      this.assign(object, name, value);
      if (name === '<<' && key.type === 'PLAIN' && value)
        this.deferred.push({ offset: value.range[2], run: () => merge(object, offset) });
    }
    return object;
  }

  private assign(owner: object, key: string | number, node: ParsedNode | null): void {
    define(owner, key, this.anchored(node));
    if (!isAlias(node)) return;
    const [name, [offset]] = [node.source, node.range];
    const run = (): void => {
      if (!this.anchors.has(name))
        throw new YamlSyntaxError(`The alias *${name} has no anchor before it`, offset);
      define(owner, key, this.anchors.get(name));
    };
    this.deferred.push({ offset, run });
  }

  /** Converts a node, and records its anchor if it has one. */
  private anchored(node: ParsedNode | null): unknown {
    const data = this.dataOf(node);
    const name = node?.anchor;
    if (name) this.deferred.push({ offset: node.range[0], run: () => this.anchors.set(name, data) });
    return data;
  }
}

/** Replaces the merge key `<<`, in its position, with the entries that it names. The object's own entries win. */
function merge(object: Values, offset: number): void {
  const entries = Object.entries(object);
  for (const [key] of entries) delete object[key];
  for (const [key, value] of entries) {
    if (key !== '<<') define(object, key, value);
    for (const source of key === '<<' ? [value].flat() : []) {
      if (!isValues(source)) throw new YamlSyntaxError('Only a map can be merged with <<', offset);
      for (const name of Object.keys(source))
        if (!Object.hasOwn(object, name)) define(object, name, source[name]);
    }
  }
}

/** Unlike an assignment, this treats `__proto__` as an ordinary key. */
function define(owner: object, key: string | number, value: unknown): void {
  Object.defineProperty(owner, key, { value, enumerable: true, writable: true, configurable: true });
}

const PASTE_ERRORS: [RegExp, string][] = [
  [/^`(?=``)/m, 'This is the fence of a Markdown code block. Remove it, and the one at the end.'],
  [
    /^ *[\t\u00A0\u3000]|^[ \w.-]*[:-][\u00A0\u3000]/m,
    'This is a tab or a special space, and YAML needs plain spaces here.',
  ],
];

/** Looks in a text that failed to parse for what copying and pasting leaves behind, which a parser does not name. */
export function findPasteError(text: string): { offset: number; cause: string } | undefined {
  for (const [pattern, cause] of PASTE_ERRORS) {
    const found = pattern.exec(text);
    if (found) return { offset: found.index + found[0].length - 1, cause };
  }
  return undefined;
}
