import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Tokenizer } from '@huggingface/tokenizers';
import { env, InferenceSession, Tensor } from 'onnxruntime-web';
import type { Values } from '../../base/values.js';
import type { EmbeddingsSettings } from '../../config/settings.js';
import type { Purpose } from '../embedder.js';
import { EMBEDDED_TOKENS, embedTokens, encoderOf } from './bert.js';
import { firstPosition, type ModelConfig, SAFETENSORS, weightsAmong } from './model-files.js';
import { Safetensors } from './safetensors.js';

/** The most tokens in one pass, even if the model allows more. Attention takes time in the square of this. */
const WIDEST_WINDOW = 512;

export type ModelOptions = Pick<EmbeddingsSettings, 'pooling' | 'queryPrefix' | 'passagePrefix'>;
export type Model = (text: string, purpose: Purpose) => Promise<number[]>;
type Network = (ids: number[]) => Promise<Tensor>;

/** The pooling and prefixes of model families whose files often do not state them. */
const FAMILIES: [RegExp, ModelOptions][] = [
  [/\be5-(small|base|large)/i, { pooling: 'mean', queryPrefix: 'query: ', passagePrefix: 'passage: ' }],
  [/\bbge-/i, { pooling: 'cls' }],
];

/** Settings that `chosen` leaves out come from the model's own files, and then from its family. */
export async function loadModel(folder: string, name: string, chosen: ModelOptions): Promise<Model> {
  const json = <T = Values>(file: string): T =>
    JSON.parse(existsSync(join(folder, file)) ? readFileSync(join(folder, file), 'utf8') : '{}');
  const config = json<ModelConfig>('config.json');
  const weights = weightsAmong((file) => existsSync(join(folder, file)), config);
  if (!weights || !existsSync(join(folder, 'tokenizer.json')))
    throw new Error(
      'its folder needs config.json, tokenizer.json, and a BERT in safetensors or a model in ONNX',
    );
  const network = await loadNetwork(join(folder, weights), config);
  const tokenizer = new Tokenizer(json('tokenizer.json'), json('tokenizer_config.json'));

  const family = FAMILIES.find(([pattern]) => pattern.test(name))?.[1];
  const { prompts } = json<{ prompts?: Record<string, string> }>('config_sentence_transformers.json');
  const prefixes = {
    query: chosen.queryPrefix ?? (prompts?.query || family?.queryPrefix),
    passage: chosen.passagePrefix ?? (prompts?.document || prompts?.passage || family?.passagePrefix),
  };
  const pooling = chosen.pooling ?? poolingIn(json('1_Pooling/config.json')) ?? family?.pooling ?? 'mean';
  const trained = json<{ max_seq_length?: number }>('sentence_bert_config.json').max_seq_length;
  const positions = (config.max_position_embeddings ?? WIDEST_WINDOW) - firstPosition(config);
  const width = Math.min(trained ?? WIDEST_WINDOW, positions, WIDEST_WINDOW);

  return async (text, purpose) => {
    const vectors: number[][] = [];
    for (const ids of windowsOf(tokenizer.encode((prefixes[purpose] ?? '') + text).ids, width)) {
      const { data, dims } = await network(ids);
      const size = dims.at(-1) ?? 0;
      if (!(data instanceof Float32Array)) throw new Error('its output is not of 32-bit floats');
      const rows = pooling === 'cls' ? 1 : data.length / size;
      vectors.push(
        unitSum(Array.from({ length: rows }, (_, row) => data.subarray(row * size, (row + 1) * size))),
      );
    }
    return unitSum(vectors);
  };
}

function poolingIn(stated: Values): ModelOptions['pooling'] {
  if (stated.pooling_mode_cls_token || stated.pooling_mode === 'cls') return 'cls';
  if (stated.pooling_mode_mean_tokens || stated.pooling_mode === 'mean') return 'mean';
  if (Object.keys(stated).length > 0) throw new Error('it pools by neither the mean nor the first token');
  return undefined;
}

async function loadNetwork(path: string, config: ModelConfig): Promise<Network> {
  // Leaves the other cores to the server and the database.
  env.wasm.numThreads = 1;
  const weights = path.endsWith(SAFETENSORS) ? new Safetensors(path) : undefined;
  const session = await InferenceSession.create(weights ? encoderOf(weights, config) : readFileSync(path));
  const inputFor = (name: string, ids: number[]): Tensor => {
    if (weights && name === EMBEDDED_TOKENS)
      return new Tensor(embedTokens(weights, config, ids), [1, ids.length, config.hidden_size]);
    const values = name === 'input_ids' ? ids : ids.map(() => (name === 'attention_mask' ? 1 : 0));
    return new Tensor(BigInt64Array.from(values, BigInt), [1, ids.length]);
  };
  return async (ids) => {
    const inputs = Object.fromEntries(session.inputNames.map((name) => [name, inputFor(name, ids)]));
    const [states] = Object.values(await session.run(inputs, session.outputNames.slice(0, 1)));
    if (!states) throw new Error('it has no output');
    return states;
  };
}

/** Splits a text that is too long for the model into equal parts, each with the opening and the closing token. */
function windowsOf(ids: number[], width: number): number[][] {
  if (ids.length <= width) return [ids];
  const inner = ids.slice(1, -1);
  const count = Math.ceil(inner.length / (width - 2));
  const size = Math.ceil(inner.length / count);
  return Array.from({ length: count }, (_, part) => [
    ...ids.slice(0, 1),
    ...inner.slice(part * size, (part + 1) * size),
    ...ids.slice(-1),
  ]);
}

function unitSum(vectors: ArrayLike<number>[]): number[] {
  const sum = Array.from(vectors[0] ?? [], (_, axis) =>
    vectors.reduce((total, vector) => total + (vector[axis] ?? 0), 0),
  );
  const length = Math.hypot(...sum);
  return sum.map((value) => value / length);
}
