import { firstPosition, type ModelConfig } from './model-files.js';
import { OnnxGraph } from './onnx-graph.js';
import type { Safetensors } from './safetensors.js';

/** Shaped [1, tokens, hidden_size]. There is one text at a time, so no padding and no mask. */
export const EMBEDDED_TOKENS = 'tokens';

/**
 * Looks up the tokens' embeddings. The word table is nine tenths of a multilingual model and a text needs only a few
 * rows, so it stays on disk. An ONNX file of the same model would keep it all in memory.
 */
export function embedTokens(weights: Safetensors, config: ModelConfig, ids: number[]): Float32Array {
  const embedded = new Float32Array(ids.length * config.hidden_size);
  const segment = weights.values('embeddings.token_type_embeddings.weight', 0);
  for (const [index, id] of ids.entries()) {
    const word = weights.values('embeddings.word_embeddings.weight', id);
    const position = weights.values('embeddings.position_embeddings.weight', firstPosition(config) + index);
    const sum = word.map((value, axis) => value + (position[axis] ?? 0) + (segment[axis] ?? 0));
    embedded.set(sum, index * config.hidden_size);
  }
  return embedded;
}

/** BERT's encoder with these weights, as an ONNX model. */
export function encoderOf(weights: Safetensors, config: ModelConfig): Uint8Array {
  const graph = new OnnxGraph();
  const constant = (name: string): string => graph.constant(name, weights.shape(name), weights.values(name));
  const dense = (input: string, name: string): string => {
    const matrix = graph.apply('Transpose', [constant(`${name}.weight`)]);
    return graph.apply('Add', [graph.apply('MatMul', [input, matrix]), constant(`${name}.bias`)]);
  };
  const normalize = (input: string, name: string): string => {
    const parameters = [constant(`${name}.LayerNorm.weight`), constant(`${name}.LayerNorm.bias`)];
    return graph.apply('LayerNormalization', [input, ...parameters], { epsilon: config.layer_norm_eps });
  };
  const addBack = (input: string, change: string, name: string): string =>
    normalize(graph.apply('Add', [input, dense(change, `${name}.dense`)]), name);

  let states = normalize(EMBEDDED_TOKENS, 'embeddings');
  for (let index = 0; index < config.num_hidden_layers; index++) {
    const layer = `encoder.layer.${index}`;
    const parts = ['query', 'key', 'value'].map((part) => dense(states, `${layer}.attention.self.${part}`));
    const attention = graph.apply('MultiHeadAttention', parts, { num_heads: config.num_attention_heads });
    const attended = addBack(states, attention, `${layer}.attention.output`);
    const widened = graph.apply('Gelu', [dense(attended, `${layer}.intermediate.dense`)]);
    states = addBack(attended, widened, `${layer}.output`);
  }
  return graph.encode(EMBEDDED_TOKENS, states);
}
