/** The files of a model that are used besides its weights. Only the first two are required. */
export const CONFIG_FILES: string[] = [
  'config.json',
  'tokenizer.json',
  'tokenizer_config.json',
  'sentence_bert_config.json',
  'config_sentence_transformers.json',
  '1_Pooling/config.json',
];

export const SAFETENSORS = 'model.safetensors';
const ONNX_FILES = ['onnx/model_quantized.onnx', 'onnx/model.onnx', 'model.onnx'];

/** The part of `config.json` that is used. */
export interface ModelConfig {
  model_type: string;
  hidden_act: string;
  hidden_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  max_position_embeddings: number;
  layer_norm_eps: number;
  pad_token_id: number;
  position_embedding_type?: string;
}

/**
 * Chooses the file of weights. Safetensors are preferred if `bert.ts` can run them, since they take far less memory.
 */
export function weightsAmong(has: (name: string) => boolean, config: ModelConfig): string | undefined {
  const isBert =
    ['bert', 'roberta', 'xlm-roberta'].includes(config.model_type) &&
    config.hidden_act === 'gelu' &&
    (config.position_embedding_type ?? 'absolute') === 'absolute';
  return [...(isBert ? [SAFETENSORS] : []), ...ONNX_FILES].find(has);
}

/** RoBERTa counts positions from after its padding token. */
export function firstPosition(config: ModelConfig): number {
  return /roberta$/.test(config.model_type) ? config.pad_token_id + 1 : 0;
}
